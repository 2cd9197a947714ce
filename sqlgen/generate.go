package sqlgen

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Target is an engine and table format that statements are written for.
type Target string

// The targets, as --target spells them.
const (
	Spark      Target = "spark" // Parquet, ORC and Hive tables
	Delta      Target = "delta"
	Iceberg    Target = "iceberg"
	Databricks Target = "databricks"
)

// form is the safe way to replace a slice on one target.
type form struct {
	notice     []string // opens the script: which tables it is for
	positional bool     // matches columns by position unless the job lists them
	statements func(w write) []string
}

var forms = map[Target]form{Spark: sparkForm, Delta: deltaForm, Iceberg: icebergForm, Databricks: databricksForm}

// Targets lists the names of all targets.
func Targets() []string {
	var names []string
	for _, target := range slices.Sorted(maps.Keys(forms)) {
		names = append(names, string(target))
	}
	return names
}

// Options choose the statements' form.
type Options struct {
	Target Target
	// AllowEmpty picks the slices that go without the empty-result guard. Nil picks none.
	AllowEmpty func(Slice) bool
}

// Script is a backfill as statements.
type Script struct {
	Notice []string // lines that say which tables the statements are for
	Steps  []Step   // oldest first
	// Positional is set when the query's columns must be in the table's order, and nothing checks that.
	Positional bool
}

// Step replaces one slice, or one batch of them. It needs nothing from the other steps.
type Step struct {
	Slices     []Slice
	Statements []string // without semicolons
}

// Generate writes the statements that replace these slices. It does not lint the job.
// Every error is an [*InputError].
func Generate(job *Job, all []Slice, options Options) (*Script, error) {
	form, known := forms[options.Target]
	if !known {
		return nil, &InputError{Cause: fmt.Sprintf("unknown target %q", options.Target), Remedy: Suggest(string(options.Target), Targets())}
	}
	query, err := job.Query(token.Spark)
	if err != nil {
		return nil, err
	}
	key, err := job.Key()
	if err != nil {
		return nil, err
	}
	script := &Script{Notice: slices.Clone(form.notice), Positional: form.positional && len(job.Columns) == 0}
	if script.Positional {
		script.Notice = append(script.Notice, "Columns match by position: the query must list them in the table's order.")
	}
	for _, batch := range job.Batches(all) {
		w := write{job: job, key: key, batch: batch, query: query.Bind(batch...), allowEmpty: options.AllowEmpty}
		script.Steps = append(script.Steps, Step{Slices: batch, Statements: form.statements(w)})
	}
	return script, nil
}

// SQL is the script as one SQL file.
func (s *Script) SQL() string {
	var out strings.Builder
	for _, line := range s.Notice {
		out.WriteString("-- " + line + "\n")
	}
	for _, step := range s.Steps {
		out.WriteString("\n-- " + step.String() + "\n")
		for _, statement := range step.Statements {
			out.WriteString(statement + ";\n")
		}
	}
	return out.String()
}

// Bounds spells the start of the step's first slice and the end of its last.
func (s Step) Bounds() (start, end string) { return span(s.Slices).Bounds() }

// String names the step's slice, or its first and last.
func (s Step) String() string {
	if len(s.Slices) == 1 {
		return s.Slices[0].String()
	}
	return s.Slices[0].String() + ".." + s.Slices[len(s.Slices)-1].String()
}
