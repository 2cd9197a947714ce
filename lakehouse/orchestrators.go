package lakehouse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/references"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// GenerateScheduled lints a job, and has write make an orchestrator's files of it, as [sqlgen.Airflow] and [sqlgen.DBT] do.
// It also returns the lint warnings. A hazard that is not allowed gives a [*RefusalError].
func GenerateScheduled(job *sqlgen.Job, dialect token.Dialect, schedule sqlgen.Schedule, allow []string, write func(sqlgen.Schedule) (*sqlgen.Project, error)) (*sqlgen.Project, []lint.Finding, error) {
	scheduled, err := job.Slices(schedule.From, cmp.Or(schedule.To, schedule.From))
	if err != nil {
		return nil, nil, err
	}
	allowed, err := parseAllowances(job, allow)
	if err != nil {
		return nil, nil, err
	}
	query, err := job.Query(dialect)
	if err != nil {
		return nil, nil, err
	}
	schedule.ReadsTarget = namesTable(query.Bind(scheduled[0]), dialect, job.Table)
	project, err := write(schedule)
	if err != nil {
		return nil, nil, err
	}
	hazards, warnings := lintJob(job, dialect)
	if len(project.Unchecked) > 0 {
		hazards = append(hazards, engine.Hazard{Name: "unchecked", Message: "these checks of " + job.Path + " have no form as a dbt test: " + strings.Join(project.Unchecked, "; ") + "."})
	}
	if reasons := refusalsOf(allowed.judge(hazards, scheduled)); len(reasons) > 0 {
		return nil, warnings, &RefusalError{Reasons: reasons}
	}
	return project, warnings, nil
}

// namesTable reports whether the query reads the table, under its name with or without a catalog or schema.
func namesTable(query string, dialect token.Dialect, table []string) bool {
	tokens := token.Statements(token.Scan(query, dialect))[0]
	isCTE := func(name string) bool {
		for i := range len(tokens) - 2 {
			if tokens[i].IsName() && strings.EqualFold(tokens[i].Value(), name) && tokens[i+1].Is("AS") && tokens[i+2].Is("(", "MATERIALIZED") {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(references.Find(query, dialect, func(token.Token) bool { return false }), func(ref references.Reference) bool {
		name := ref.Name()
		shared := min(len(name), len(table))
		return slices.EqualFunc(name[len(name)-shared:], table[len(table)-shared:], strings.EqualFold) && (len(name) > 1 || !isCTE(name[0]))
	})
}
