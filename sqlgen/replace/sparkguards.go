package replace

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// tableGuards are the guards inside a write on Spark that read the table, and have the same form for every batch.
func (w *Writer) tableGuards(predicate string) []guard {
	if !w.readsTable() {
		return nil
	}
	var guards []guard
	if w.survey != nil {
		suspect := w.andInScope(w.survey.InRange)
		if w.catchesOtherDates() {
			suspect = predicate + "\n  OR " + suspect
		}
		guards = append(guards, w.misspelledRowsGuard(suspect))
	}
	if len(w.Job.Columns) > 0 && w.route == ByStatement {
		guards = append(guards, w.lossyCastGuard())
	}
	if ownGuards := w.Target.Spark.guards; ownGuards != nil {
		guards = append(guards, ownGuards(w, predicate)...)
	}
	return guards
}

// lossyValue holds for a value, given as text, that a cast from the type given to the type wanted would round or cut.
// A value that is too large or too long needs no guard, since Spark fails the write.
const lossyValue = `CASE WHEN given = wanted THEN FALSE
  WHEN wanted = 'date' THEN given RLIKE '^timestamp' AND value NOT RLIKE ' 00:00:00$'
  WHEN given NOT RLIKE '^(decimal|double|float|bigint|int$)' OR try_cast(value AS DOUBLE) = 0 THEN FALSE
  WHEN wanted = 'float' THEN try_cast(CAST(try_cast(value AS FLOAT) AS STRING) AS DOUBLE) <> try_cast(value AS DOUBLE)
  WHEN wanted = 'double' THEN try_cast(CAST(try_cast(value AS DOUBLE) AS STRING) AS DECIMAL(38, 18)) <> try_cast(value AS DECIMAL(38, 18))
  WHEN wanted RLIKE '^decimal|int$' THEN length(regexp_extract(value, '[.]([0-9]*[1-9])'))
    > coalesce(try_cast(regexp_extract(value, 'E(.*)') AS INT), 0) + coalesce(try_cast(regexp_extract(wanted, ',([0-9]+)') AS INT), 0) END`

// lossyCastGuard stops at a value that the table's type would round or cut.
// It joins none of the table's rows, only to learn its types. Spark drops the guard where they are the query's.
func (w *Writer) lossyCastGuard() guard {
	var described, differences []string
	for _, name := range w.exactColumns() {
		column := token.Spark.QuoteName(name)
		value := token.Spark.CastToText("new." + column)
		given := "typeof(new." + column + ")"
		wanted := "typeof(old." + column + ")"
		described = append(described, token.Spark.QuoteText(name)+", "+value+", "+given+", "+wanted)
		// No cast between two integer types rounds.
		differences = append(differences, given+" <> "+wanted+" AND "+given+" || "+wanted+" NOT RLIKE 'int.*int$'")
	}
	values := fmt.Sprintf(
		"SELECT stack(%d,\n    %s) AS (name, value, given, wanted)\n"+
			"  FROM %s AS new LEFT JOIN (SELECT * FROM %s WHERE FALSE) AS old ON TRUE\n  WHERE %s",
		len(described), strings.Join(described, ",\n    "), rowsName, w.tableToRead(), strings.Join(differences, "\n    OR "),
	)
	return guard{
		cause:     "a cast would be lossy: column",
		offenders: "(" + values + ")\nWHERE " + lossyValue,
		example:   "name || ' is ' || wanted || ', which cannot exactly hold ' || value",
	}
}

// sparkProbes serve the table formats that replace by a predicate.
// A file's path shows the partition columns, and nothing shows the clustering columns.
var sparkProbes = columnProbes{
	laysOut:        func(_, column string) string { return folderPosition(column) + " > 0" },
	mayLack:        joinAbsentColumn,
	comparesColumn: true,
}

// folderPosition is an expression for where the path of a row's file names a column, given in lower case. It is 0 for nowhere.
func folderPosition(column string) string {
	return "instr(lower(input_file_name()), " + token.Spark.QuoteText("/"+column+"=") + ")"
}

// joinAbsentColumn joins an empty relation that has the column. A natural join adds it only if it is not there.
func joinAbsentColumn(column string) (value, join string) {
	quoted := token.Spark.QuoteName(column)
	return quoted, " NATURAL LEFT JOIN (SELECT NULL AS " + quoted + " WHERE FALSE) AS lakefill_absent"
}
