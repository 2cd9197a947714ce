package postgres

import (
	"context"
	"fmt"
	"hash/crc32"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// byList is the partitioning of a job with grain: value.
type byList struct{}

func (byList) keyword() string { return "LIST" }

// listedValues is a FROM item for the values in the bound of the partition c, as text, and how many it has.
// The server prints them as in FOR VALUES IN ('US', 7, NULL), with each quote in a text doubled.
const listedValues = `LATERAL (SELECT coalesce(replace(parts[1], '''''', ''''), nullif(parts[2], 'NULL')), count(*) OVER ()
	FROM regexp_matches(substring(pg_get_expr(c.relpartbound, c.oid) COLLATE "C" FROM '\((.*)\)$'),
		'''((?:[^'']|'''')*)''|([^'', ]+)', 'g') AS parts) AS listed (text, count)`

func (byList) homes(ctx context.Context, s *session, t *table, some []sqlgen.Slice) ([]home, error) {
	compared, err := comparisonOf(ctx, s, t.attributeOf(t.keyColumns[0]))
	if err != nil {
		return nil, err
	}
	// OFFSET keeps the server from casting the bounds of other tables' partitions.
	partitions := "SELECT " + relationColumns + ", listed.*" + fromRelations + "JOIN pg_inherits ON inhrelid = c.oid, " + listedValues +
		" WHERE inhparent = $1::regclass OFFSET 0"
	query := "SELECT nspname, relname, format, relkind, count, place FROM (" + partitions + ") AS listed" +
		" JOIN " + asTextRows("$2", "given") + " ON " + compared.valueOf("listed.text") + " = " + compared.valueOf("given.text") +
		" ORDER BY place"
	rows, err := s.query(ctx, query, t.sql, encodeTexts(valuesOf(some)))
	var homes []home
	for _, row := range rows {
		found := home{relation: relationOf(row), slice: some[number(row, 5)-1]}
		found.isExact = found.kind == tableKind && number(row, 4) == 1
		homes = append(homes, found)
	}
	return homes, err
}

func (byList) bounds(_ *table, slice sqlgen.Slice) string {
	return "FOR VALUES IN (" + literal(job.ValueOf(slice)) + ")"
}

var notInPlainName = regexp.MustCompile(`[^a-z0-9]+`)

// nameSuffix ends with a hash, since what a name keeps of two values may be the same, or be another table's.
func (byList) nameSuffix(slice sqlgen.Slice) string {
	const longestHint = 16
	value := job.ValueOf(slice)
	hint := notInPlainName.ReplaceAllString(strings.ToLower(value), "")
	return fmt.Sprintf("%.*s_%08x", longestHint, hint, crc32.ChecksumIEEE([]byte(value)))
}
