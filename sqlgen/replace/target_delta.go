package replace

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var deltaTarget = Target{
	Name:    "delta",
	Dialect: token.Spark,
	Spark: &SparkForm{
		Providers:    []string{"delta"},
		DataFrame:    deltaDataFrameWrite,
		statement:    replaceOrMerge,
		wantsMerge:   choosesVariable,
		refuse:       refuseVariable,
		choiceGuards: paddedTextGuards,
	},
	strategies: onSpark(fixedNotice("lakefill: for Delta tables on Spark 3.5 or later.")),
	probes:     sparkProbes,
}

// choosesVariable reports whether a chosen value holds ${. Delta parses the predicate of a REPLACE WHERE a second time, from its text.
// Spark would then fill that in as a variable, and the write would replace another value's rows.
func choosesVariable(w *Writer) bool {
	holdsVariable := func(value string) bool { return strings.Contains(value, "${") }
	return slices.ContainsFunc(w.allChoices(), func(c choice) bool { return slices.ContainsFunc(c.values, holdsVariable) })
}

func refuseVariable(w *Writer) error {
	if !choosesVariable(w) || w.isMerge {
		return nil
	}
	return &job.InputError{
		Cause:  "a selected value holds ${, which Delta's REPLACE WHERE takes for a variable",
		Remedy: "List columns in the job and generate SQL or a notebook, which then merges. Or use lakefill run.",
	}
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
