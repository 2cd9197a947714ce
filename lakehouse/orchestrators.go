package lakehouse

import (
	"cmp"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// GenerateScheduled lints a job, and has write make an orchestrator's files of it, as [sqlgen.Airflow] and [sqlgen.DBT] do.
// It also returns the lint warnings. A hazard that is not allowed gives a [*RefusalError].
func GenerateScheduled(
	job *sqlgen.Job, dialect token.Dialect, schedule sqlgen.Schedule, allow []string, write func(sqlgen.Schedule) (*sqlgen.Project, error),
) (*sqlgen.Project, []lint.Finding, error) {
	// Of a schedule with no end, only the first slice is known.
	selection := jobmodel.Selection{From: schedule.From, To: cmp.Or(schedule.To, schedule.From)}
	if schedule.List != nil {
		selection = *schedule.List
	}
	scheduled, err := jobmodel.Select(job, selection)
	if err != nil {
		return nil, nil, err
	}
	allowed, err := hazard.ParseAllowances(job, allow)
	if err != nil {
		return nil, nil, err
	}
	query, err := job.Query(dialect)
	if err != nil {
		return nil, nil, err
	}
	schedule.ReadsTarget = namesOwnTable(job, dialect)
	project, err := write(schedule)
	if err != nil {
		return nil, nil, err
	}

	hazards, warnings := hazard.Lint(job, dialect)
	hazards = append(hazards, hazard.OfProject(job, project)...)
	// A lookback tells lakefill how far a change spreads, and an orchestrator makes no use of it.
	warnings = slices.DeleteFunc(warnings, func(warning lint.Finding) bool { return warning.Rule == "undeclared-lookback" })
	warnings = append(warnings, hazard.QueryWarnings(job, query, sqlgen.Surroundings{Slices: scheduled}, query.UnusedVars())...)
	warnings = append(warnings, hazard.PinWarnings(job, project.Pins, scheduled, allowed)...)
	reasons := refusalsOf(judge(hazards, allowed, scheduled))
	if schedule.ReadsTarget {
		reasons = append(reasons, refusalsOfHoles(query, scheduled)...)
	}
	if len(reasons) > 0 {
		return nil, warnings, &RefusalError{Reasons: reasons}
	}
	return project, warnings, nil
}
