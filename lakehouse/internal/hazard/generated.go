package hazard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// OfScript finds what a job asks for and its generated statements cannot do.
func OfScript(job *sqlgen.Job, script *sqlgen.Script) []engine.Hazard {
	var hazards []engine.Hazard
	if script.Positional {
		hazards = append(hazards, engine.Hazard{
			Name: Positional,
			Message: "the statement matches columns by position, so two swapped columns of one type would go unnoticed. " +
				"List the table's columns in order under columns: in " + job.Path + ".",
		})
	}
	unchecked := slices.Clone(script.Unchecked)
	if job.RowChecks.Any() {
		unchecked = append(unchecked, "not_null", "unique", "totals", "sql")
	}
	if len(unchecked) > 0 {
		names := english.WordSeries(unchecked, "and")
		hazards = append(hazards, engine.Hazard{
			Name:    Unchecked,
			Message: fmt.Sprintf("generated statements do not run the checks %s of %s. lakefill run does.", names, job.Path),
		})
	}
	return hazards
}

// OfProject finds what a job asks for and an orchestrator's files cannot do.
func OfProject(job *sqlgen.Job, project *sqlgen.Project) []engine.Hazard {
	if len(project.Unchecked) == 0 {
		return nil
	}
	message := fmt.Sprintf("these checks of %s have no form as a dbt test: %s.", job.Path, strings.Join(project.Unchecked, "; "))
	return []engine.Hazard{{Name: Unchecked, Message: message}}
}

// ScriptWarnings are the script's doubts about itself, but for those that name a hazard which is allowed on the whole range.
func ScriptWarnings(job *sqlgen.Job, script *sqlgen.Script, all []sqlgen.Slice, allowed Allowances) []lint.Finding {
	var warnings []lint.Finding
	for _, doubt := range script.Doubts {
		if len(allowed.Uncovered(doubt.Name, all)) > 0 {
			warnings = append(warnings, Finding(job, engine.Warning(doubt)))
		}
	}
	return warnings
}

// PinWarnings are for filters whose harm no generated statement can see.
func PinWarnings(job *sqlgen.Job, pins []sqlgen.Pin, all []sqlgen.Slice, allowed Allowances) []lint.Finding {
	if len(allowed.Uncovered(LostValues, all)) == 0 {
		return nil
	}
	var warnings []lint.Finding
	for _, pin := range pins {
		message := fmt.Sprintf(
			"the query keeps only some values of %s, and a slice is replaced whole. If the table holds other values, their rows "+
				"may be deleted: gen cannot see the table. Name the values with %s, or pass %s %s if it holds no others.",
			pin.Column, option.Where, option.Allow, LostValues,
		)
		warnings = append(warnings, Finding(job, engine.Warning{Name: LostValues, Line: pin.Line, Message: message}))
	}
	return warnings
}

// RetentionNotice says until when generated statements may be run, since the source goes on losing rows after they are written.
func RetentionNotice(job *sqlgen.Job, all []sqlgen.Slice, allowed Allowances) []string {
	atRisk := allowed.Uncovered(Retention, all)
	if job.Retention == 0 || len(atRisk) == 0 {
		return nil
	}
	oldest := atRisk[0]
	deadline := RetainedUntil(job, oldest).UTC().Format("2006-01-02 15:04 UTC")
	return []string{fmt.Sprintf("Run this before %s, when the source starts to lose the rows for %s (retention).", deadline, oldest)}
}
