package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file makes one SELECT of a script, in which every token is on its line of the file:
//
//	WITH a_view AS (...), lakefill_script(the, table's, columns) AS (the write's query)
//	SELECT *, '${dt}' AS dt FROM lakefill_script

const (
	scriptRows = "lakefill_script"
	namedRows  = "lakefill_named"
)

// scriptQuery is what a query knows of its script.
type scriptQuery struct {
	*script.Script // in the query's dialect
	settings       []Setting
	leftOut        []script.Fragment
	doubts         []Doubt
	// plain is the query under its own names for its columns, which does not depend on the table. It is the one that is judged.
	plain *Query
	// names are those that the write's query fills, in order. They are nil if they are its own, or not known.
	names []string
}

// queryOfScript reads the script again, now that its dialect is known.
func (j *Job) queryOfScript(dialect token.Dialect) (*Query, error) {
	used := map[string]bool{}
	read, err := j.readScript(dialect, used)
	if err != nil {
		return nil, err
	}
	if err := j.checkReadsAlike(read, dialect); err != nil {
		return nil, err
	}
	s := &scriptQuery{Script: read, leftOut: slices.Clone(read.LeftOut)}
	if err := j.sortSettings(s, dialect, used); err != nil {
		return nil, err
	}
	slices.SortStableFunc(s.leftOut, func(a, b script.Fragment) int { return a.Line - b.Line })
	if err := j.checkSetup(read, dialect); err != nil {
		return nil, err
	}
	if s.names, err = j.namesOfResult(read, dialect); err != nil {
		return nil, err
	}
	if err := j.checkInsertAgrees(read, s.names, dialect); err != nil {
		return nil, err
	}

	a := assembly{job: j, script: s, dialect: dialect}
	if s.plain, err = a.query(used, a.plainText()); err != nil {
		return nil, err
	}
	a.table = j.script.table
	return a.query(used, a.namedText())
}

// checkReadsAlike refuses a write that this dialect reads otherwise than the one in which the job was parsed.
func (j *Job) checkReadsAlike(read *script.Script, dialect token.Dialect) error {
	s := j.script
	if dialect == s.dialect {
		return nil
	}
	scope, err := j.scopeOfWrite(read.Write, dialect)
	if err != nil {
		return err
	}
	_, err = j.verified(s.chosen, read.Write, dialect)
	sameShape := len(read.Write.Replaced) == len(s.Write.Replaced) && len(read.Write.Static) == len(s.Write.Static)
	if err == nil && sameShape && scope.String() == s.ownScope.String() && TableName(read.Write.Table).EqualFold(s.Write.Table) {
		return nil
	}
	return j.errorOnLine(read.Write.Line, "this engine would read the script's write otherwise than Spark",
		"Put its values in single quotes, with no backslash, and spell its date patterns as this engine does.")
}

func (j *Job) checkSetup(read *script.Script, dialect token.Dialect) error {
	for _, statement := range read.Setup {
		if dialect != token.Spark {
			return j.errorOnLine(statement.Line, "only Spark takes a script's JARs and temporary functions", "Use a spark connection.")
		}
		if slices.ContainsFunc(token.Scan(statement.Text, dialect), j.takesFromSlice) {
			return j.errorOnLine(statement.Line, "this statement takes a value from the slice, and all slices share one session",
				"Pass the value from the query instead.")
		}
	}
	return nil
}

// namesOfResult matches the write's query with the table's columns by position, as the engine would:
// a column of the PARTITION clause that has a value takes none from the query.
func (j *Job) namesOfResult(read *script.Script, dialect token.Dialect) ([]string, error) {
	write := read.Write
	var names []string
	switch {
	case write.ByName:
		return nil, nil
	case write.Columns != nil:
		names = write.Columns
		// Hive leaves the dynamic partitions out of the list, and takes them last.
		for _, column := range j.script.dynamicColumns() {
			if !sqltext.HasName(names, column) {
				names = append(slices.Clone(names), column)
			}
		}
	case j.script.table.Columns != nil:
		names = j.script.table.Columns
	case j.Columns != nil:
		names = foldedNames(j.Columns, dialect)
	case read.Declared != nil && j.script.isFitted: // the table is missing
		names = foldedNames(read.Declared, dialect)
	default:
		return nil, nil
	}
	static := columnsOfConstraints(write.Static)
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return sqltext.HasName(static, name) })

	count := len(script.OutlineOf(write.Query, dialect).Names)
	fillsFirstColumns := dialect == token.Postgres && write.Columns == nil && count < len(names)
	switch {
	case count == 0, count == len(names):
		return names, nil
	case fillsFirstColumns:
		return names[:count], nil
	}
	return nil, j.wrongCount(write, count, names)
}

