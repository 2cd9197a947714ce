package job

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/sqlgen/internal/jinja"
	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A script is a job file that does its own write. Its job takes the table, the partition and the scope from that write,
// and its query is one SELECT that gives the write's rows. So no engine need know of scripts, but for their settings.

// scriptJob is what a job knows of its script.
type scriptJob struct {
	*script.Script
	dialect token.Dialect // in which it was read, before that of a connection was known
	// readings are the ways in which the write may spell its slice, the likeliest first. The job follows one of them.
	readings []reading
	chosen   reading
	// ownScope is that of the write's constants, before a header or an option has narrowed it.
	ownScope Scope

	// These are set by [FitScript].
	isFitted  bool
	table     TableFacts
	unsettled error
}

// IsScript reports whether a job was read from a script.
func IsScript(j *Job) bool { return j.script != nil }

// LooksScheduled reports whether a text is a script that replaces rows and takes variables, as a scheduler's does.
// It tells the scripts of a folder from its other SQL files.
func LooksScheduled(source string) bool {
	takesValues := anyTemplate.MatchString(source) || slices.ContainsFunc(token.Scan(source, token.Spark), IsSliceMarker)
	return takesValues && kindOfScript(source) == script.Replacing
}

// likelyDialects are tried in turn on a script, since a job is parsed before its connection is chosen.
var likelyDialects = []token.Dialect{token.Spark, token.Postgres, token.BigQuery, token.Snowflake}

// kindOfScript goes by the first dialect in which every quote of the text is closed.
func kindOfScript(text string) script.Kind {
	text = anyTemplate.ReplaceAllLiteralString(text, "x")
	for _, dialect := range likelyDialects {
		tokens := token.Scan(text, dialect)
		if len(tokens) > 0 && tokens[len(tokens)-1].Kind != token.Unterminated {
			return script.KindOf(text, dialect)
		}
	}
	return script.KindOf(text, token.Spark)
}

// holdsScript is true for a file with an INSERT. It is also true for any other that neither is a query nor names a table,
// so that the error is about its statements and not about a missing header.
func (j *Job) holdsScript() bool {
	body := j.source[j.bodyStart:]
	if kindOfScript(body) != script.NoInsert {
		return !isOneQuery(body, token.DuckDB) && !isOneQuery(body, token.Spark)
	}
	statements := token.Statements(token.Scan(body, token.Spark))
	return len(j.Table) == 0 && j.bodyStart == 0 && len(statements) > 0 && !token.IsQuery(statements[0])
}

// isOneQuery also holds for a query with a write inside its WITH clause, which the engines refuse in their own words.
func isOneQuery(text string, dialect token.Dialect) bool {
	statements := token.Statements(token.Scan(text, dialect))
	return len(statements) == 1 && token.IsQuery(statements[0])
}

// takeScript completes the job from its script, if it holds one.
func (j *Job) takeScript() error {
	if !j.holdsScript() {
		return nil
	}
	// If no dialect will do, the first in which its quotes are closed has the most telling error.
	var telling *InputError
	for _, dialect := range likelyDialects {
		attempt := *j
		attempt.keyLines = maps.Clone(j.keyLines)
		err := attempt.takeScriptIn(dialect)
		mistake, isMistake := errors.AsType[*InputError](err)
		switch {
		case !isMistake:
			*j = attempt
			return err
		case telling == nil || isLexingError(telling) && !isLexingError(mistake):
			telling = mistake
		}
	}
	return telling
}

func isLexingError(err *InputError) bool { return strings.HasSuffix(err.Cause, "is never closed") }

func (j *Job) takeScriptIn(dialect token.Dialect) error {
	if IsFill(j) {
		return j.KeyError("fill", "a fill changes some columns, and a script's write replaces whole rows", "Keep only its SELECT.")
	}
	read, err := j.readScript(dialect, map[string]bool{})
	if err != nil {
		return err
	}
	j.script = &scriptJob{Script: read, dialect: dialect}
	for _, take := range []func() error{j.takeTable, j.takeZone, j.takePartition, j.takeReadings, j.checkAllFilled, j.takeScope} {
		if err := take(); err != nil {
			return err
		}
	}
	return nil
}

