package spark

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

type deltaLog struct{ table *table }

func (deltaLog) keepsStamps() bool { return true }

func (l deltaLog) commits(ctx context.Context, atLeast int) (commits []commit, err error) {
	const version, timestamp, operation, userMetadata = 0, 1, 4, 13 // DESCRIBE cannot be a subquery
	sql := "DESCRIBE HISTORY " + l.table.SQL
	if atLeast > 0 {
		sql += fmt.Sprint(" LIMIT ", atLeast)
	}
	rows, err := l.table.session.Rows(ctx, sql)
	for _, row := range rows {
		c := commit{version: row.Text(version), stamp: row.Text(userMetadata)}
		c.time, _ = time.Parse(time.RFC3339Nano, row.Text(timestamp))
		c.voidsEarlier = row.Text(operation) == "RESTORE" || row.Text(operation) == "TRUNCATE" || strings.Contains(row.Text(operation), "REPLACE TABLE")
		commits = append(commits, c)
	}
	return commits, err
}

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
