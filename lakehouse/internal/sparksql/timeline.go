package sparksql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Versions is the part of an [engine.Timeline] that is the same on Delta and on Iceberg.
type Versions struct {
	Reader *TableReader
	// Exec runs a statement that writes, and is safe to repeat.
	Exec func(ctx context.Context, statement string) error
}

// fileName is an expression for the file that a row is in. Unity Catalog has no input_file_name.
func (t *Table) fileName() string {
	if t.Provider == Iceberg {
		return "_file"
	}
	return "_metadata.file_path"
}

// WholeTable is [engine.Description.WholeTable] for a table of files.
func (r *TableReader) WholeTable(ctx context.Context) (string, error) {
	query := fmt.Sprintf("%s, input_file_name() AS %s FROM %s", r.selectPresentColumns(), engine.OriginColumn, r.Table.SQL)
	return query, r.Table.Refresh(ctx, r.session)
}

// WholeTableWithoutOrigins is for a session that may not ask for a row's file.
func (r *TableReader) WholeTableWithoutOrigins(context.Context) (string, error) {
	return fmt.Sprintf("%s, CAST(NULL AS STRING) AS %s FROM %s", r.selectPresentColumns(), engine.OriginColumn, r.Table.SQL), nil
}

// rowsAt is a query for all of a version's rows, each with its file.
func (v Versions) rowsAt(ctx context.Context, version engine.Version) (string, error) {
	r := v.Reader
	if version == engine.NoRows {
		noRows, err := r.WholeTableWithoutOrigins(ctx)
		return noRows + " WHERE false", err
	}
	past, err := r.past.at(ctx, version)
	origin := r.Table.fileName() + " AS " + engine.OriginColumn
	return fmt.Sprintf("SELECT %s, %s FROM %s", past.columns, origin, r.Table.AsOf(string(version))), err
}

// Changes first finds which partitions have other files, for which it reads only the key. The rows of all others are then left unread.
func (v Versions) Changes(ctx context.Context, before, after engine.Version) (old, present string, err error) {
	old, err = v.rowsAt(ctx, before)
	if err != nil {
		return "", "", err
	}
	present, err = v.rowsAt(ctx, after)
	if err != nil {
		return "", "", err
	}
	bounds, err := v.Reader.session.Rows(ctx, v.boundsQuery(old, present))
	if err != nil {
		return "", "", err
	}
	within := v.conditionOf(bounds[0])
	return Subquery(old) + " WHERE " + within, Subquery(present) + " WHERE " + within, nil
}

// boundsQuery gives the least and the greatest value of each key column in the files that differ between two versions.
// Each has a character before it, since a warehouse gives an empty text as NULL.
func (v Versions) boundsQuery(old, present string) string {
	var keys, ofFile, ofAll []string
	for i, column := range v.Reader.KeyColumns {
		key := quoteName(column.Name)
		keys = append(keys, key)
		if column.Type.KeyType() == sqlgen.InstantColumn { // whose text is the same in both passes of a repeated hour
			key = "unix_micros(" + key + ")"
		}
		for _, end := range []string{"min", "max"} {
			name := fmt.Sprint("lakefill_", end, i)
			ofFile = append(ofFile, fmt.Sprintf("%s(%s) AS %s", end, key, name))
			ofAll = append(ofAll, fmt.Sprintf("concat('=', CAST(%s(%s) AS STRING)) AS %[2]s", end, name))
		}
	}
	selected := strings.Join(keys, ", ") + ", " + engine.OriginColumn
	both := fmt.Sprintf("SELECT %s, -1 AS lakefill_sign FROM (%s) UNION ALL SELECT %[1]s, 1 FROM (%[3]s)", selected, old, present)
	return fmt.Sprintf("SELECT %s FROM (SELECT %s FROM (%s) GROUP BY %s HAVING sum(lakefill_sign) <> 0)",
		strings.Join(ofAll, ", "), strings.Join(ofFile, ", "), both, engine.OriginColumn)
}

// conditionOf takes the row of boundsQuery.
func (v Versions) conditionOf(bounds Row) string {
	var conditions []string
	for i, column := range v.Reader.KeyColumns {
		key := quoteName(column.Name)
		least, greatest := bounds[2*i], bounds[2*i+1]
		if least == nil {
			conditions = append(conditions, key+" IS NULL")
			continue
		}
		conditions = append(conditions,
			fmt.Sprintf("(%s IS NULL OR %[1]s >= %s AND %[1]s <= %[3]s)", key, boundOf(column, *least), boundOf(column, *greatest)))
	}
	return strings.Join(conditions, " AND ")
}

