package sqlgen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/render"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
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
	Postgres   Target = "postgres"
	Redshift   Target = "redshift"
	Snowflake  Target = "snowflake"
	BigQuery   Target = "bigquery"
)

// Targets lists the names of all targets.
func Targets() []string { return replace.TargetNames() }

// Dialect is the SQL that the target reads. It is Spark's for a name that is no target's.
func (t Target) Dialect() token.Dialect {
	target, err := replace.FindTarget(string(t))
	if err != nil {
		return token.Spark
	}
	return target.Dialect
}

// Format is a kind of file that a script is written as.
type Format string

// The formats, as --format spells them.
const (
	SQL                Format = "sql"
	PySpark            Format = "pyspark" // a script of DataFrame writes, which match columns by name
	Notebook           Format = "ipynb"
	DatabricksNotebook Format = "databricks-notebook" // in Databricks' source format
	// Pipeline is a table of a declarative pipeline, in dynamic overwrite mode. It may erase all other dates: prefer PipelineFlow.
	Pipeline Format = "pipeline"
	// PipelineFlow is a table with a REPLACE WHERE flow, the form that Databricks supports.
	PipelineFlow Format = "pipeline-flow"
)

// Formats lists the names of all formats.
func Formats() []string { return render.FormatNames() }

// Options choose the statements' form.
type Options struct {
	Target Target
	Format Format // of [Script.Text]; default SQL
	// SparkVersion is the oldest Spark that will run them, such as 3.5. The default is 4.0.
	SparkVersion string
	// Strategy is one of a warehouse's ways to replace rows. The default replaces each step's in one transaction.
	Strategy string
	// StepsApart means that each step will be submitted by itself, and not the whole [Script.Text].
	StepsApart bool
	// AllowEmpty picks the slices that go without the empty-result guard. Nil picks none.
	AllowEmpty func(Slice) bool
	// Allows picks the slices that go without the guard of a hazard: empty-slice, shrink or lost-values. Nil picks none.
	Allows func(hazard string, slice Slice) bool
}

// allows asks both AllowEmpty and Allows.
func (o Options) allows(hazard string, s Slice) bool {
	if hazard == string(replace.EmptySlice) && o.AllowEmpty != nil && o.AllowEmpty(s) {
		return true
	}
	return o.Allows != nil && o.Allows(hazard, s)
}

// Script is a backfill as statements.
type Script struct {
	Notice []string // lines that say which tables the statements are for
	Steps  []Step   // oldest first
	// Positional is set when the query's columns must be in the table's order, and nothing checks that.
	Positional bool
	// Unchecked names the job's checks on a slice's count that this format cannot run.
	Unchecked []string
	// Pins are filters that may lose the slice's rows of other values, where no guard can tell.
	Pins []Pin
	// Doubts are warnings about the script itself, such as that it is too long for its target.
	Doubts []Doubt

	writer *replace.Writer
	format *render.Format // nil in a script that Generate did not make
}

// Text is the script as one file, in the format that it was generated for.
func (s *Script) Text() string {
	script := render.Script{Writer: s.writer, Notice: s.Notice}
	for _, step := range s.Steps {
		script.Steps = append(script.Steps, replace.Step(step))
	}
	if s.format == nil || len(s.Steps) == 0 {
		return render.SQL(script)
	}
	return s.format.Write(script)
}

// Step replaces one slice, or one batch of them. It needs nothing from the other steps.
type Step struct {
	Slices     []Slice
	Statements []string // without semicolons
}

// Bounds spells the start of the step's first slice and the end of its last.
func (s Step) Bounds() (start, end string) { return Range(s.Slices).Bounds() }

// String names the step's slice, or its first and last.
func (s Step) String() string { return Range(s.Slices).String() }

// Generate writes the statements that replace these slices. It does not lint the job.
// Every error is an [*InputError].
func Generate(job *Job, all []Slice, options Options) (*Script, error) {
	if err := checkSize(job, all); err != nil {
		return nil, err
	}
	target, err := replace.FindTarget(string(options.Target))
	if err != nil {
		return nil, err
	}
	format, err := render.FindFormat(string(cmp.Or(options.Format, SQL)), job, target)
	if err != nil {
		return nil, err
	}
	writer, err := replace.NewWriter(replace.Request{
		Job:          job,
		Slices:       all,
		Target:       target,
		Strategy:     options.Strategy,
		Route:        format.Route,
		SparkVersion: options.SparkVersion,
		Allows:       options.allows,
	})
	if err != nil {
		return nil, err
	}
	script := &Script{
		Notice:     writer.Notice(),
		Positional: writer.IsPositional(),
		Unchecked:  format.Unchecked(job),
		Pins:       writer.UnguardedPins(),
		writer:     writer,
		format:     format,
	}
	for _, step := range writer.Steps() {
		script.Steps = append(script.Steps, Step(step))
	}
	script.Doubts = slices.Concat(format.Doubts, writer.Doubts(), lengthDoubts(script.Steps, target, options.StepsApart))
	return script, nil
}

// lengthDoubts warns of a script that is longer than its target takes at once.
func lengthDoubts(steps []Step, target *replace.Target, areApart bool) []Doubt {
	if target.ScriptLimit == 0 {
		return nil
	}
	whole, longestStep := 0, 0
	for _, step := range steps {
		length := 0
		for _, statement := range step.Statements {
			length += len(statement) + len(";\n")
		}
		whole += length
		longestStep = max(longestStep, length)
	}
	tooLong := func(what string, length int, remedy string) []Doubt {
		message := fmt.Sprintf("%s has %.2f MB of text, and %s takes %.0f MB at once. %s",
			what, float64(length)/1e6, target.Name, float64(target.ScriptLimit)/1e6, remedy)
		return []Doubt{{Name: "long-script", Message: message}}
	}
	switch {
	case longestStep > target.ScriptLimit:
		return tooLong("one step", longestStep, "Shorten the range, or send its statements one by one in a session.")
	case whole > target.ScriptLimit && !areApart:
		return tooLong("the script", whole, "Pass --out to get a file for each step, and submit them in order.")
	}
	return nil
}

// scopeBytes is about what a job's scope adds to each step, whose write and guards all spell it.
func scopeBytes(job *Job) int {
	const mentions = 16
	bytes := 0
	for column, values := range jobmodel.ScopeOf(job) {
		for _, value := range values {
			bytes += mentions * len(`"`+column+`" = '`+value+`' OR `)
		}
	}
	return bytes
}

// checkSize refuses a script that is too large to build in memory.
func checkSize(job *Job, all []Slice) error {
	const (
		mostBytes  = 1 << 30
		guardBytes = 8 << 10 // about what the guards add to each step
	)
	steps := len(job.Batches(all))
	stepBytes := len(job.Source()) + guardBytes + scopeBytes(job)
	if int64(steps)*int64(stepBytes) <= mostBytes {
		return nil
	}
	return &InputError{
		Path:   job.Path,
		Cause:  fmt.Sprintf("%d copies of this job are over 1 GiB, the limit for generated statements", steps),
		Remedy: "Split the range, or use lakefill run.",
	}
}
