package replace

import "github.com/lakefill/lakefill/sqlgen/token"

// databricksTarget must need no settings. SQL warehouses and serverless compute refuse them, but for SET TIME ZONE.
var databricksTarget = Target{
	Name:    "databricks",
	Dialect: token.Spark,
	Spark: &SparkForm{
		Providers:               []string{"delta"},
		DataFrame:               func(*Writer) DataFrameWrite { return saveAsDeltaTable },
		HasDeclarativePipelines: true,
		statement:               replaceOrMerge,
		wantsMerge:              choosesVariable,
		refuse:                  refuseVariable,
		choiceGuards:            paddedTextGuards,
	},
	strategies: onSpark(fixedNotice("lakefill: for Delta tables on Databricks: SQL warehouses, serverless, or runtime 12.2 or later.")),
	probes:     sparkProbes,
}