// jinjaStatement is looked for in strings and comments too, since Jinja obeys it there.
var jinjaStatement = regexp.MustCompile(`\{%[-+]?\s*(?:if|for|set|include|import|from|macro|call|filter|raw|block|with)\b[^\n]*?%\}`)

// readScript takes the file apart, and notes the variables that it uses.
func (j *Job) readScript(dialect token.Dialect, used map[string]bool) (*script.Script, error) {
	if place := jinjaStatement.FindStringIndex(j.source[j.bodyStart:]); place != nil && !j.literalStrings {
		written := j.source[j.bodyStart:][place[0]:place[1]]
		return nil, j.errorAt(j.bodyStart+place[0], "nothing fills "+written+": lakefill runs no statement of Jinja's",
			"Write the SQL that it would give, or run the file as it is in a command job: see docs/programs.md.")
	}
	body := anyTemplate.ReplaceAllStringFunc(j.source[j.bodyStart:], j.protectTemplateOfScript)
	firstLine, _ := token.Position(j.source, j.bodyStart)
	read, err := script.Read(script.Fragment{Text: withoutJinjaComments(body, dialect), Line: firstLine}, script.Options{
		Dialect: dialect,
		Fill:    func(s script.Fragment) (string, error) { return j.fillFixed(s.Text, s.Line, dialect, used) },
		IsBound: func(name string) bool { return j.bindings[name].pieces != nil && !j.isAutoBound(name) },
	})
	mistake, isMistake := errors.AsType[*script.Error](err)
	if !isMistake {
		return read, err
	}
	for _, template := range anyTemplate.FindAllString(mistake.Near, -1) {
		if _, err := j.inspect(template); err != nil {
			return nil, j.errorOnLine(mistake.Line, "nothing fills "+asWritten(template)+" in a name", nameRemedy(err))
		}
	}
	return nil, j.errorOnLine(mistake.Line, mistake.Cause, mistake.Remedy)
}

func nameRemedy(err error) string {
	if missing, isMissing := errors.AsType[*jinja.MissingError](err); isMissing {
		return "Pass --var " + missing.Name + "=NAME."
	}
	return unfilledRemedy(err)
}

func (j *Job) isAutoBound(name string) bool {
	return j.script != nil && slices.Contains(j.script.chosen.autoBound, name)
}

// protectTemplateOfScript is [Job.protectTemplates] for any template, so that an unknown one is refused whole.
func (j *Job) protectTemplateOfScript(template string) string {
	if j.literalStrings || !isLikelyTemplate(template) {
		return template
	}
	return quotesOfTemplate.Replace(template)
}

func isLikelyTemplate(text string) bool {
	return airflowName.MatchString(text) || templateText.FindString(text) == text
}

// withoutJinjaComments drops each {# comment #}, which no engine would take.
func withoutJinjaComments(text string, dialect token.Dialect) string {
	var out strings.Builder
	copiedTo := 0
	for t := range token.All(text, dialect) {
		if t.Kind == token.Comment && strings.HasPrefix(t.Text, "{#") {
			out.WriteString(text[copiedTo:t.Offset] + lostLines(t.Text, ""))
			copiedTo = t.End()
		}
	}
	return out.String() + text[copiedTo:]
}

func (j *Job) errorOnLine(line int, cause, remedy string) error {
	return &InputError{Path: j.Path, Line: line, Cause: cause, Remedy: remedy}
}

