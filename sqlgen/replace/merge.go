package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// markerCount is how many rows a [Merge] joins the old ones to.
const markerCount = 1024

// Merge replaces the rows of a Delta or Iceberg table that meet a predicate, where [Where] cannot.
//
// It deletes the old rows by joining them to markers, which lets the table rewrite only the files
// that hold them. With WHEN NOT MATCHED BY SOURCE it would rewrite the whole table. There are many
// markers, and new rows get many that match nothing, so that the join is spread over the cluster.
type Merge struct {
	Table     string // quoted
	Predicate string
	Columns   []MergedColumn // all of the table's, in order
	// Guard is "" or a query of one row, whose column zero is 0 or raises an error that stops the write.
	Guard string
	// HashesText hashes the columns' text, for a writer that cannot tell which have a type that Spark does not hash.
	HashesText bool
}

// MergedColumn is a column of the table that a [Merge] writes.
type MergedColumn struct {
	Name string
	// Hashed means that its value helps to choose a row's marker.
	Hashed bool
	// LeftToTable means that the table gives it its value, as it does to an identity column.
	LeftToTable bool
}

// Statement writes the rows of a query, which has all of the table's columns in order.
func (m Merge) Statement(rows string) string {
	var aliases, hashed, inserted, values []string
	for i, column := range m.Columns {
		alias := fmt.Sprint("lakefill_c", i)
		aliases = append(aliases, alias)
		if column.Hashed {
			hashed = append(hashed, column.Name)
		}
		if !column.LeftToTable {
			inserted = append(inserted, column.Name)
			values = append(values, alias)
		}
	}
	hashedValues := token.Spark.QuoteNames(hashed)
	if m.HashesText {
		hashedValues = token.Spark.CastToText("struct(" + hashedValues + ")")
	}
	marker := fmt.Sprintf("pmod(xxhash64(%s), %d)", hashedValues, markerCount)
	source := fmt.Sprintf("SELECT * FROM (SELECT -1 - %s, * FROM (%s) UNION ALL %s) AS lakefill_new(lakefill_marker, %s)",
		marker, rows, m.markers(), token.Spark.QuoteNames(aliases))
	return fmt.Sprintf(`MERGE INTO %s USING (
%s
) AS lakefill_source ON lakefill_marker = %s AND %s
WHEN MATCHED THEN DELETE
WHEN NOT MATCHED AND lakefill_marker < 0 THEN INSERT (%s) VALUES (%s)`,
		m.Table, source, marker, m.Predicate, token.Spark.QuoteNames(inserted), strings.Join(values, ", "))
}

// markers is a query for the rows that match the old ones.
func (m Merge) markers() string {
	nulls := strings.Repeat(", NULL", len(m.Columns))
	if m.Guard == "" {
		return fmt.Sprintf("SELECT id%s FROM range(%d)", nulls, markerCount)
	}
	return fmt.Sprintf("SELECT id + zero%s FROM range(%d) CROSS JOIN (%s)", nulls, markerCount, m.Guard)
}
