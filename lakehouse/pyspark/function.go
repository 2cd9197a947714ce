package pyspark

import (
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Function is a job that is a Python function, which gives a DataFrame for a batch.
type Function struct {
	// Digest covers its code, and the code and values that it uses.
	Digest string
	// Texts are the strings among those, and Attributes the names of the methods and fields that the code looks up.
	Texts      []string
	Attributes []string
}

// frameFunction stands for the function's rows in a query. Spark never sees it: the transport puts a temporary view in its place.
const frameFunction = "lakefill_frame"

// Query gives the query that stands for the function under a job's header. So the function is planned, fitted and checked as any
// query is, and the job's fingerprint covers the digest. It passes on only the markers that such a job may have.
func (f Function) Query(header *sqlgen.Job) string {
	markers := []string{"start", "end", "start_ts", "end_ts"}
	switch {
	case header.Grain == job.Value:
		markers = []string{"value"}
	case header.Batch == 1:
		markers = append(markers, "day")
	}
	arguments := "'code', " + token.Spark.QuoteText(f.Digest)
	for _, marker := range markers {
		arguments += fmt.Sprintf(", '%s', :%[1]s", marker)
	}
	return "SELECT * FROM " + frameFunction + "(" + arguments + ")"
}

// eagerMethods read a DataFrame's rows at once, or hide its sources from Spark's plan.
var eagerMethods = []string{
	"collect", "count", "first", "head", "tail", "take", "isEmpty", "toPandas", "toArrow", "toLocalIterator",
	"rdd", "checkpoint", "localCheckpoint",
}

// mayFetch reports whether the function seems to read a table by itself, so that its DataFrame's plan would not show it.
func (f Function) mayFetch(table sqlgen.TableName) bool {
	isEager := func(name string) bool { return slices.Contains(eagerMethods, name) }
	return slices.ContainsFunc(f.Attributes, isEager) && slices.ContainsFunc(f.Texts, sparksql.TableNamed(table).IsNamedIn)
}