// takeTable takes the write's table, unless an option has put another in its place.
func (j *Job) takeTable() error {
	write := j.script.Write
	switch {
	case j.Declares("table") && !TableName(j.Table).MayMatch(write.Table):
		cause := fmt.Sprintf("the header names %s, and the script writes %s", j.TableName(), TableName(write.Table))
		return j.KeyError("table", cause, "Take the key out of the header: a script needs none.")
	case len(j.Table) == 0:
		j.Table = write.Table
		j.keyLines["table"] = write.Line
	}
	return nil
}

// takeZone cuts the slices in the zone that the script sets, since its query's dates end where they do there.
func (j *Job) takeZone() error {
	set := j.script.Zone
	if set.Line == 0 {
		return nil
	}
	zone, err := parseZone(set.Text)
	switch {
	case err != nil:
		return j.errorOnLine(set.Line, err.Error(), headerKeys["timezone"].remedy)
	case j.Declares("timezone") && zone.String() != j.Timezone.String():
		return j.errorOnLine(set.Line, fmt.Sprintf("the script sets the time zone %s, and its header %s", zone, j.Timezone),
			"Keep one of the two.")
	}
	j.Timezone = zone
	return nil
}

// checkAllFilled refuses a template that nothing fills. It names all the missing variables at once.
func (j *Job) checkAllFilled() error {
	var missing []string
	var firstLine int
	for _, part := range j.script.fragments() {
		for t := range token.All(part.Text, j.script.dialect) {
			for _, template := range j.templatesIn(t) {
				result, err := j.inspect(template)
				line := part.Line + strings.Count(part.Text[:t.Offset], "\n")
				variable, isMissing := errors.AsType[*jinja.MissingError](err)
				switch {
				case err == nil && result.usesSlice, t.Kind != token.Template && !isLikelyTemplate(template):
				case !isMissing:
					return j.errorOnLine(line, "nothing fills "+asWritten(template), unfilledRemedy(err))
				case !slices.Contains(missing, variable.Name):
					missing = append(missing, variable.Name)
					if len(missing) == 1 {
						firstLine = line
					}
				}
			}
		}
	}
	if missing == nil {
		return nil
	}
	cause := "nothing fills the " + english.PluralWord(len(missing), "variable", "") + " " + english.WordSeries(missing, "and")
	return j.errorOnLine(firstLine, cause, unfilledRemedy(&jinja.MissingError{Name: missing[0]}))
}

// fragments lists the script's SQL, but for its settings.
func (s *scriptJob) fragments() []script.Fragment {
	parts := slices.Clone(s.Setup)
	for _, view := range s.Views {
		parts = append(parts, view.Query)
	}
	for _, c := range s.constraints() {
		parts = append(parts, script.Fragment{Text: strings.Join(c.Values, ", "), Line: c.Line})
	}
	return append(parts, s.Write.Query)
}

// constraints are all that the write says of the rows that it replaces.
func (s *scriptJob) constraints() []script.Constraint {
	return slices.Concat(s.Write.Replaced, s.Write.Static)
}

// DescribeScript says, for a plan, what lakefill does in the place of a script's statements. It gives nil for any other job.
func DescribeScript(q *Query) []string {
	if q.script == nil {
		return nil
	}
	write := q.script.Write
	lines := []string{fmt.Sprintf("its %s (line %d) is replaced by a guarded write of each slice", write.Form, write.Line)}
	if bindings := q.job.describeBindings(); bindings != nil {
		lines = append(lines, "from the slice: "+strings.Join(bindings, ", "))
	}
	var applied []string
	for _, setting := range q.script.settings {
		applied = append(applied, setting.Key) // a value may be a secret
	}
	if applied != nil {
		lines = append(lines, "set for the session: "+strings.Join(applied, ", "))
	}
	var leftOut []string
	for _, statement := range q.script.leftOut {
		leftOut = append(leftOut, fmt.Sprintf("%s (line %d)", statement.Text, statement.Line))
	}
	if leftOut != nil {
		lines = append(lines, "not run: "+strings.Join(leftOut, ", "))
	}
	return lines
}
