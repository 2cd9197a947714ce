package sqlgen

// Iceberg never compares new rows with the predicate, so here the stray-row guard is the only check.
var icebergForm = form{
	notice: func(*generator) []string {
		return []string{
			"lakefill: for Iceberg tables on Spark 3.5 or later.",
			"Iceberg refuses the write if a data file holds rows both inside and outside the slice.",
		}
	},
	positional: true,
	statement:  replaceWhere,
	providers:  []string{"iceberg"},
	dataFrame:  overwriteByFilter,
}

// overwriteByFilter is the same plan as REPLACE WHERE.
const overwriteByFilter = `rows.writeTo(TABLE).overwrite(expr(step["where"]))`
