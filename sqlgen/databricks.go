package sqlgen

// SQL warehouses and serverless compute refuse Spark settings, but they accept SET TIME ZONE.
var databricksForm = form{
	notice: func(*generator) []string {
		return []string{"lakefill: for Delta tables on Databricks: SQL warehouses, serverless, or runtime 12.2 or later."}
	},
	positional: true,
	statement:  replaceWhere,
	providers:  deltaForm.providers,
	dataFrame:  deltaForm.dataFrame,
}
