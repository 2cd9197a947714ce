package spark

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// slicesPerTally keeps a statement's text, and the code that Spark makes of it, small.
const slicesPerTally = 128

// slicer asks Spark about rows slice by slice.
type slicer struct {
	session *connect.Session
	key     *sqlgen.Key
	columns []connect.Field // the key's
	// partitions are the columns by which a tally is broken down. Only file tables have them.
	partitions []string
}

// probe is what a tally computes beside the count: an aggregate of a value, which it calls lakefill_value.
type probe struct{ value, aggregate string }

var countOnly = probe{"NULL", "NULL"}

// tally is what one slice holds.
type tally struct {
	rows int64
	// findings holds the count and the probe's result for each partition, by its PARTITION clause.
	findings map[string]string
}

// neighbours cuts slices, given oldest first, into runs of at most this many with no gap.
func neighbours(all []sqlgen.Slice, most int) [][]sqlgen.Slice {
	return (&sqlgen.Job{Batch: most}).Batches(all)
}

// predicate holds for exactly the rows of these slices, given oldest first.
func (s *slicer) predicate(all []sqlgen.Slice) string {
	var alternatives []string
	for _, run := range neighbours(all, len(all)) {
		alternatives = append(alternatives, "("+s.key.Predicate(token.Spark, run...)+")")
	}
	return "(" + strings.Join(alternatives, " OR ") + ")"
}

// tallyTable reads only these slices of a table.
func (s *slicer) tallyTable(ctx context.Context, name string, all []sqlgen.Slice, p probe) (tallies []tally, err error) {
	for _, run := range neighbours(all, slicesPerTally) {
		part, _, err := s.tally(ctx, name+" WHERE "+s.predicate(run), run, p)
		if err != nil {
			return nil, err
		}
		tallies = append(tallies, part...)
	}
	return tallies, nil
}

// tallyResult reads all of a query's result. Stray gives the key of a row outside the batch, if there is one.
func (s *slicer) tallyResult(ctx context.Context, relation string, batch []sqlgen.Slice) (tallies []tally, stray string, err error) {
	return s.tally(ctx, relation, batch, probe{
		value:     fmt.Sprintf("CASE WHEN %s THEN NULL ELSE %s END", s.predicate(batch), s.keyText()),
		aggregate: "min(lakefill_value)",
	})
}

// keyText is an expression that spells a row's key, as in day = 2025-03-01.
func (s *slicer) keyText() string {
	pairs := make([]string, len(s.columns))
	for i, column := range s.columns {
		pairs[i] = fmt.Sprintf("concat(%s, coalesce(CAST(%s AS STRING), 'NULL'))", token.Spark.QuoteText(column.Name+" = "), token.Spark.QuoteName(column.Name))
	}
	return "concat_ws(', ', " + strings.Join(pairs, ", ") + ")"
}

func (s *slicer) tally(ctx context.Context, from string, run []sqlgen.Slice, p probe) (tallies []tally, outside string, err error) {
	values, groups := "", "lakefill_slice"
	for i, name := range numbered(len(s.partitions)) {
		// These three share one partition, and a Hive table reads it back under its folder's name.
		values += fmt.Sprintf(", nullif(nullif(CAST(%s AS STRING), ''), '__HIVE_DEFAULT_PARTITION__') AS %s", token.Spark.QuoteName(s.partitions[i]), name)
		groups += ", " + name
	}
	rows, err := s.session.Rows(ctx, fmt.Sprintf("SELECT count(*), CAST(%s AS STRING), %s FROM (SELECT %s AS lakefill_slice, %s AS lakefill_value%s FROM %s) GROUP BY %[2]s",
		p.aggregate, groups, s.key.Index(token.Spark, run...), p.value, values, from))
	tallies = make([]tally, len(run))
	for _, row := range rows {
		if row[2] == nil {
			outside = row.Text(1)
			continue
		}
		count, _ := strconv.ParseInt(row.Text(0), 10, 64)
		i, _ := strconv.Atoi(row.Text(2))
		if tallies[i].findings == nil {
			tallies[i].findings = map[string]string{}
		}
		tallies[i].rows += count
		tallies[i].findings[s.partitionClause(row[3:])] = row.Text(0) + " " + row.Text(1)
	}
	return tallies, outside, err
}

// A partition's value must be one literal, so QuoteText's chr() will not do.
var escapeLiteral = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

func (s *slicer) partitionClause(values connect.Row) string {
	pairs := slices.Clone(s.partitions)
	for i, name := range pairs {
		literal := "NULL"
		if values[i] != nil {
			literal = "'" + escapeLiteral.Replace(*values[i]) + "'"
		}
		pairs[i] = token.Spark.QuoteName(name) + " = " + literal
	}
	return "PARTITION (" + strings.Join(pairs, ", ") + ")"
}