func boundOf(column Field, marked string) string {
	literal := token.Spark.QuoteText(strings.TrimPrefix(marked, "="))
	switch {
	case column.Type.KeyType() == sqlgen.InstantColumn:
		return "timestamp_micros(CAST(" + literal + " AS BIGINT))"
	case isText(column):
		return literal
	}
	return "CAST(" + literal + " AS " + column.Type.String() + ")"
}

// Restore merges, since a region's condition is more than REPLACE WHERE takes.
func (v Versions) Restore(ctx context.Context, _ engine.Work, _ engine.Version, regions []engine.Region) error {
	r := v.Reader
	var conditions []string
	queries := []string{r.selectPresentColumns() + " FROM " + r.Table.SQL + " WHERE false"}
	for _, region := range regions {
		conditions = append(conditions, region.Condition)
		if region.Version == engine.NoRows {
			continue
		}
		past, err := r.past.at(ctx, region.Version)
		if err != nil {
			return err
		}
		queries = append(queries, "SELECT * FROM "+past.relation+" WHERE "+region.Condition)
	}
	merge := r.Table.Merge("(" + strings.Join(conditions, " OR ") + ")")
	err := v.Exec(ctx, merge.Statement(strings.Join(queries, "\nUNION ALL ")))
	if IsLostRace(err) {
		return fmt.Errorf("%w: %w", engine.ErrTableMoved, err)
	}
	return err
}

// IsStamp tells a stamp from whatever else a writer has noted in its place.
func IsStamp(note string) bool {
	return strings.HasPrefix(note, `{"version":`) && strings.Contains(note, `"fingerprint":`)
}

// DeltaTimeline is the versions of a Delta table.
type DeltaTimeline struct{ Versions }

var _ engine.Timeline = DeltaTimeline{}

// Log reads DESCRIBE HISTORY.
func (d DeltaTimeline) Log(ctx context.Context, from engine.Version) ([]engine.Commit, error) {
	history, err := d.historyFrom(ctx, from)
	if err != nil {
		return nil, err
	}
	var log []engine.Commit
	for _, commit := range slices.Backward(history) {
		log = append(log, engine.Commit{
			Version:   engine.Version(commit.Version),
			Time:      commit.Time,
			Writer:    commit.Writer,
			IsStamped: IsStamp(commit.UserMetadata),
			KeepsRows: slices.Contains(operationsThatKeepRows, commit.Operation),
		})
	}
	if len(log) == 0 || from != engine.Now && log[0].Version != from {
		return nil, fmt.Errorf("the table's history no longer has the version %s", from)
	}
	return log, nil
}

var operationsThatKeepRows = []string{"OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES"}

func (d DeltaTimeline) historyFrom(ctx context.Context, from engine.Version) ([]DeltaCommit, error) {
	table, session := d.Reader.Table, d.Reader.session
	if from == engine.Now {
		return table.DeltaHistory(ctx, session, 1)
	}
	return table.DeltaHistorySince(ctx, session, DeltaCommit{Version: string(from)}.Parent())
}

// Keep gives a table that has long been idle an empty commit. Delta counts a version's retention from that version's own commit.
func (d DeltaTimeline) Keep(ctx context.Context, version engine.Commit, _ string, _ time.Duration) (engine.Commit, error) {
	files, log := d.Reader.Table.DeltaRetention()
	const shortestIdleTime = 10 * time.Minute
	if time.Since(version.Time) <= max(min(files, log)/4, shortestIdleTime) {
		return version, nil
	}
	if err := d.Exec(ctx, "ALTER TABLE "+d.Reader.Table.SQL+" UNSET TBLPROPERTIES IF EXISTS ('lakefill.emptyCommit')"); err != nil {
		return version, err
	}
	since, err := d.Log(ctx, version.Version)
	if err != nil || len(since) < 2 || !since[1].KeepsRows {
		return version, err
	}
	return since[1], nil
}

// writerIn names the job that made a commit of a Delta table's history, or else its user. Only Databricks records them.
func writerIn(row Row) string {
	const (
		userName = 3
		job      = 6
	)
	if id := parseMap(row.Text(job))["jobId"]; id != "" {
		return "job " + id
	}
	return row.Text(userName)
}
