package replace

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file has what differs for a job that was read from a script: its columns match by position, and it has settings of its own.

// useScript gives the writer a query whose columns have the table's names. It does nothing for any other job.
func (w *Writer) useScript() (err error) {
	if !job.IsScript(w.Job) {
		return nil
	}
	if !w.readsTable() {
		return job.CheckStandsAlone(w.Query, "a declarative pipeline")
	}
	if listed := job.ColumnsOfWrite(w.Query); listed != nil && w.Target.Spark == nil {
		w.Job.Columns = listed
	}
	w.Query, err = job.ForStatements(w.Query, w.tableToRead())
	return err
}

// scriptNotice says what stands in for the script's own statements.
func (w *Writer) scriptNotice() []string {
	var notice []string
	for _, line := range job.DescribeScript(w.Query) {
		notice = append(notice, "Script: "+sqltext.Inert(line)+".")
	}
	return notice
}

// ScriptSettings lists a script's own settings on Spark. Compute that refuses most keys gets only those that decide rows.
func ScriptSettings(query *job.Query, takesAnyKey bool) []Setting {
	var settings []Setting
	for _, setting := range job.SettingsOf(query) {
		if takesAnyKey || !setting.IsTuning {
			settings = append(settings, Setting{Key: setting.Key, Value: setting.Value})
		}
	}
	return settings
}

// Setup lists the statements that give a session the functions of a script.
func (w *Writer) Setup() []string {
	var statements []string
	for _, statement := range job.SetupOf(w.Query) {
		statements = append(statements, statement.Text)
	}
	return statements
}

// withScriptSettings adds a script's own settings to a step outside Spark. On Postgres they end with the step's transaction.
func (w *Writer) withScriptSettings(statements []string) []string {
	if w.Target.Spark != nil {
		return statements
	}
	verb, at := "SET ", 0
	if w.dialect == token.Postgres {
		verb, at = "SET LOCAL ", slices.Index(statements, PostgresBegin)+1
	}
	var settings []string
	for _, setting := range job.SettingsOf(w.Query) {
		settings = append(settings, verb+setting.Key+" = "+setting.Value)
	}
	return slices.Insert(statements, at, settings...)
}
