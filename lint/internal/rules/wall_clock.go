package rules

import (
	"cmp"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

var wallClock = Rule{ID: "wall-clock", Check: func(file facts.File, report Reporter) {
	remedy, auditRemedy := "Pass the run's date in as a parameter.", "If it only records the load, name it like loaded_at."
	if file.Job != nil {
		remedy, auditRemedy = "Use :start, :end or :day.", "If it only records the load, list it under audit in the header."
	}
	for _, clock := range file.Clocks {
		switch clock.Use {
		case facts.ChoosesRows:
			report.Error(clock.Offset, "%s decides which rows are written, so a past date is built as if it were today. %s", clock.Text, remedy)
		case facts.FillsColumn:
			report.Error(clock.Offset, "%s goes into %s, so a past date gets today's values. %s %s", clock.Text, cmp.Or(clock.Column, "a column"), remedy, auditRemedy)
		case facts.FillsUnnamedColumn:
			report.Warning(clock.Offset, "%s goes into a column that this file does not name, and differs on every rerun. %s", clock.Text, auditRemedy)
		case facts.FillsAuditColumn:
		}
	}
}}
