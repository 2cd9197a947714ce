package driver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// describeTimeline says how a program's writes to the table are seen. Those to a branch are not.
func (t *table) describeTimeline(description *engine.Description) {
	versions := sparksql.Versions{Reader: t.TableReader, Exec: t.session.Exec}
	switch format := t.format.(type) {
	case *deltaFormat:
		description.Timeline = sparksql.DeltaTimeline{Versions: versions}
	case *icebergFormat:
		if !t.server.usesBranch && !t.Table.IsBehindNessiesREST() {
			description.Timeline = icebergTimeline{Versions: versions, format: format}
		}
	default:
		description.WholeTable = t.WholeTable
	}
}

// icebergTimeline is the snapshots of an Iceberg table.
type icebergTimeline struct {
	sparksql.Versions
	format *icebergFormat
}

func (i icebergTimeline) Log(ctx context.Context, from engine.Version) ([]engine.Commit, error) {
	line, err := i.format.log.latest(ctx, sparksql.WholeHistory)
	if err != nil {
		return nil, err
	}
	var ancestors []engine.Commit
	for _, c := range slices.Backward(line) {
		ancestors = append(ancestors, commitOfTimeline(c))
	}
	return icebergtag.LogFrom(from, ancestors, func() (engine.Commit, error) { return i.find(ctx, from) })
}

// find looks among all of the table's snapshots.
func (i icebergTimeline) find(ctx context.Context, version engine.Version) (engine.Commit, error) {
	all, err := i.format.log.all(ctx)
	if err != nil {
		return engine.Commit{}, err
	}
	for _, c := range all {
		if versionOf(c.version) == version {
			return commitOfTimeline(c), nil
		}
	}
	return engine.Commit{}, fmt.Errorf("the table no longer has the snapshot %s", version)
}

func commitOfTimeline(c commit) engine.Commit {
	return engine.Commit{Version: versionOf(c.version), Time: c.time, IsStamped: sparksql.IsStamp(c.stamp), KeepsRows: c.isRewrite}
}

func (i icebergTimeline) Keep(ctx context.Context, version engine.Commit, name string, lasts time.Duration) (engine.Commit, error) {
	if lasts == 0 {
		return version, nil
	}
	return version, i.format.tag(ctx, name, func(c commit) bool { return versionOf(c.version) == version.Version }, lasts)
}
