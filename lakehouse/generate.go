package lakehouse

import (
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// GenerateOptions choose the slices and the form of a generated backfill.
type GenerateOptions struct {
	From, To     string   // both included
	Dates        []string // in their place: each DATE or DATE..DATE
	Values       []string // for grain: value
	Allow        []string // hazards, each NAME or NAME=DATE[..DATE]
	Target       sqlgen.Target
	Format       sqlgen.Format // default SQL
	Strategy     string        // for a warehouse, such as table-swap
	SparkVersion string        // the oldest that will run it, such as 3.5; default 4.0
	StepsApart   bool          // each step will be submitted by itself, and not the script as one text
}

// Generate lints a job and writes its statements, with no connection. It also returns the warnings.
// A hazard that is not allowed gives a [*RefusalError].
func Generate(job *sqlgen.Job, options GenerateOptions) (*sqlgen.Script, []lint.Finding, error) {
	selection := jobmodel.Selection{From: options.From, To: options.To, Dates: options.Dates, Values: options.Values}
	all, err := jobmodel.Select(job, selection)
	if err != nil {
		return nil, nil, err
	}
	allowed, err := hazard.ParseAllowances(job, options.Allow)
	if err != nil {
		return nil, nil, err
	}
	script, err := sqlgen.Generate(job, all, sqlgen.Options{
		Target:       options.Target,
		Format:       options.Format,
		SparkVersion: options.SparkVersion,
		Strategy:     options.Strategy,
		StepsApart:   options.StepsApart,
		Allows:       allowed.Cover,
	})
	if err != nil {
		return nil, nil, err
	}
	dialect := options.Target.Dialect()
	query, err := job.Query(dialect)
	if err != nil {
		return nil, nil, err
	}

	hazards, warnings := hazard.OfJob(job, dialect, all)
	hazards = append(hazards, hazard.OfScript(job, script)...)
	warnings = append(warnings, hazard.QueryWarnings(job, query, sqlgen.Surroundings{Slices: all}, query.UnusedVars())...)
	warnings = append(warnings, hazard.PinWarnings(job, script.Pins, all, allowed)...)
	warnings = append(warnings, hazard.ScriptWarnings(job, script, all, allowed)...)

	var reasons []string
	if namesOwnTable(job, dialect) {
		reasons = refusalsOfHoles(query, all)
	}
	for _, found := range hazards {
		switch {
		case allowed.Accept(found, all):
		case found.Name == hazard.OpenSlice: // the statements may be meant for later
			message := found.Message + " Run the statements once those slices have closed."
			warnings = append(warnings, hazard.Finding(job, engine.Warning{Name: found.Name, Message: message}))
		default:
			reasons = append(reasons, hazard.Refusal(found.Name, found.Message))
		}
	}
	if len(reasons) > 0 {
		return nil, warnings, &RefusalError{Reasons: reasons}
	}
	script.Notice = append(script.Notice, hazard.RetentionNotice(job, all, allowed)...)
	return script, warnings, nil
}
