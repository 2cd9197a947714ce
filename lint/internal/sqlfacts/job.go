package sqlfacts

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// FindJob records that a file is a lakefill job, if it is one query with a header or a slice marker, or if
// the caller knows so. It gives the offset of the query.
func FindJob(file *facts.File, text string, dialect token.Dialect, isKnownJob bool) (start int) {
	if !isKnownJob && !mayBeJob(text) {
		return 0
	}
	outline, err := sqlgen.ParseOutline("", text)
	query := surveyQuery(text[outline.QueryStart:], dialect, isKnownJob)
	if query.isMisquoted {
		file.Unreadable = nil
		return FindJob(file, text, token.DuckDB, isKnownJob)
	}
	if mistake, isMistake := errors.AsType[*sqlgen.InputError](err); isMistake {
		file.Unreadable = append(file.Unreadable, facts.Unreadable{
			Offset:  startOfLine(text, mistake.Line),
			Message: mistake.Cause + ". " + mistake.Remedy,
			Fatal:   true,
		})
	}
	looksLikeJob := (outline.HasHeader || query.usesSlice) && !query.writes()
	if query.isOneQuery && (isKnownJob || looksLikeJob) {
		file.Job = &facts.Job{
			Offset:    outline.QueryStart + query.offset,
			UsesSlice: query.usesSlice || outline.IsByValue && query.usesValue,
			IsByValue: outline.IsByValue,
			HasHeader: outline.HasHeader,
			Audit:     outline.Audit,
			Key:       facts.TableKey(strings.Join(outline.Table, ".")),
			Dialect:   dialect,
		}
		for _, column := range outline.Scoped {
			file.Job.Scoped = append(file.Job.Scoped, strings.ToLower(column))
		}
	}
	return outline.QueryStart
}

func startOfLine(text string, line int) int {
	offset := 0
	for range line - 1 {
		offset += strings.IndexByte(text[offset:], '\n') + 1
	}
	return offset
}

// survey is what one pass over the text after a header shows.
type survey struct {
	isOneQuery  bool
	isMisquoted bool // Spark's rules leave a quote open, so it is in another dialect
	offset      int  // of the first token
	usesSlice   bool
	usesValue   bool          // it has :value, or a template that may stand for that
	outermost   []token.Token // the first few tokens, and all that are outside parentheses
}

var valueMarker = regexp.MustCompile(`(?i)^:value$|\{\{\s*value\b|\$\{(\w+:)?value\}`)

// surveyQuery stops as soon as the text is seen to be no single query, unless it is known to be a job's.
func surveyQuery(text string, dialect token.Dialect, isKnownJob bool) survey {
	const firstFew = 8
	var found survey
	hasEnded := false
	depth := 0
	for t := range token.All(text, dialect) {
		isFirst := !found.isOneQuery
		switch {
		case t.Kind == token.Comment:
			continue
		case t.Is(";"):
			hasEnded = !isFirst
			continue
		case isKnownJob:
		case t.Kind == token.Unterminated && dialect == token.Spark:
			return survey{isMisquoted: true}
		case hasEnded, isFirst && !t.Is("(") && !token.IsQuery([]token.Token{t}):
			return survey{}
		}
		if isFirst {
			found.isOneQuery = true
			found.offset = t.Offset
		}
		if t.Kind != token.Word && t.Kind != token.Symbol && sqlgen.IsSliceMarker(t) {
			found.usesSlice = true
		}
		if t.Kind != token.Word && valueMarker.MatchString(t.Text) {
			found.usesValue = true
		}
		if t.Text == ")" {
			depth--
		}
		if depth == 0 || len(found.outermost) < firstFew {
			found.outermost = append(found.outermost, t)
		}
		if t.Text == "(" {
			depth++
		}
	}
	return found
}

// writes reports whether the statement starts as a query does, with CTEs, and then changes a table.
func (s survey) writes() bool {
	isVerb := func(t token.Token) bool { return t.Is("INSERT", "MERGE", "UPDATE", "DELETE") }
	return slices.ContainsFunc(s.outermost, isVerb) && !token.IsQuery(s.outermost)
}

// mayBeJob looks for the first letters of a marker (:start, :end, :day), a template or a header, which most files lack.
func mayBeJob(text string) bool {
	for rest := text; rest != ""; {
		_, rest, _ = strings.Cut(rest, ":")
		if rest != "" && strings.IndexByte("sedSED", rest[0]) >= 0 {
			return true
		}
	}
	for _, sign := range [...]string{"{{", "kefill", "keFill", "KEFILL"} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	return false
}

// RunJob reads a job's query as the file's one write.
func (r *Reader) RunJob(code Code) {
	s := r.lex(code)
	defer s.release()
	if len(s.tooDeep) > 0 {
		return
	}
	s.columnOfClock = map[int]string{}
	p := span{s.past(0, ";"), len(s.lexemes)}
	p.to = s.find(p, ";")
	rows := s.query(p)
	rows.Columns = append(rows.Columns, s.clocksNotReaching(rows, p)...)
	s.noteStatement(p)
	r.file.Writes = append(r.file.Writes, &facts.Write{Offset: r.file.Job.Offset, Action: facts.Query, Name: "the table", Rows: rows})
}

// clocksNotReaching gives a column for each clock in a query whose way to the result could not be followed. In a job they all count.
func (s *script) clocksNotReaching(rows facts.Rows, query span) []facts.Column {
	reachesResult := map[int]bool{}
	for _, taint := range rows.Choosers {
		reachesResult[taint.Offset] = true
	}
	for _, column := range rows.Columns {
		for _, taint := range column.Taints {
			reachesResult[taint.Offset] = true
		}
	}
	var columns []facts.Column
	for i := query.from; i < query.to; i++ {
		if s.word(i) == "(" {
			continue // a subquery's lexemes come one by one
		}
		for _, taint := range s.taintsIn(span{i, i + 1}) {
			if !taint.Random && !reachesResult[taint.Offset] {
				columns = append(columns, facts.Column{Name: s.columnOfClock[taint.Offset], Taints: []facts.Taint{taint}})
			}
		}
	}
	return columns
}
