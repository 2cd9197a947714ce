package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// icebergLog reads a table's snapshots. A stamp is a property in a snapshot's summary.
type icebergLog struct {
	session  Session
	table    *sparksql.Table
	canStamp bool
}

func newIcebergLog(ctx context.Context, session Session, table *sparksql.Table) icebergLog {
	log := icebergLog{session: session, table: table}
	// The setting that carries a stamp came with Iceberg 1.11. A runtime too old to answer lacks it too.
	catalog := table.FullName[0]
	rows, err := session.Rows(ctx, "SELECT "+token.Spark.QuoteName(catalog, "system", "iceberg_version")+"()")
	if err == nil && len(rows) == 1 {
		var major, minor int
		_, _ = fmt.Sscanf(rows[0].Text(0), "%d.%d", &major, &minor)
		log.canStamp = major > 1 || minor >= 11
	}
	return log
}

func (l icebergLog) keepsStamps() bool { return l.canStamp }

// latest gives the whole line of the current snapshot's ancestors, since one query reads them all.
func (l icebergLog) latest(ctx context.Context, _ int) ([]commit, error) {
	snapshots, current, err := l.snapshots(ctx)
	if err != nil {
		return nil, err
	}
	byID := map[string]commit{}
	for _, snapshot := range snapshots {
		byID[snapshot.version] = snapshot
	}
	var line []commit
	for snapshot, exists := byID[current]; exists; snapshot, exists = byID[snapshot.parent] {
		line = append(line, snapshot)
	}
	return line, nil
}

func (l icebergLog) since(ctx context.Context, version string) ([]commit, error) {
	line, err := l.latest(ctx, sparksql.WholeHistory)
	if at := slices.IndexFunc(line, func(c commit) bool { return c.version == version }); at >= 0 {
		return line[:at], nil
	}
	return line, err
}

func (l icebergLog) all(ctx context.Context) ([]commit, error) {
	snapshots, _, err := l.snapshots(ctx)
	return snapshots, err
}

// snapshotsQuery gives a row for each snapshot, and a row "main" whose parent is the current one.
const snapshotsQuery = `
SELECT CAST(snapshot_id AS STRING), parent_id, committed_at, try_element_at(summary, '%s'),
  to_json(map_concat(map_filter(summary, (key, value) -> key RLIKE '-(records|delete-files)$'), map('operation', operation))) FROM %s
UNION ALL SELECT 'main', snapshot_id, NULL, NULL, NULL FROM %s WHERE name = 'main'`

// snapshots gives them all, newest first, and the id of the current one.
func (l icebergLog) snapshots(ctx context.Context) (all []commit, current string, err error) {
	if err := l.table.Refresh(ctx, l.session); err != nil {
		return nil, "", err
	}
	snapshots := sparksql.IcebergMetadataTable(l.table.FullName, "snapshots")
	refs := sparksql.IcebergMetadataTable(l.table.FullName, "refs")
	rows, err := l.session.Rows(ctx, fmt.Sprintf(snapshotsQuery, icebergtag.StampProperty, snapshots, refs))
	if err != nil {
		return nil, "", err
	}
	for _, row := range rows {
		id, parent := row.Text(0), row.Text(1)
		if id == "main" {
			current = parent
			continue
		}
		committed, _ := time.Parse(time.RFC3339Nano, row.Text(2)) // as every transport spells an instant
		all = append(all, commit{
			version:   id,
			parent:    parent,
			time:      committed,
			stamp:     row.Text(3),
			change:    changeIn(row.Text(4)),
			isRewrite: strings.Contains(row.Text(4), `"operation":"replace"`),
		})
	}
	slices.SortStableFunc(all, func(a, b commit) int { return b.time.Compare(a.time) })
	return all, current, nil
}

// changeIn reads a snapshot's summary. That counts the rows of whole files, so it says nothing of a table with delete files.
func changeIn(summary string) sparksql.Change {
	var counts map[string]string
	if json.Unmarshal([]byte(summary), &counts) != nil {
		return sparksql.UnknownChange
	}
	if counts["total-delete-files"] != "0" || counts["removed-delete-files"] != "" {
		return sparksql.UnknownChange
	}
	// A count of 0 is left out.
	return sparksql.Change{
		Added:      sparksql.IntegerOf(counts["added-records"]),
		Removed:    sparksql.IntegerOf(counts["deleted-records"]),
		WithCopies: true,
	}
}
