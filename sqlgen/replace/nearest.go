package replace

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file ends the message about a mistyped value with one that the rows have.
// Postgres and Redshift have no edit distance, so a pattern lists the texts that are one slip away.

// These bound the patterns, which grow with the square of a value's length.
const (
	mostHintedValues   = 20
	longestHintedValue = 40
)

// scopeHint is text to add to a message's expression, or "". It looks only at the batch's slices.
func (w *Writer) scopeHint(b batch) string {
	if w.dialect != token.Spark {
		return w.hint(w.scope, w.tableToRead()+" WHERE "+w.unscoped().Predicate(b.slices))
	}
	if !w.filtersRows() {
		return ""
	}
	// A look at the table's other values would make Delta's write conflict with their writers.
	return w.hint(w.scope, unfilteredName)
}

// valueHint is scopeHint for a slice of grain: value. Spark gets none, since only the table has the other values.
func (w *Writer) valueHint(b batch) string {
	if w.dialect == token.Spark {
		return ""
	}
	return w.hint([]choice{w.valueChoice(b.slices)}, w.wholeTable())
}

// emptyHint is for the empty-result guard. Only Postgres waits for the guard to fail before it reads the rows,
// so elsewhere only the first step has one.
func (w *Writer) emptyHint(b batch) string {
	hint := ""
	if w.Job.Grain == job.Value && (w.isFirst(b) || w.dialect == token.Postgres) {
		hint = w.valueHint(b)
	}
	if w.isFirst(b) {
		hint += w.scopeHint(b)
	}
	return hint
}

// hint names, for each column, a near value in the place of one that no row of a FROM clause has.
func (w *Writer) hint(choices []choice, from string) string {
	var hint strings.Builder
	for _, c := range choices {
		if !w.hasText(c) || len(c.values) > mostHintedValues {
			continue
		}
		var hints []string
		for _, value := range c.values {
			if len(value) <= longestHintedValue {
				hints = append(hints, w.nearestTo(value))
			}
		}
		if len(hints) > 0 {
			const format = "\n  || (SELECT coalesce(%s, '')\n  FROM (SELECT DISTINCT %s AS lakefill_text FROM %s) AS lakefill_texts)"
			fmt.Fprintf(&hint, format, strings.Join(hints, ",\n    "), w.textOf(c), from)
		}
	}
	return hint.String()
}

// nearestTo is an aggregate of lakefill_text. It is NULL if the value is among the texts, or if none is near.
func (w *Writer) nearestTo(value string) string {
	lower := strings.ToLower(value)
	first := func(condition string) string { return "min(CASE WHEN " + condition + " THEN lakefill_text END)" }
	return fmt.Sprintf("CASE WHEN %s IS NULL THEN %s\n    || coalesce(%s,\n    %s) END",
		first("lakefill_text = "+w.dialect.QuoteText(value)),
		w.dialect.QuoteText("; the nearest value to "+job.ShowValue(value)+" is "),
		first("lower(trim(lakefill_text)) = "+w.dialect.QuoteText(strings.TrimSpace(lower))),
		first(w.dialect.Matches("lower(lakefill_text)", oneSlipFrom(lower))))
}

// oneSlipFrom matches a text with one letter more, fewer or other, or with two neighbours swapped.
func oneSlipFrom(text string) string {
	letters := []rune(text)
	patterns := []string{literally(letters) + "."}
	for i := range letters {
		before := literally(letters[:i])
		patterns = append(patterns, before+"."+literally(letters[i:]), before+".?"+literally(letters[i+1:]))
		if i > 0 {
			swapped := slices.Clone(letters)
			swapped[i-1], swapped[i] = letters[i], letters[i-1]
			patterns = append(patterns, literally(swapped))
		}
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

// literally is a pattern for a text that needs no escapes: any sign matches in the place of one that is no letter or digit.
func literally(text []rune) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return '.'
	}, string(text))
}
