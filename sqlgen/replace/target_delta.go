package replace

import "github.com/lakefill/lakefill/sqlgen/token"

var deltaTarget = Target{
	Name:    "delta",
	Dialect: token.Spark,
	Spark: &SparkForm{
		Providers:    []string{"delta"},
		DataFrame:    deltaDataFrameWrite,
		statement:    replaceWhere,
		choiceGuards: paddedTextGuards,
	},
	strategies: onSpark(fixedNotice("lakefill: for Delta tables on Spark 3.5 or later.")),
	probes:     sparkProbes,
}

var saveAsDeltaTable = DataFrameWrite{
	Code:         `rows.write.format("delta").mode("overwrite").option("replaceWhere", step["where"]).saveAsTable(TABLE)`,
	FillsColumns: true,
}

func deltaDataFrameWrite(w *Writer) DataFrameWrite {
	mayBeSpark3 := !w.canPin
	if mayBeSpark3 { // saveAsTable cannot overwrite a Delta table on late releases of Spark 3.5
		return overwriteByFilter
	}
	return saveAsDeltaTable
}
