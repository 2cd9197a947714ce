package replace

import "github.com/lakefill/lakefill/sqlgen/job"

// The guards in this file stop a write whose predicate would miss rows, or take the wrong ones, because
// the table or the query spells its dates in another way than the job says. gen cannot see the table to know.

const spelledOtherwise = "the table spells its dates otherwise than the job (see partition_format and grain), as in"

// newSurveyGuard stops at another spelling of a date in the range, and at a table that has only other spellings.
func (w *Writer) newSurveyGuard() guard {
	relation := w.tableToRead()
	if len(w.scope) > 0 {
		relation = "(SELECT * FROM " + relation + " WHERE " + w.inScope + ") AS lakefill_scope"
	}
	return guard{
		cause: spelledOtherwise,
		offenders: "(" + w.survey.Query(relation) + ") AS lakefill_survey\n" +
			"WHERE lakefill_clash IS NOT NULL OR (lakefill_other IS NOT NULL AND lakefill_own IS NULL)",
		example: "coalesce(lakefill_clash, lakefill_other)",
	}
}

// catchesOtherDates reports whether the predicate can hold for a value that is not the slice's.
// As text, every 2025MMDD lies between 2025-12-31 and 2026-01-01.
func (w *Writer) catchesOtherDates() bool { return w.storage.IsRange && w.Job.Grain != job.Hour }

// misspelledRowsGuard stops at the table's rows that meet a condition, and are not spelled as the job spells them.
func (w *Writer) misspelledRowsGuard(condition string) guard {
	table := w.tableToRead()
	return guard{
		cause:     spelledOtherwise,
		offenders: table + " WHERE " + w.survey.Misspelled(table) + "\n  AND (" + condition + ")",
		example:   w.survey.Text,
	}
}

// rowFault is what can be wrong with one new row.
type rowFault struct{ cause, condition string }

// rowFaults finds the new rows that a range takes for the slice's although their text is spelled otherwise.
// A date is one of them under an hourly grain, since it passes for its midnight hour.
func (w *Writer) rowFaults(where string) []rowFault {
	if !w.storage.IsRange {
		return nil
	}
	faults := []rowFault{{
		cause:     "the query returned a row outside the slice, as the job spells it (see partition_format and grain)",
		condition: w.survey.Misspelled(rowsName),
	}}
	if w.readsTable() && w.Job.Grain != job.Hour && w.survey.SeesTypes() {
		afterDate := "substr(" + w.survey.Text + ", 11, 1)"
		oldText := w.oldRows(where) + " AND " + w.survey.MaySpell(w.tableToRead())
		faults = append(faults, rowFault{
			cause:     "the query and the table spell a day differently, with and without a time",
			condition: afterDate + " <> (SELECT max(" + afterDate + ") FROM " + oldText + ")",
		})
	}
	return faults
}
