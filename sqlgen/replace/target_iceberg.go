package replace

import "github.com/lakefill/lakefill/sqlgen/token"

// icebergTarget relies on the stray-row guard alone, since Iceberg never compares new rows with the predicate.
var icebergTarget = Target{
	Name:    "iceberg",
	Dialect: token.Spark,
	Spark: &SparkForm{
		Providers:       []string{"iceberg"},
		DataFrame:       func(*Writer) DataFrameWrite { return overwriteByFilter },
		statement:       icebergWrite,
		dropsWholeFiles: true,
	},
	strategies: onSpark(icebergNotice),
	probes:     sparkProbes,
}

func icebergNotice(w *Writer) []string {
	const tables = "lakefill: for Iceberg tables on Spark 3.5 or later."
	switch {
	case w.merges():
		return []string{tables}
	case len(w.scope) > 0:
		return []string{
			tables,
			"Iceberg refuses the write if a data file holds rows both inside and outside the slice or the scope.",
			"For such a table, list columns in the job and generate SQL or a notebook, which then merges.",
		}
	}
	return []string{tables, "Iceberg refuses the write if a data file holds rows both inside and outside the slice."}
}

// merges reports whether the write is a MERGE. A scope seldom has files of its own, and only that statement can keep
// the other rows of a file. It needs the table's columns.
func (w *Writer) merges() bool {
	if w.Target.Spark == nil || !w.Target.Spark.dropsWholeFiles {
		return false
	}
	return len(w.scope) > 0 && len(w.Job.Columns) > 0 && w.route == ByStatement
}

func icebergWrite(w *Writer, predicate, rows string) string {
	if !w.merges() {
		return replaceWhere(w, predicate, rows)
	}
	merge := Merge{Table: w.table, Predicate: predicate, HashesText: true}
	for _, name := range w.Job.Columns {
		merge.Columns = append(merge.Columns, MergedColumn{Name: name, Hashed: true})
	}
	return merge.Statement(rows)
}

// overwriteByFilter is the same plan as REPLACE WHERE.
var overwriteByFilter = DataFrameWrite{Code: `rows.writeTo(TABLE).overwrite(expr(step["where"]))`, UsesExpr: true}
