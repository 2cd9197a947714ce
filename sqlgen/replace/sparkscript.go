package replace

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// On Spark, a step is some settings and one write. The guards are inside the write, so a client that carries on
// after an error, or never fetches a SELECT, cannot get past them.

// SparkForm is how a target on Spark writes a batch.
type SparkForm struct {
	// Providers are the table formats that the target is for, as Spark names them.
	Providers []string
	// DataFrame gives the same write in PySpark.
	DataFrame func(*Writer) DataFrameWrite
	// HasDeclarativePipelines means that the target can run a job as one.
	HasDeclarativePipelines bool

	// statement writes the rows of a query in the place of those that meet a predicate.
	statement func(w *Writer, predicate, rows string) string
	// settings gives those that the write needs, beside the time zone. It is nil if there are none.
	settings func(*Writer) []Setting
	// guards gives those that only this target needs, in the same form for any predicate. It is nil if there are none.
	guards func(w *Writer, predicate string) []guard
	// choiceGuards gives those that it needs for each column by whose values rows are picked. It is nil if there are none.
	choiceGuards func(w *Writer, c choice, predicate string) []guard
	// wantsMerge reports whether a REPLACE WHERE may not do for the selection. It is nil if the target has neither statement.
	wantsMerge func(*Writer) bool
	// refuse says why the selection cannot be written. It is nil if any can.
	refuse func(*Writer) error
	// dropsWholeFiles means that a predicate must hold for all the rows of a file, or for none.
	dropsWholeFiles bool
}

// DataFrameWrite is PySpark code that writes the DataFrame rows to TABLE, in the place of those that meet step["where"].
type DataFrameWrite struct {
	Code string
	// UsesExpr means that the code needs the function expr.
	UsesExpr bool
	// FillsColumns means that the table gives a value to a default, generated or identity column that the rows lack.
	FillsColumns bool
}

// BatchText is all that differs between the writes of two batches. A notebook puts placeholders in it,
// to have one write for all batches.
type BatchText struct {
	Name        string // from [Writer.Label]
	Predicate   string
	Query       string // bound to the batch
	SliceGuards string // from [Writer.SliceGuards]
}

// onSpark gives the only strategy of a target on Spark.
func onSpark(notice func(*Writer) []string) []strategy {
	return []strategy{{notice: notice, write: sparkStep}}
}

// choosesMerge reports whether the write is to be a MERGE, which needs SQL and the table's columns.
func (w *Writer) choosesMerge() bool {
	form := w.Target.Spark
	if form == nil || form.wantsMerge == nil {
		return false
	}
	return form.wantsMerge(w) && len(w.Job.Columns) > 0 && w.route == ByStatement
}

// replaceOrMerge is the statement of the table formats that can replace by a predicate.
func replaceOrMerge(w *Writer, predicate, rows string) string {
	if !w.isMerge {
		return Where{Table: w.table, Predicate: predicate}.Statement(rows)
	}
	merge := Merge{Table: w.table, Predicate: predicate, HashesText: true}
	for _, name := range w.Job.Columns {
		merge.Columns = append(merge.Columns, MergedColumn{Name: name, Hashed: true})
	}
	return merge.Statement(rows)
}

func sparkStep(w *Writer, batches []batch) []string {
	b := batches[0]
	text := BatchText{Name: b.name, Predicate: b.where, Query: w.Query.Bind(b.slices...)}
	text.SliceGuards = w.SliceGuards(b.slices, b.name, b.where)
	return slices.Concat(w.sparkOpening, []string{w.SparkWrite(text)})
}

// openingOnSpark gives the statements that come before each write.
func (w *Writer) openingOnSpark() []string {
	opening := []string{SetTimeZone(w.Job.Timezone.String())}
	if w.readsTable() && w.survey != nil {
		opening = append(opening, w.SurveyStatement())
	}
	opening = append(opening, w.Setup()...)
	for _, setting := range w.Settings() {
		opening = append(opening, setting.Statement())
	}
	return opening
}

// Settings lists those that the write needs on Spark, beside the time zone. A script's own come first, so that these win.
func (w *Writer) Settings() []Setting {
	settings := ScriptSettings(w.Query, !w.Target.Spark.HasDeclarativePipelines)
	if w.Target.Spark.settings == nil {
		return settings
	}
	return append(settings, w.Target.Spark.settings(w)...)
}

