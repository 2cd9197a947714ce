package sqlfacts

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var (
	clockKeywords = []string{
		"current_date", "current_timestamp", "current_time", "current_datetime",
		"localtimestamp", "localtime", "sysdate", "systimestamp",
	}
	clockFunctions = []string{
		"now", "today", "curdate", "getdate", "getutcdate", "sysdatetime", "utc_timestamp", "ago",
		"clock_timestamp", "statement_timestamp", "transaction_timestamp", "timeofday",
		"get_current_time", "get_current_timestamp", "current_localtime", "current_localtimestamp",
	}
	relativeDays  = []string{"now", "today", "yesterday", "tomorrow"}
	dateTypes     = []string{"DATE", "DATETIME", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "to_date", "to_timestamp"}
	templateClock = regexp.MustCompile(`\{[{%].*\b((now|utcnow|today)\(|run_started_at)`)
	templateName  = regexp.MustCompile(`\$\{(?:\w+:)?([\w.]+)\}`)
	auditName     = regexp.MustCompile(`(?i)^_|^(etl|dw|dwh|audit|meta|dbt)_|(^|_)(load|ingest|insert|updat|creat|modif|process|refresh|sync|extract|import|writ|generat|comput|calculat|publish|built|rebuilt|audit)[a-z]*(_?(at|on|ts|time|timestamp|datetime|dttm|dts|date|dt|utc))*$|^run_(at|ts|time|timestamp)$`)
)

// looksLikeAudit reports whether a column's name says that it records when the row was written.
func looksLikeAudit(column string) bool { return auditName.MatchString(column) }

// clockText gives the spelling of the clock read that starts at i, or "".
func (s *statement) clockText(i int) string {
	t, before, after := s.tokens[i], s.at(i-1), s.at(i+1)
	switch t.Kind {
	case token.Word:
		switch called := after.Is("("); {
		case called && (t.Is(clockKeywords...) || t.Is(clockFunctions...)),
			called && t.Is("unix_timestamp") && s.at(i+2).Is(")"),
			called && t.Is("age") && len(s.list(i+1)) == 1:
			return t.Text + "()"
		case t.Is(clockKeywords...) && !before.Is(".", "AS", ":") && !after.Is("."):
			return t.Text
		}
	case token.String, token.Template:
		asDate := before.Is(dateTypes...) || before.Is("(") && s.at(i-2).Is(dateTypes...) ||
			after.Is("::", "AS") && s.at(i+2).Is(dateTypes...) && (after.Is("::") || before.Is("("))
		if asDate && containsFold(relativeDays, strings.TrimSpace(t.Value())) || hasTemplate(t) && templateClock.MatchString(t.Text) {
			return t.Text
		}
	}
	return ""
}

// clocksAt lists the clock reads that the token at i stands for: itself, or what a name was defined with.
func (r *reader) clocksAt(s *statement, i int) []facts.ClockRead {
	t := s.tokens[i]
	if text := s.clockText(i); text != "" {
		return []facts.ClockRead{{Offset: t.Offset, Text: text}}
	}
	switch {
	case len(r.defined) == 0:
		return nil
	case hasTemplate(t):
		var clocks []facts.ClockRead
		for _, match := range templateName.FindAllStringSubmatch(t.Text, -1) {
			clocks = append(clocks, r.defined[strings.ToLower(match[1])].clocks...)
		}
		return clocks
	case t.Kind == token.String && !s.at(i-2).Is("getvariable"), s.at(i - 1).Is("AS"):
		return nil
	}
	return r.defined[strings.ToLower(strings.TrimPrefix(t.Value(), ":"))].clocks
}

// clockReads finds the statement's clock reads and what each is used for. Columns, if given, name
// the outermost values by position.
func (r *reader) clockReads(s *statement, isAudit func(string) bool, columns ...string) []facts.ClockRead {
	var reads []facts.ClockRead
	for i, p := range s.places {
		for _, read := range r.clocksAt(s, i) {
			if p.item != nil {
				read.Column = s.column(p)
				if p.item.outermost && p.item.position < len(columns) {
					read.Column = columns[p.item.position]
				}
			}
			switch {
			case p.item == nil && p.role == structural && read.Column != "":
				// It comes from a view, which has classified it.
			case p.item == nil:
				read.Use = facts.ChoosesRows
			case isAudit(read.Column) && (p.item.outermost || !s.reusesColumn(p.item, read.Column)):
				read.Use = facts.FillsAuditColumn
			case read.Column == "" && p.item.end-p.item.start <= len("f()") && !isDateClock(read.Text):
				read.Use = facts.FillsUnnamedColumn
			default:
				read.Use = facts.FillsColumn
			}
			reads = append(reads, read)
		}
	}
	return reads
}

func isDateClock(text string) bool {
	return containsFold([]string{"current_date", "curdate", "today"}, strings.TrimSuffix(text, "()"))
}

// reusesColumn reports whether a query around a subquery does more with its audit column than pass it on.
func (s *statement) reusesColumn(defined *item, column string) bool {
	subqueryEnd := -1
	for i := range defined.start {
		if s.closers[i] >= defined.end {
			subqueryEnd = s.closers[i]
		}
	}
	if subqueryEnd < 0 {
		return false
	}
	for i, p := range s.places {
		t := s.tokens[i]
		if i >= defined.start && i < subqueryEnd || !t.IsName() || !strings.EqualFold(t.Value(), column) {
			continue
		}
		if p.inFilter {
			return true
		}
		if p.item != nil && s.column(p) != "" && !strings.EqualFold(s.column(p), column) {
			return true
		}
	}
	return false
}

// distinct keeps a chain of definitions from doubling its clock reads at each step.
func distinct(clocks []facts.ClockRead) []facts.ClockRead {
	slices.SortStableFunc(clocks, func(a, b facts.ClockRead) int { return a.Offset - b.Offset })
	return slices.CompactFunc(clocks, func(a, b facts.ClockRead) bool { return a.Offset == b.Offset })
}
