package sqlfacts

import (
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// insert is the heading of an INSERT, up to its query.
type insert struct {
	facts.Overwrite
	overwrites bool
	partition  []string
	columns    []string
}

func (r *reader) readWrite(s *statement, verb int) {
	var partition, columns []string
	dated := r.isDated(s)
	if s.at(verb).Is("MERGE") {
		name, _ := s.name(verb + 2)
		r.refilled[strings.ToLower(name)] = true
	}
	// Hive allows several inserts after one FROM, and a MERGE holds an INSERT of its own.
	for at := verb; at < len(s.tokens); at = s.skip(at) {
		if !s.tokens[at].Is("INSERT") {
			continue
		}
		w := s.insert(at)
		partition, columns = append(partition, w.partition...), w.columns
		r.refilled[strings.ToLower(w.Name)] = true
		if w.overwrites {
			w.Table, w.Dated = r.tables[strings.ToLower(w.Name)], dated
			if w.Spec == facts.StaticSpec && len(w.partition) < w.Table.Partitions {
				w.Spec = facts.DynamicSpec // the columns left out take their values from the rows
			}
			r.file.Overwrites = append(r.file.Overwrites, w.Overwrite)
		}
	}
	isAudit := func(column string) bool { return looksLikeAudit(column) && !containsFold(partition, column) }
	r.file.Clocks = append(r.file.Clocks, r.clockReads(s, isAudit, columns...)...)
}

func (s *statement) insert(at int) insert {
	w := insert{Overwrite: facts.Overwrite{Offset: s.tokens[at].Offset}, overwrites: s.at(at + 1).Is("OVERWRITE")}
	w.Whole = w.overwrites && s.at(at+2).Is("INTO") // Snowflake
	for at++; s.at(at).Is("OVERWRITE", "INTO", "TABLE"); {
		at++
	}
	if s.at(at).Is("DIRECTORY") || s.at(at).Is("LOCAL") && s.at(at+1).Is("DIRECTORY") {
		return insert{}
	}
	w.Name, at = s.name(at)
	for ; ; at = s.skip(at) {
		switch t := s.at(at); {
		case t.Is("WITH") && s.at(at+1).Is("("):
			at++
			w.Mode = overwriteMode(s.list(at))
		case t.Is("PARTITION") && s.at(at+1).Is("("):
			at++
			w.readPartitionSpec(s.list(at))
		case t.Is("DELETING"):
			w.overwrites = false // its predicate says which rows go
			return w
		case t.Is("(") && !s.at(at+1).Is("SELECT", "WITH", "("):
			w.columns = firstValues(s.list(at))
		default:
			return w
		}
	}
}

func (w *insert) readPartitionSpec(entries [][]token.Token) {
	w.Spec, w.partition = facts.StaticSpec, firstValues(entries)
	for _, entry := range entries {
		if len(entry) == 1 && entry[0].IsName() {
			w.Spec = facts.DynamicSpec
		}
	}
}

func firstValues(entries [][]token.Token) []string {
	values := make([]string, len(entries))
	for i, entry := range entries {
		if len(entry) > 0 {
			values[i] = entry[0].Value()
		}
	}
	return values
}

func overwriteMode(options [][]token.Token) string {
	for _, option := range options {
		if len(option) > 1 && strings.EqualFold(option[0].Value(), "partitionOverwriteMode") {
			return strings.ToLower(option[len(option)-1].Value())
		}
	}
	return ""
}

var (
	dateName = regexp.MustCompile(`(?i)(^|[^a-z])(d|ds|dt|ts|date|day|week|month|year|hour|time|timestamp|ymd|yyyymm(dd)?)([^a-z]|$)|date$|_at$|_on$`)
	dateText = regexp.MustCompile(`^(19|20)\d\d(-\d\d|/\d\d/|[01]\d[0-3]\d$)`)
)

// isDated reports whether the statement keeps only some dates of what it reads.
func (r *reader) isDated(s *statement) bool {
	for i, t := range s.tokens {
		if t.IsName() && r.defined[strings.ToLower(t.Value())].dated {
			return true
		}
		if s.places[i].inFilter && (isDateValue(t) || s.comparesDateColumn(i) || len(r.clocksAt(s, i)) > 0) {
			return true
		}
	}
	return false
}

func isDateValue(t token.Token) bool {
	switch t.Kind {
	case token.String, token.Number:
		return dateText.MatchString(t.Value()) || hasTemplate(t) && dateName.MatchString(t.Text)
	case token.Marker, token.Template:
		return sqlgen.IsSliceMarker(t) || dateName.MatchString(t.Text)
	}
	return false
}

func hasTemplate(t token.Token) bool {
	return t.Kind == token.Template || t.Kind == token.String && strings.Contains(t.Text, "{")
}

// comparesDateColumn spots order_date = <anything but another table's column>.
func (s *statement) comparesDateColumn(i int) bool {
	operator := i + 1
	if s.at(operator).Is(")") {
		operator++
	}
	isJoin := s.at(operator+1).IsName() && s.at(operator+2).Is(".")
	return s.at(operator).Is("=", "==", ">", ">=", "<", "<=", "BETWEEN", "IN") && !isJoin &&
		s.tokens[i].IsName() && dateName.MatchString(s.tokens[i].Value())
}