// SurveyStatement fails if the table spells its dates otherwise than the job. It is the one guard that runs before
// the write. Inside it, Delta would count the rows of other dates as read, and the write would conflict with any other.
// It is "" if the slices are no dates.
func (w *Writer) SurveyStatement() string {
	if w.survey == nil {
		return ""
	}
	g := w.surveyGuards[0]
	// Some clients cannot fetch a column that has no type.
	failure := token.Spark.CastToText(Raise("'lakefill: "+g.cause+" '", g.example))
	return "SELECT " + failure + " AS lakefill_guard\nFROM " + g.offenders
}

// SparkWrite is the statement that replaces a batch.
func (w *Writer) SparkWrite(text BatchText) string {
	if w.IsFill() {
		return w.mergeValues(text)
	}
	return w.Target.Spark.statement(w, text.Predicate, w.GuardedRows(text))
}

// GuardedRows is a query that gives a batch's new rows, or else fails.
func (w *Writer) GuardedRows(text BatchText) string {
	with := w.withRows(text.Query)
	tableGuards := w.branches(text.Name, w.tableGuards(text.Predicate))
	if len(w.Job.Columns) == 0 {
		// A struct lets the guard wrap columns whose names are unknown, and keeps their order.
		checked := "SELECT " + w.unlessStray("struct(*)", text) + " AS checked\nFROM " + rowsName
		return with + "SELECT checked.* FROM (\n" + checked + text.SliceGuards + tableGuards + "\n)"
	}
	columns := make([]string, len(w.Job.Columns))
	for i, name := range w.Job.Columns {
		columns[i] = token.Spark.QuoteName(name)
		if strings.EqualFold(name, w.Job.Partition[0]) {
			columns[i] = w.unlessStray(columns[i], text) + " AS " + columns[i]
		}
	}
	return with + "SELECT " + strings.Join(columns, ", ") + "\nFROM " + rowsName + text.SliceGuards + tableGuards
}

// withRows starts a statement in which the query's rows have their name.
func (w *Writer) withRows(query string) string {
	if !w.filtersRows() {
		return "WITH " + rowsName + " AS (\n" + query + "\n)\n"
	}
	inScope := "SELECT * FROM " + unfilteredName + " WHERE " + w.inScope
	return "WITH " + unfilteredName + " AS (\n" + query + "\n), " + rowsName + " AS (" + inScope + ")\n"
}

// unlessStray is an expression that gives a value for a row of the batch, and fails for any other.
func (w *Writer) unlessStray(value string, text BatchText) string {
	strays := StrayGuard{Belongs: text.Predicate, OnLines: true}
	for _, fault := range w.rowFaults(text.Predicate) {
		failure := Raise(messageText(text.Name, fault.cause+": "), w.survey.Text)
		strays.Impostors = append(strays.Impostors, Impostor{Condition: fault.condition, Failure: failure})
	}
	return strays.Choose(value, Raise(messageText(text.Name, "the query returned a row outside the slice")))
}

// SliceGuards gives the guards whose form may differ between batches, as more branches of the query.
// The name and the predicate are those of the slices, or placeholders for them.
func (w *Writer) SliceGuards(neighbours []job.Slice, name, predicate string) string {
	b := batch{slices: neighbours, name: name, where: predicate}
	lookalikes := w.branches(name, w.lookalikeGuards(b))
	if w.IsFill() {
		return lookalikes + w.branches(name, w.fillGuards(b))
	}
	return lookalikes + w.emptyBranch(b) + w.branches(name, w.sliceGuards(b))
}

func (w *Writer) emptyBranch(b batch) string {
	g, applies := w.emptyGuardOf(b)
	if !applies {
		return ""
	}
	cause := w.noRows()
	if len(b.slices) > 1 {
		cause += " for at least one slice"
	}
	failure := Raise(messageText(b.name, cause+" (empty-slice)") + w.emptyHint(b))
	return GuardBranch(len(w.Job.Columns), failure, "WHERE "+g.condition())
}

// branches makes a branch of the query of each guard.
func (w *Writer) branches(batchName string, guards []guard) string {
	branches := make([]string, len(guards))
	for i, g := range guards {
		failure := Raise(messageText(batchName, g.cause+" "), g.example)
		branches[i] = GuardBranch(len(w.Job.Columns), failure, "FROM "+g.offenders)
	}
	return strings.Join(branches, "")
}

// messageText is a string constant that opens a guard's message.
func messageText(batchName, cause string) string {
	return "'lakefill: " + batchName + ": " + cause + "'"
}
