// Package constant works out the value of an expression of SQL that reads no column, such as make_date(2025, 3, 1).
// It knows the ways in which scripts spell a date, and fails on anything else.
package constant

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Kind is a value's type.
type Kind int

// The kinds of value.
const (
	Text Kind = iota
	Number
	Date
	Timestamp
	interval // its text is like "1 day"
)

// Value is a constant. A date or a timestamp is spelled as ISO spells it, by the clocks of the session's zone.
type Value struct {
	Kind Kind
	Text string
}

var isoTime = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?)?$`)

// Wall reads a value as a time on the clocks of a zone. It gives false for one that is no date or timestamp in ISO's spelling.
func (v Value) Wall(zone *time.Location) (time.Time, bool) {
	match := isoTime.FindStringSubmatch(v.Text)
	if match == nil {
		return time.Time{}, false
	}
	text := match[1] + " " + match[2] + match[3]
	offset := match[4]
	text += "0000-00-00 00:00:00"[min(len(text), len(time.DateTime)):]
	if offset == "" {
		wall, err := time.Parse(time.DateTime, text)
		return wall, err == nil
	}
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if instant, err := time.Parse(time.DateTime+layout, text+offset); err == nil {
			_, ahead := instant.In(zone).Zone()
			return instant.UTC().Add(time.Duration(ahead) * time.Second), true
		}
	}
	return time.Time{}, false
}

// HasClock reports whether a time is spelled with its hour.
func (v Value) HasClock() bool { return len(v.Text) > len(time.DateOnly) }

func timeValue(wall time.Time, kind Kind) Value {
	if kind == Date {
		return Value{Date, wall.Format(time.DateOnly)}
	}
	return Value{Timestamp, wall.Format(time.DateTime + ".999999")}
}

// Evaluate gives an expression's value in a session of this zone.
func Evaluate(expression string, dialect token.Dialect, zone *time.Location) (Value, error) {
	statements := token.Statements(token.Scan(expression, dialect))
	if len(statements) != 1 || len(statements[0]) > mostTokens {
		return Value{}, errors.New("it is no short expression")
	}
	r := &reader{tokens: statements[0], dialect: dialect, zone: zone}
	value, err := r.sum()
	if err == nil && len(r.tokens) > 0 {
		err = unknown(r.tokens[0].Text)
	}
	return value, err
}

// mostTokens bounds the depth of an expression.
const mostTokens = 1000

func unknown(what string) error { return fmt.Errorf("lakefill cannot work out %s", what) }

// reader evaluates an expression as it reads it.
type reader struct {
	tokens  []token.Token // those that are left
	dialect token.Dialect
	zone    *time.Location
}

func (r *reader) peek() token.Token {
	if len(r.tokens) == 0 {
		return token.Token{}
	}
	return r.tokens[0]
}

func (r *reader) next() token.Token {
	t := r.peek()
	r.tokens = r.tokens[min(1, len(r.tokens)):]
	return t
}

func (r *reader) accept(word string) bool {
	if !r.peek().Is(word) {
		return false
	}
	r.next()
	return true
}

func (r *reader) close(value Value, err error) (Value, error) {
	if err == nil && !r.accept(")") {
		err = unknown(r.peek().Text)
	}
	return value, err
}

// sum reads operands with +, - or || between them.
func (r *reader) sum() (Value, error) {
	total, err := r.operand()
	for err == nil && r.peek().Is("+", "-", "||") {
		operator := r.next().Text
		var operand Value
		operand, err = r.operand()
		if err == nil {
			total, err = r.combine(total, operator, operand)
		}
	}
	return total, err
}

func (r *reader) combine(left Value, operator string, right Value) (Value, error) {
	if operator == "||" {
		return Value{Text, left.Text + right.Text}, nil
	}
	amount, unit, _ := strings.Cut(right.Text, " ")
	count, err := strconv.Atoi(amount)
	if err != nil {
		return Value{}, unknown(left.Text + " " + operator + " " + right.Text)
	}
	if operator == "-" {
		count = -count
	}
	if number, err := strconv.Atoi(left.Text); err == nil && left.Kind == Number && right.Kind == Number {
		return Value{Number, strconv.Itoa(number + count)}, nil
	}
	if right.Kind == Number {
		unit = "day"
	}
	return r.add(left, count, unit)
}

// operand reads a value, and the casts that follow it.
func (r *reader) operand() (Value, error) {
	value, err := r.atom()
	for err == nil && r.accept("::") {
		value, err = r.cast(value, r.next())
	}
	return value, err
}

func (r *reader) atom() (Value, error) {
	t := r.next()
	switch {
	case t.Kind == token.String && !strings.Contains(t.Text, `\`):
		return Value{Text, t.Value()}, nil
	case t.Kind == token.Number:
		return numberOf(t.Text)
	case t.Is("-") && r.peek().Kind == token.Number:
		return numberOf("-" + r.next().Text)
	case t.Is("TRUE", "FALSE"):
		return Value{Text, strings.ToLower(t.Text)}, nil
	case t.Is("("):
		return r.close(r.sum())
	case t.Is("INTERVAL"):
		return r.interval()
	case t.Kind == token.Word && r.peek().Kind == token.String:
		return r.cast(Value{Text, r.next().Value()}, t)
	case t.Is("CAST") && r.accept("("):
		value, err := r.sum()
		if err != nil || !r.accept("AS") {
			return Value{}, errors.Join(err, unknown("this CAST"))
		}
		return r.close(r.cast(value, r.next()))
	case t.Kind == token.Word && r.accept("("):
		return r.call(t)
	}
	return Value{}, unknown(t.Text)
}

var decimal = regexp.MustCompile(`^-?\d+\.\d+$`)

// numberOf drops an integer's leading zeros, as the engines do.
func numberOf(text string) (Value, error) {
	if decimal.MatchString(text) {
		return Value{Number, text}, nil
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return Value{}, unknown(text)
	}
	return Value{Number, strconv.FormatInt(number, 10)}, nil
}

// interval reads what follows INTERVAL: '1 day', or an amount and its unit.
func (r *reader) interval() (Value, error) {
	amount, err := r.atom()
	if err == nil && !strings.Contains(amount.Text, " ") {
		amount.Text += " " + r.next().Text
	}
	return Value{interval, amount.Text}, err
}

func (r *reader) cast(value Value, to token.Token) (Value, error) {
	switch {
	case to.Is("STRING", "TEXT", "VARCHAR"):
		return Value{Text, value.Text}, nil
	case to.Is("INT", "INTEGER", "BIGINT", "SMALLINT", "TINYINT"):
		return numberOf(value.Text)
	case to.Is("INTERVAL"):
		return Value{interval, value.Text}, nil
	case to.Is("DATE"):
		return r.asTime(value, Date)
	case to.Is("TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "DATETIME"):
		return r.asTime(value, Timestamp)
	}
	return Value{}, unknown(to.Text)
}

func (r *reader) call(function token.Token) (Value, error) {
	var arguments []Value
	for {
		argument, err := r.sum()
		if err != nil {
			return Value{}, err
		}
		arguments = append(arguments, argument)
		if !r.accept(",") {
			return r.close(r.apply(strings.ToLower(function.Text), arguments))
		}
	}
}
