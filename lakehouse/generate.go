package lakehouse

import (
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// GenerateOptions choose the range and the form of a generated backfill.
type GenerateOptions struct {
	From, To     string   // both included
	Allow        []string // hazards, each NAME or NAME=DATE[..DATE]
	Target       sqlgen.Target
	Format       sqlgen.Format // default SQL
	Strategy     string        // for a warehouse, such as table-swap
	SparkVersion string        // the oldest that will run it, such as 3.5; default 4.0
}

// Generate lints a job and writes its statements, with no connection. It also returns the lint
// warnings. A hazard that is not allowed gives a [*RefusalError].
func Generate(job *sqlgen.Job, options GenerateOptions) (*sqlgen.Script, []lint.Finding, error) {
	slices, err := job.Slices(options.From, options.To)
	if err != nil {
		return nil, nil, err
	}
	allowed, err := parseAllowances(job, options.Allow)
	if err != nil {
		return nil, nil, err
	}
	script, err := sqlgen.Generate(job, slices, sqlgen.Options{
		Target: options.Target, Format: options.Format, SparkVersion: options.SparkVersion, Strategy: options.Strategy,
		AllowEmpty: func(s sqlgen.Slice) bool { return allowed.cover("empty-slice", s) },
	})
	if err != nil {
		return nil, nil, err
	}
	hazards, warnings := lintJob(job, options.Target.Dialect())
	if script.Positional {
		hazards = append(hazards, engine.Hazard{
			Name:    "positional",
			Message: "the statement matches columns by position, so two swapped columns of one type would go unnoticed. List the table's columns in order under columns: in " + job.Path + ".",
		})
	}
	if job.RowChecks.Any() {
		hazards = append(hazards, engine.Hazard{Name: "unchecked", Message: "generated statements do not run the checks not_null, unique, totals and sql of " + job.Path + ". lakefill run does."})
	}
	if reasons := refusalsOf(allowed.judge(hazards, slices)); len(reasons) > 0 {
		return nil, warnings, &RefusalError{Reasons: reasons}
	}
	return script, warnings, nil
}
