// Package jinja evaluates the expressions that Airflow users write between {{ and }}: its variables for an interval,
// and the macros, methods and filters that move and spell them. It knows no statement, such as {% if %}.
package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Quote stands for any quote inside an expression. Unlike those, it ends no string of SQL around the template.
const Quote = "’"

// Context gives an expression its values.
type Context struct {
	// Interval gives the bounds of the run's own interval, or of one that is this many before or after it.
	Interval func(shift int) (start, end time.Time)
	// Variable looks up a name under params or var.value.
	Variable func(name string) (value string, found bool)
}

// MissingError is for a name under params or var.value that has no value.
type MissingError struct{ Name string }

func (e *MissingError) Error() string { return e.Name + " has no value" }

// Render gives the text of a template, which has its braces.
func Render(template string, context Context) (string, error) {
	inner := strings.TrimSuffix(strings.TrimPrefix(template, "{{"), "}}")
	inner = strings.TrimSuffix(strings.TrimPrefix(inner, "-"), "-")
	r := &reader{words: wordPattern.FindAllString(inner, mostWords), context: context}
	result, err := r.sum()
	if err != nil {
		return "", err
	}
	if len(r.words) > 0 {
		return "", unexpected(r.words[0])
	}
	return textOf(result)
}

// mostWords bounds the depth of an expression. A longer one is cut short, and then fails.
const mostWords = 500

var wordPattern = regexp.MustCompile(`'[^']*'|"[^"]*"|’[^’]*’|\w+|\S`)

// reader evaluates an expression as it reads it.
type reader struct {
	words   []string // those that are left
	context Context
}

func (r *reader) next() string {
	if len(r.words) == 0 {
		return ""
	}
	word := r.words[0]
	r.words = r.words[1:]
	return word
}

func (r *reader) accept(word string) bool {
	if len(r.words) == 0 || r.words[0] != word {
		return false
	}
	r.next()
	return true
}

func (r *reader) expect(word string) error {
	if r.accept(word) {
		return nil
	}
	return unexpected(r.next())
}

func unexpected(word string) error {
	if word == "" {
		return errors.New("the expression ends too soon")
	}
	return fmt.Errorf("lakefill does not know %s in a template", word)
}

// sum reads operands with +, - or ~ between them.
func (r *reader) sum() (any, error) {
	total, err := r.filtered()
	for err == nil && len(r.words) > 0 && slices.Contains([]string{"+", "-", "~"}, r.words[0]) {
		operator := r.next()
		var operand any
		operand, err = r.filtered()
		if err == nil {
			total, err = combine(total, operator, operand)
		}
	}
	return total, err
}

// filtered reads an operand, and the filters that follow it.
func (r *reader) filtered() (any, error) {
	result, err := r.operand()
	for err == nil && r.accept("|") {
		name := r.next()
		var given arguments
		if r.accept("(") {
			given, err = r.arguments()
		}
		if err == nil {
			result, err = filter(result, name, given)
		}
	}
	if name, isUnset := result.(unset); isUnset && err == nil {
		return nil, &MissingError{Name: string(name)}
	}
	return result, err
}

// operand reads a value, and the attributes, calls and subscripts that follow it.
func (r *reader) operand() (any, error) {
	result, err := r.atom()
	for err == nil {
		switch {
		case r.accept("."):
			result, err = r.member(result, r.next())
		case r.accept("["):
			result, err = r.subscript(result)
		default:
			return result, nil
		}
	}
	return nil, err
}

func (r *reader) atom() (any, error) {
	word := r.next()
	if number, err := strconv.Atoi(word); err == nil {
		return number, nil
	}
	for _, quote := range []string{"'", `"`, Quote} {
		if len(word) > len(quote) && strings.HasPrefix(word, quote) {
			return word[len(quote) : len(word)-len(quote)], nil
		}
	}
	switch word {
	case "(":
		inner, err := r.sum()
		if err != nil {
			return nil, err
		}
		return inner, r.expect(")")
	case "-":
		operand, err := r.operand()
		if err != nil {
			return nil, err
		}
		return combine(0, "-", operand)
	case "params", "var", "macros":
		return namespace(word), nil
	}
	return r.context.airflowVariable(word)
}

func (r *reader) member(owner any, name string) (any, error) {
	if !r.accept("(") {
		return r.context.attribute(owner, name)
	}
	given, err := r.arguments()
	if err != nil {
		return nil, err
	}
	return r.context.call(owner, name, given)
}

// subscript reads what follows [, which is a name or a part of a text, as in ds[:7].
func (r *reader) subscript(owner any) (any, error) {
	bounds := []any{nil}
	for !r.accept("]") {
		if r.accept(":") {
			bounds = append(bounds, nil)
			continue
		}
		bound, err := r.sum()
		if err != nil {
			return nil, err
		}
		bounds[len(bounds)-1] = bound
	}
	if name, isName := bounds[0].(string); isName && len(bounds) == 1 {
		return r.context.attribute(owner, name)
	}
	text, isText := owner.(string)
	if !isText || len(bounds) != 2 {
		return nil, unexpected("this subscript")
	}
	return substring(text, bounds[0], bounds[1])
}

// arguments are those of a call.
type arguments struct {
	listed []any
	named  map[string]any
}

// arguments reads what follows an opening parenthesis.
func (r *reader) arguments() (arguments, error) {
	given := arguments{named: map[string]any{}}
	for !r.accept(")") {
		name := ""
		if len(r.words) > 1 && r.words[1] == "=" {
			name = r.next()
			r.next()
		}
		argument, err := r.sum()
		if err != nil {
			return given, err
		}
		if name == "" {
			given.listed = append(given.listed, argument)
		} else {
			given.named[name] = argument
		}
		if !r.accept(",") {
			return given, r.expect(")")
		}
	}
	return given, nil
}

// texts gives the arguments as text, if there are this many and none has a name.
func (a arguments) texts(function string, count int) ([]string, error) {
	if len(a.listed) != count || len(a.named) > 0 {
		return nil, fmt.Errorf("%s takes %d arguments here, without names", function, count)
	}
	texts := make([]string, count)
	for i, argument := range a.listed {
		var err error
		if texts[i], err = textOf(argument); err != nil {
			return nil, err
		}
	}
	return texts, nil
}