func (j *Job) wrongCount(write script.Write, count int, names []string) error {
	cause := fmt.Sprintf("the query gives %d columns, and the write takes %d: %s", count, len(names), strings.Join(names, ", "))
	return j.errorOnLine(write.Line, cause,
		"A script's columns match by position. Make the query and the table agree, in number and in order.")
}

func foldedNames(names []string, dialect token.Dialect) []string {
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = dialect.FoldName(name)
	}
	return folded
}

// assembly writes the SELECT of a script.
type assembly struct {
	job     *Job
	script  *scriptQuery
	dialect token.Dialect
	table   TableFacts // empty where the text must not depend on the table
}

// query reads an assembled text as the job's query.
func (a assembly) query(used map[string]bool, text string) (*Query, error) {
	rewritten := *a.job
	rewritten.script = nil
	rewritten.source = text
	q, err := rewritten.filledQuery(a.dialect, used)
	if err != nil {
		return nil, err
	}
	q.script = a.script
	q.original = a.job
	return q, nil
}

// text lays out the views and the write's query. Before and after go around that query, and the rest follows on its last line.
func (a assembly) text(before string, rows script.Fragment, after string) string {
	var out strings.Builder
	out.WriteString(a.job.source[:a.job.bodyStart])
	line := 1 + strings.Count(out.String(), "\n")
	put := func(opening string, part script.Fragment, closing string) {
		out.WriteString(strings.Repeat("\n", max(0, part.Line-line)))
		out.WriteString(opening + part.Text + closing)
		line = max(line, part.Line) + strings.Count(part.Text, "\n")
	}
	joiner := "WITH "
	for _, view := range a.script.Views {
		put(joiner+view.Name+" AS (", view.Query, ")")
		joiner = ", "
	}
	put(joiner+before, rows, after)
	return out.String()
}

func (a assembly) plainText() string {
	return a.text(scriptRows+" AS (", a.script.Write.Query, ") SELECT *"+a.staticValues()+" FROM "+scriptRows)
}

func (a assembly) namedText() string {
	names := ""
	if a.script.names != nil {
		names = "(" + a.dialect.QuoteNames(a.script.names) + ")"
	}
	list := "*" + a.staticValues() + a.omittedColumns()
	return a.text(scriptRows+names+" AS (", a.typedRows(), ") SELECT "+list+" FROM "+scriptRows+a.where(a.scopeGuard(scriptRows)...))
}

var textType = regexp.MustCompile(`(?i)^(string|text|name|bit)|char`)

// typedRows is the write's query, with its strings read as an INSERT would read them. Spark's takes none for another type.
func (a assembly) typedRows() script.Fragment {
	var types []string
	for _, name := range a.script.names {
		kind := a.table.typeOf(name)
		if a.dialect == token.Spark || textType.MatchString(kind) {
			kind = ""
		}
		types = append(types, kind)
	}
	return script.OutlineOf(a.script.Write.Query, a.dialect).WithTypedStrings(types)
}

func (a assembly) quoted(column string) string {
	known := a.table.Columns
	if at := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, column) }); at >= 0 {
		return a.dialect.QuoteName(known[at])
	}
	return a.dialect.QuoteName(a.dialect.FoldName(column))
}

// staticValues adds the values of the PARTITION clause to a select list. As there, '03' may stand for an integer.
func (a assembly) staticValues() string {
	var list strings.Builder
	for _, c := range a.script.Write.Static {
		value := c.Values[0]
		if name := a.table.typeOf(c.Column); columnTypeOf(name) == IntegerColumn || columnTypeOf(name) == WallClockColumn {
			value = "CAST(" + value + " AS " + name + ")"
		}
		list.WriteString(", " + value + " AS " + a.quoted(c.Column))
	}
	return list.String()
}

