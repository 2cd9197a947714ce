package postgres

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// rowHash is of a row's text, which every type has, and which the session's pinned settings keep the same.
// Commits store sums of it, so it must not change.
func rowHash(list string) string { return "hashtextextended(ROW(" + list + ")::text, 0)" }

func checksum(columns []string) string { return dialect.Checksum(columns) }

// dialect is how checks and diffs spell their SQL here.
var dialect = rowcheck.Dialect{
	Dialect:    token.Postgres,
	Text:       "text",
	RowsAsJSON: "string_agg(row_to_json(lakefill_row)::text, chr(9))",
	RowHash:    func(columns []string) string { return rowHash(strings.Join(columns, ", ")) },
}

// measures say what to learn of each slice. The zero value takes its rows, and the hash of the table's columns.
type measures struct {
	hashed  string // other columns to hash, quoted
	bytes   bool
	writers bool   // needs a table, since a view or a subquery has no xmin
	marking string // a condition on a row
}

// contents is what one slice holds. A measure that was not taken is zero.
type contents struct {
	rows  int64
	hash  string // "" if there are no rows
	bytes int64
	// writers sums the ids of the transactions that wrote the rows. An UPDATE changes it, and a dropped column does not.
	writers string
	marked  int64 // the rows that meet the condition
}

// sum is the same for the same rows. Commits store it.
func (c contents) sum() string { return fmt.Sprint(c.rows, " ", c.hash) }

// contentsBySlice goes by each slice's start, as a commit's record does.
type contentsBySlice map[string]contents

func (c contentsBySlice) of(slice sqlgen.Slice) contents { return c[startOf(slice)] }

// startOf gives a slice's start as a commit's record spells it.
func startOf(slice sqlgen.Slice) string {
	if value := job.ValueOf(slice); value != "" {
		return valuePrefix + value
	}
	start, _ := slice.Bounds()
	return start
}

// The positions of a counter's measures.
const (
	hashMeasure = iota
	bytesMeasure
	writersMeasure
	markedMeasure
)

// counter counts this table's slices, or those of a relation with its columns, inside a session's transaction.
func (t *table) counter(s *session, m measures) sqlengine.Counter {
	notTaken := sqlengine.Measure{Value: "NULL::bigint"}
	taken := []sqlengine.Measure{
		hashMeasure:    {Value: rowHash(t.list())},
		bytesMeasure:   notTaken,
		writersMeasure: notTaken,
		markedMeasure:  notTaken,
	}
	if m.hashed != "" {
		taken[hashMeasure].Value = rowHash(m.hashed)
	}
	if m.bytes {
		taken[bytesMeasure].Value = "pg_column_size(ROW(" + t.list() + "))"
	}
	if m.writers {
		// The rows of a foreign table have no real xmin: the ids up to 2 are no transaction's.
		taken[writersMeasure] = sqlengine.Measure{Value: "xmin::text::bigint", Aggregate: "CASE WHEN min(%[1]s) > 2 THEN sum(%[1]s) END"}
	}
	if m.marking != "" {
		taken[markedMeasure].Value = "CASE WHEN " + m.marking + " THEN 1 END"
	}
	return sqlengine.Counter{Session: s, Slicer: t.slicer, SlicesPerQuery: 512, Measures: taken}
}

// contentsOf reads what [table.counter] has counted.
func contentsOf(count sqlengine.Count) contents {
	if count.Rows == 0 {
		return contents{}
	}
	taken := count.Groups[0].Measures
	return contents{
		rows:    count.Rows,
		hash:    taken.Text(hashMeasure),
		bytes:   number(taken, bytesMeasure),
		writers: taken.Text(writersMeasure),
		marked:  number(taken, markedMeasure),
	}
}

// measure reads only these slices of a table that has this one's columns, or of a subquery with its alias.
func (t *table) measure(ctx context.Context, s *session, from string, some []sqlgen.Slice, m measures) (contentsBySlice, error) {
	counts, err := t.counter(s, m).CountStored(ctx, from, some)
	if err != nil {
		return nil, err
	}
	all := contentsBySlice{}
	for i, slice := range some {
		all[startOf(slice)] = contentsOf(counts[i])
	}
	return all, nil
}
