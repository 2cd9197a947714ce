package script

import (
	"strings"
)

// Constraint compares a column with expressions that read no column.
type Constraint struct {
	Column string
	// Unit is that to which the column's time is cut before it is compared, as "day" is for date(ts). It is "" for a bare column.
	Unit     string
	Operator string   // =, <, <=, > or >=
	Values   []string // expressions; several only for =, which then holds for any of them
	Written  string
	Line     int
}

// conjuncts cuts a condition at each AND, but for that of a BETWEEN. One with an OR stays whole.
func conjuncts(s *statement, condition span) []span {
	isWrapped := s.token(condition.from).Is("(") && s.past(condition.from) == condition.to
	switch {
	case isWrapped:
		return conjuncts(s, span{condition.from + 1, condition.to - 1})
	case s.find(condition, "OR", "CASE") < condition.to:
		return []span{condition}
	}
	and := s.find(condition, "AND")
	if s.find(condition, "BETWEEN") < and {
		and = s.find(span{min(and+1, condition.to), condition.to}, "AND")
	}
	if and == condition.to {
		return []span{condition}
	}
	return append(conjuncts(s, span{condition.from, and}), conjuncts(s, span{and + 1, condition.to})...)
}

func isAlwaysTrue(s *statement, part span) bool {
	text := strings.ReplaceAll(s.oneLine(part), " ", "")
	return text == "1=1" || strings.EqualFold(text, "true")
}

var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// constraintsOf reads one comparison. It gives nil for any other condition.
func constraintsOf(s *statement, part span) []Constraint {
	at := s.find(part, "=", "==", "<", "<=", ">", ">=", "IN", "BETWEEN")
	if at == part.to || s.find(part, "OR", "NOT") < part.to {
		return nil
	}
	operator := strings.Replace(strings.ToUpper(s.tokens[at].Text), "==", "=", 1)
	subject, object := span{part.from, at}, span{at + 1, part.to}
	column, unit, isColumn := columnOf(s, subject)
	if !isColumn && mirrored[operator] != "" {
		operator = mirrored[operator]
		subject, object = object, subject
		column, unit, isColumn = columnOf(s, subject)
	}
	if !isColumn || object.from >= object.to {
		return nil
	}

	constraint := func(operator string, values ...span) Constraint {
		c := Constraint{Column: column, Unit: unit, Operator: operator, Written: s.oneLine(part), Line: s.lineOf(part.from)}
		for _, value := range values {
			c.Values = append(c.Values, s.oneLine(value))
		}
		return c
	}
	switch operator {
	case "BETWEEN":
		and := s.find(object, "AND")
		return []Constraint{constraint(">=", span{object.from, and}), constraint("<=", span{and + 1, object.to})}
	case "IN":
		if s.past(object.from) != object.to || object.to-object.from < 3 {
			return nil
		}
		return []Constraint{constraint("=", s.items(span{object.from + 1, object.to - 1})...)}
	}
	return []Constraint{constraint(operator, object)}
}

// columnOf reads a column, which may be cast to a date or cut to a unit of time.
func columnOf(s *statement, part span) (column, unit string, found bool) {
	first, last := s.token(part.from), s.token(part.to-1)
	isCall := s.token(part.from+1).Is("(") && s.past(part.from+1) == part.to
	inner := span{part.from + 2, part.to - 1}
	switch {
	case last.Is("DATE") && s.token(part.to-2).Is("::"):
		part.to -= 2
		unit = "day"
	case isCall && first.Is("DATE", "TO_DATE"):
		part, unit = inner, "day"
	case isCall && first.Is("CAST") && s.token(inner.to-2).Is("AS") && s.token(inner.to-1).Is("DATE"):
		part, unit = span{inner.from, inner.to - 2}, "day"
	case isCall && first.Is("DATE_TRUNC") && s.token(inner.from+1).Is(","):
		part, unit = span{inner.from + 2, inner.to}, strings.ToLower(s.token(inner.from).Value())
	}
	for i := part.from; i < part.to; i += 2 {
		isLast := i == part.to-1
		if !isName(s.tokens[i]) || strings.Contains(s.tokens[i].Text, "{") || !isLast && !s.tokens[i+1].Is(".") {
			return "", "", false
		}
		if isLast {
			return s.tokens[i].Value(), unit, true
		}
	}
	return "", "", false
}
