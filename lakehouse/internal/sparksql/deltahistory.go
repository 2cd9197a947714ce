package sparksql

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// WholeHistory asks [Table.DeltaHistory] for every commit.
const WholeHistory = 0

// DeltaCommit is a row of a Delta table's history.
type DeltaCommit struct {
	Version      string
	Operation    string
	UserMetadata string
	Writer       string // "" if it is not recorded
	Time         time.Time
	Parameters   map[string]string
	Metrics      map[string]string
}

// DeltaHistory lists at most this many of the latest commits, newest first.
func (t *Table) DeltaHistory(ctx context.Context, session Session, most int) ([]DeltaCommit, error) {
	statement := "DESCRIBE HISTORY " + t.SQL
	if most != WholeHistory {
		statement += fmt.Sprint(" LIMIT ", most)
	}
	rows, err := session.Rows(ctx, statement)
	if err != nil {
		return nil, err
	}
	var commits []DeltaCommit
	for _, row := range rows {
		commits = append(commits, deltaCommitIn(row))
	}
	return commits, nil
}

// deltaCommitIn goes by position, because DESCRIBE cannot be a subquery.
func deltaCommitIn(row Row) DeltaCommit {
	const (
		version    = 0
		timestamp  = 1
		operation  = 4
		parameters = 5
	)
	metrics := positionOfMetrics(row)
	userMetadata := metrics + 1
	committed, _ := time.Parse(time.RFC3339Nano, row.Text(timestamp)) // zero stands for unknown
	return DeltaCommit{
		Version:      row.Text(version),
		Operation:    row.Text(operation),
		UserMetadata: row.Text(userMetadata),
		Writer:       writerIn(row),
		Time:         committed,
		Parameters:   parseMap(row.Text(parameters)),
		Metrics:      parseMap(row.Text(metrics)),
	}
}

var isolationLevels = []string{"Serializable", "WriteSerializable", "SnapshotIsolation"}

// positionOfMetrics counts from the isolation level, because Databricks has more columns than Delta, and adds others over time.
// For a commit that has no such level it counts from the end.
func positionOfMetrics(row Row) int {
	const (
		firstOfLevel = 9
		afterLevel   = 2
		fromEnd      = 3
	)
	for i := firstOfLevel; i+afterLevel+fromEnd <= len(row); i++ {
		if slices.Contains(isolationLevels, row.Text(i)) {
			return i + afterLevel
		}
	}
	return len(row) - fromEnd
}

// parseMap reads a map of strings. Arrow spells it as a list of pairs, and a warehouse as an object.
func parseMap(text string) map[string]string {
	values := map[string]string{}
	var pairs []struct{ Key, Value string }
	if json.Unmarshal([]byte(text), &pairs) != nil {
		_ = json.Unmarshal([]byte(text), &values) // NULL leaves it empty
	}
	for _, pair := range pairs {
		values[pair.Key] = pair.Value
	}
	return values
}

// DeltaHistorySince lists the commits that came after a version, newest first.
func (t *Table) DeltaHistorySince(ctx context.Context, session Session, version string) ([]DeltaCommit, error) {
	since, err := strconv.Atoi(version)
	if err != nil {
		return nil, fmt.Errorf("%q is no version of a Delta table", version)
	}
	const spare = 4 // for commits that land between two tries
	most := spare
	for {
		commits, err := t.DeltaHistory(ctx, session, most)
		if err != nil || len(commits) == 0 {
			return nil, err
		}
		newer := commits[0].number() - since
		if newer <= most {
			return slices.DeleteFunc(commits, func(c DeltaCommit) bool { return c.number() <= since }), nil
		}
		most = newer + spare
	}
}

func (c DeltaCommit) number() int { return int(IntegerOf(c.Version)) }

// Parent is the version just before the commit.
func (c DeltaCommit) Parent() string { return strconv.Itoa(c.number() - 1) }

// Change reads from the metrics of a REPLACE WHERE or a MERGE what it did to the whole table.
func (c DeltaCommit) Change() Change {
	if c.Operation == "MERGE" {
		return Change{Added: c.metric("numTargetRowsInserted"), Removed: c.metric("numTargetRowsDeleted")}
	}
	change := Change{Added: engine.Uncounted, Removed: c.metric("numDeletedRows")}
	// The output includes the rows that were copied out of rewritten files.
	output, copied := c.metric("numOutputRows"), c.metric("numCopiedRows")
	if output != engine.Uncounted && copied != engine.Uncounted {
		change.Added = output - copied
	}
	return change
}

// metric gives Uncounted for one that Delta left out, as it does for files without statistics.
func (c DeltaCommit) metric(name string) int64 {
	count, err := strconv.ParseInt(c.Metrics[name], 10, 64)
	if err != nil || count < 0 {
		return engine.Uncounted
	}
	return count
}
