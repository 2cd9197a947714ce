package spark

import (
	"context"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

type deltaLog struct{ table *table }

func (deltaLog) keepsStamps() bool { return true }

func (l deltaLog) commits(ctx context.Context, atLeast int) (commits []commit, err error) {
	history, err := l.table.DeltaHistory(ctx, l.table.session, atLeast)
	for _, c := range history {
		voids := c.Operation == "RESTORE" || c.Operation == "TRUNCATE" || strings.Contains(c.Operation, "REPLACE TABLE")
		commits = append(commits, commit{version: c.Version, stamp: c.UserMetadata, time: c.Time, voidsEarlier: voids})
	}
	return commits, err
}

func (l deltaLog) everyCommit(ctx context.Context) ([]commit, error) { return l.commits(ctx, 0) }

// keep has nothing to do: the table's own retention holds every version.
func (deltaLog) keep(context.Context, string, func(commit) bool, time.Duration) error { return nil }

func (l deltaLog) assess(_ *versioned, d *engine.Description) { l.table.AssessDelta(d) }

func (l deltaLog) replace(ctx context.Context, v *versioned, w write) error {
	err := l.table.session.Set(ctx, map[string]string{
		"spark.databricks.delta.commitInfo.userMetadata":   w.stamp,
		"spark.databricks.delta.skipRecordingEmptyCommits": "false", // an empty slice needs its stamp too
	})
	if err != nil {
		return err
	}
	return l.table.session.Exec(ctx, v.replaceWhere(w, ""))
}