// omittedColumns gives NULL to those that the INSERT's list leaves out, on the engine whose tables have no defaults.
// The others ask [OmitsColumns].
func (a assembly) omittedColumns() string {
	if a.dialect != token.DuckDB || a.script.Write.Columns == nil {
		return ""
	}
	given := slices.Concat(a.script.names, a.script.Write.Partition, a.job.Partition)
	var list strings.Builder
	for _, name := range a.table.Columns {
		if !sqltext.HasName(given, name) {
			list.WriteString(", NULL AS " + a.quoted(name))
		}
	}
	return list.String()
}

// OmitsColumns reports whether a job is a script whose INSERT may leave columns out. Those take their default, or NULL.
func OmitsColumns(j *Job, dialect token.Dialect) bool {
	return j.script != nil && (j.script.Write.Columns != nil || j.script.Write.ByName || dialect == token.Postgres)
}

func (a assembly) where(conditions ...string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

// scopeGuard fails on a row that the script's DELETE does not cover. The scope would drop such a row without a word.
func (a assembly) scopeGuard(rows string) []string {
	var guards []string
	for _, c := range a.script.Write.Replaced {
		if sqltext.HasName(a.job.Partition, c.Column) || len(constraintsOn(c.Column, a.script.Write.Static)) > 0 {
			continue
		}
		column := a.quoted(c.Column)
		cause := a.dialect.QuoteText("the delete and insert of the script disagree: it does not delete its rows with " + c.Column + " = ")
		failure := a.raise(cause + " || coalesce(" + a.dialect.CastToText(column) + ", 'NULL')")
		guards = append(guards, fmt.Sprintf("(SELECT count(%s) FROM %s WHERE %s IS NULL OR %[3]s NOT IN (%s)) = 0",
			failure, rows, column, strings.Join(c.Values, ", ")))
	}
	return guards
}

// raise is an expression that fails with a message.
func (a assembly) raise(message string) string {
	switch a.dialect {
	case token.Spark:
		return "CAST(raise_error(" + message + ") AS INT)"
	case token.DuckDB, token.BigQuery:
		return "CAST(error(" + message + ") AS INT)"
	}
	return "CAST(" + message + " AS INT)"
}

// fingerprint covers the plain query, and the statements that prepare its session.
func (s *scriptQuery) fingerprint() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %q %t\n", s.plain.ownFingerprint(), s.Write.Columns, s.Write.ByName)
	for _, setting := range s.settings {
		if !setting.IsTuning {
			fmt.Fprintf(hash, "%q=%q\n", setting.Key, setting.Value)
		}
	}
	for _, statement := range s.Setup {
		fmt.Fprintf(hash, "%q\n", statement.Text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// allDoubts adds those of the script's own statements to those of its plain query.
func (s *scriptQuery) allDoubts(j *Job, around Surroundings) []Doubt {
	doubts := s.plain.ownDoubts(around)
	if s.Write.HidesDeleted {
		doubts = slices.DeleteFunc(doubts, func(d Doubt) bool { return d.Name == "reads-own-slice" })
	}
	doubts = append(doubts, s.doubts...)

	chosen := j.script.chosen
	isGuess := !j.script.isFitted && len(j.script.readings) > 1 && len(chosen.autoBound) > 0
	if isGuess && chosen.hasOwnSpelling(make([]ColumnType, len(chosen.columns))) {
		message := "the table's values were not seen, so the script is taken as with " + j.bindExample() +
			". Pass that, or the spelling that the scheduler uses."
		doubts = append(doubts, Doubt{Name: "assumed-spelling", Line: s.Write.Line, Message: message})
	}
	if !j.hasGivenGrain && j.Grain.isLongerThan(Day) && airflowDay.MatchString(j.source) {
		message := fmt.Sprintf("the write is for a %[1]s, so Airflow's ds is that %[1]s's first day. "+
			"A script that is run every day, up to ds, would give too few rows. If it is run once a %[1]s, pass --grain %[1]s.", j.Grain)
		doubts = append(doubts, Doubt{Name: "assumed-grain", Line: s.Write.Line, Message: message})
	}
	return doubts
}

var airflowDay = regexp.MustCompile(`\{\{[^{}]*\b(ds|ds_nodash|execution_date|logical_date)\b`)

// MissesDeletion reports whether a query is that of a script with a DELETE, and does not itself name the table.
// If it reads the table through a view, it sees rows that the script would have deleted first.
func MissesDeletion(q *Query) bool {
	return q.script != nil && q.script.Write.Form == script.DeleteAndInsert && !q.script.Write.HidesDeleted
}
