package driver

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// commitLog is the history of a table that has atomic commits. Its lists are newest first.
type commitLog interface {
	keepsStamps() bool
	// latest lists the commits that lead to the present state: at least this many, or all for sparksql.WholeHistory.
	latest(ctx context.Context, atLeast int) ([]commit, error)
	// since lists those of them that came after a version, or after "" all.
	since(ctx context.Context, version string) ([]commit, error)
	// all also lists the commits that an expiry has cut off from the present state.
	all(ctx context.Context) ([]commit, error)
}

// commitLogOf returns nil for a format without commits.
func commitLogOf(ctx context.Context, session Session, table *sparksql.Table) commitLog {
	switch table.Provider {
	case sparksql.Delta:
		return newDeltaLog(ctx, session, table)
	case sparksql.Iceberg:
		return newIcebergLog(ctx, session, table)
	}
	return nil
}

type commit struct {
	version string
	parent  string // "" for a table's first
	stamp   string // or whatever else its writer noted in that place
	time    time.Time
	change  sparksql.Change

	voidsEarlier bool // it put other rows in the place of all that came before
	movesColumns bool // it dropped or renamed one
	isRewrite    bool // it only moved rows to other files
}

// versionOf takes a commit's version, or "" for the time before the first.
func versionOf(version string) engine.Version {
	if version == "" {
		return engine.NoRows
	}
	return engine.Version(version)
}

// storedForm spells a stamp for a setting. Spark fills in ${env:HOME} and the like as it reads one, so the JSON escapes those.
func storedForm(stamp engine.Stamp) string {
	return strings.ReplaceAll(stamp.Encode(), "${", `\u0024{`)
}

// findStamped looks for the commit that has a stamp.
func findStamped(commits []commit, stamp engine.Stamp) (commit, bool) {
	encoded := storedForm(stamp)
	for _, c := range commits {
		if c.stamp == encoded {
			return c, true
		}
	}
	return commit{}, false
}

// stampsOf gives the stamps of lakefill's commits, oldest first.
func stampsOf(newestFirst []commit) ([]engine.Stamp, error) {
	var stamps []engine.Stamp
	for _, c := range slices.Backward(newestFirst) {
		if !sparksql.IsStamp(c.stamp) {
			continue
		}
		stamp, err := engine.DecodeStamp(c.stamp, c.time)
		if err != nil {
			return nil, err
		}
		stamp.After = engine.Version(c.version)
		stamps = append(stamps, stamp)
	}
	return stamps, nil
}
