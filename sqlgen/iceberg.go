package sqlgen

// Iceberg never compares new rows with the predicate, so here the stray-row guard is the only check.
var icebergForm = form{
	notice: []string{
		"lakefill: for Iceberg tables on Spark 3.4 or later.",
		"Iceberg refuses the write if a data file holds rows both inside and outside the slice.",
	},
	positional: true,
	statements: replaceWhere,
}
