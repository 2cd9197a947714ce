package replace

import "github.com/lakefill/lakefill/sqlgen/token"

// icebergTarget relies on the stray-row guard alone, since Iceberg never compares new rows with the predicate.
var icebergTarget = Target{
	Name:    "iceberg",
	Dialect: token.Spark,
	Spark: &SparkForm{
		Providers:       []string{"iceberg"},
		DataFrame:       func(*Writer) DataFrameWrite { return overwriteByFilter },
		statement:       replaceOrMerge,
		wantsMerge:      hasScope,
		dropsWholeFiles: true,
	},
	strategies: onSpark(icebergNotice),
	probes:     sparkProbes,
}

func icebergNotice(w *Writer) []string {
	const tables = "lakefill: for Iceberg tables on Spark 3.5 or later."
	switch {
	case w.isMerge:
		return []string{tables}
	case hasScope(w):
		return []string{
			tables,
			"Iceberg refuses the write if a data file holds rows both inside and outside the slice or the scope.",
			"For such a table, list columns in the job and generate SQL or a notebook, which then merges.",
		}
	}
	return []string{tables, "Iceberg refuses the write if a data file holds rows both inside and outside the slice."}
}

// hasScope is Iceberg's reason to merge. A scope seldom has files of its own, and only a MERGE can keep the other rows of a file.
func hasScope(w *Writer) bool { return len(w.scope) > 0 }

// overwriteByFilter is the same plan as REPLACE WHERE.
var overwriteByFilter = DataFrameWrite{Code: `rows.writeTo(TABLE).overwrite(expr(step["where"]))`, UsesExpr: true}
