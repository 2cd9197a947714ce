package job

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/jinja"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file puts the text of templates into SQL. That text may become a part of a string, a number or a name, and never more SQL.
// Templates that are the same for all slices are filled once, before the query is read. The others are filled as it is bound.

// protectTemplates changes the quotes inside templates, so that '{{ ds.replace('-', ”) }}' is read as one string.
// Jinja would have filled it before the engine saw it.
func (j *Job) protectTemplates(text string) string {
	if j.literalStrings {
		return text
	}
	return anyTemplate.ReplaceAllStringFunc(text, func(template string) string {
		if !airflowName.MatchString(template) {
			return template
		}
		return quotesOfTemplate.Replace(template)
	})
}

var (
	quotesOfTemplate = strings.NewReplacer("'", jinja.Quote, `"`, jinja.Quote)
	// asWritten undoes that, for messages.
	asWritten = strings.NewReplacer(jinja.Quote, "'").Replace
)

// templatesIn lists a token's templates. Of all comments only a hint has any.
func (j *Job) templatesIn(t token.Token) []string {
	switch {
	case t.Kind == token.Template:
		return []string{t.Text}
	case (t.Kind == token.String || t.Kind == token.QuotedName) && !j.literalStrings, isHint(t):
		if strings.Contains(t.Text, "{") {
			return anyTemplate.FindAllString(t.Text, -1)
		}
	}
	return nil
}

func isHint(t token.Token) bool { return t.Kind == token.Comment && strings.HasPrefix(t.Text, "/*+") }

// hasSliceTemplate reports whether a token holds a template whose text comes from the slice.
func (j *Job) hasSliceTemplate(t token.Token) bool {
	for _, template := range j.templatesIn(t) {
		if result, err := j.inspect(template); err == nil && result.usesSlice {
			return true
		}
	}
	return false
}

// filler gives the text of a template, or false to leave it as it is.
type filler func(template string) (string, bool)

// fillFixed fills the templates that are the same for all slices, in a text that starts on this line of the file.
// It keeps every token on its line, and notes the variables that it meets.
func (j *Job) fillFixed(text string, line int, dialect token.Dialect, used map[string]bool) (string, error) {
	if !strings.Contains(text, "{") {
		return text, nil
	}
	fixed := func(template string) (string, bool) {
		result, err := j.inspect(template)
		for _, name := range result.names {
			used[name] = true
		}
		return result.text, err == nil && !result.usesSlice
	}
	var out strings.Builder
	copiedTo := 0
	for t := range token.All(text, dialect) {
		if len(j.templatesIn(t)) == 0 {
			continue
		}
		filled, err := fillToken(text, t, dialect, fixed)
		if err != nil {
			return "", j.errorOnLine(line+strings.Count(text[:t.Offset], "\n"), err.Error(), notSQLRemedy)
		}
		out.WriteString(text[copiedTo:t.Offset])
		out.WriteString(filled + lostLines(t.Text, filled))
		copiedTo = t.End()
	}
	return out.String() + text[copiedTo:], nil
}

const notSQLRemedy = "A value can be text in a string, a number or a name, and never more SQL. Write the rest in the file."

// lostLines gives the line breaks that a text had, and its replacement lacks.
func lostLines(text, replacement string) string {
	return strings.Repeat("\n", max(0, strings.Count(text, "\n")-strings.Count(replacement, "\n")))
}

// fillToken fills the templates of one token of a text.
func fillToken(text string, t token.Token, dialect token.Dialect, fill filler) (string, error) {
	switch t.Kind {
	case token.String:
		return fillString(t.Text, dialect, fill), nil
	case token.QuotedName:
		return fillParts(t.Text, fill, isPlainText)
	case token.Comment:
		return fillParts(t.Text, fill, hintValue.MatchString)
	}
	value, isFilled := fill(t.Text)
	switch {
	case !isFilled:
		return t.Text, nil
	case isPartOfWord(text, t) && partOfName.MatchString(value), isNumberOrName(value):
		return value, nil
	case isNegativeNumber(value), value == "":
		return " " + value, nil // two minus signs in a row would start a comment
	case quotedText.MatchString(value):
		return " " + constantOf(value[1:len(value)-1], dialect), nil
	}
	return "", fmt.Errorf("%s stands outside quotes, and its value is neither a number nor a name", asWritten(t.Text))
}

const namePattern = "(?:[\\pL\\pN_]+|`[^`\"'\\\\${}\\pC]+`|\"[^`\"'\\\\${}\\pC]+\")"

var (
	numberOrName = regexp.MustCompile(`^` + namePattern + `(?:\.` + namePattern + `)*$`)
	partOfName   = regexp.MustCompile(`^[\pL\pN_.]*$`)
	hintValue    = regexp.MustCompile(`^[\pL\pN_.]+$`)
	quotedText   = regexp.MustCompile(`^'[^']*'$`)
	// clauseWord matches the names that would change what a statement does.
	clauseWord = regexp.MustCompile(`(?i)^(select|distinct|all|from|where|and|or|not|in|is|like|between|union|except|intersect|minus|` +
		`join|left|right|full|cross|anti|semi|natural|on|using|group|having|order|by|limit|offset|case|when|then|else|as|with|table|` +
		`insert|into|overwrite|delete|update|merge|drop|create|alter|truncate|set|use|replace|partition)$`)
)

func isNumberOrName(value string) bool {
	return numberOrName.MatchString(value) && !clauseWord.MatchString(value)
}

func isNegativeNumber(value string) bool {
	return strings.HasPrefix(value, "-") && plainNumber.MatchString(value)
}

// isPartOfWord reports whether a template touches a word or another template, as in sales${suffix}.orders.
func isPartOfWord(text string, t token.Token) bool {
	before := text[max(0, t.Offset-1):t.Offset]
	after := text[t.End():min(len(text), t.End()+1)]
	return wordEnd.MatchString(before) || wordStart.MatchString(after)
}

var (
	wordEnd   = regexp.MustCompile(`[\w}]`)
	wordStart = regexp.MustCompile(`[\w${]`)
	// riskyText finds what could end a string or a quoted name, or start a template in it.
	riskyText = regexp.MustCompile("['\"`\\\\${}\\pC]")
)

func isPlainText(value string) bool { return !riskyText.MatchString(value) }

// fillParts fills the templates inside a quoted name or a hint, with values that pass a test.
func fillParts(text string, fill filler, fits func(string) bool) (filled string, err error) {
	filled = anyTemplate.ReplaceAllStringFunc(text, func(template string) string {
		value, isFilled := fill(template)
		if !isFilled {
			return template
		}
		if !fits(value) {
			err = fmt.Errorf("the value of %s cannot be a part of %s", asWritten(template), asWritten(text))
		}
		return value
	})
	return filled, err
}

// fillString fills the templates inside a string. A value that could end the string becomes a constant of its own, joined to the rest.
func fillString(text string, dialect token.Dialect, fill filler) string {
	opening, closing := delimitersOf(text, dialect)
	body := text[len(opening) : len(text)-len(closing)]

	var operands []string
	pending := "" // the text of the string that is open
	copiedTo := 0
	for _, place := range anyTemplate.FindAllStringIndex(body, -1) {
		value, isFilled := fill(body[place[0]:place[1]])
		backslashes := place[0] - len(strings.TrimRight(body[:place[0]], `\`))
		escapesQuote := backslashes%2 == 1 && !keepsBackslashes(opening, closing, dialect) && (value == "" || !isPlainText(value))
		if !isFilled || escapesQuote {
			continue
		}
		pending += body[copiedTo:place[0]]
		copiedTo = place[1]
		if isPlainText(value) {
			pending += value
			continue
		}
		if pending != "" {
			operands = append(operands, opening+pending+closing)
		}
		operands = append(operands, constantOf(value, dialect))
		pending = ""
	}
	pending += body[copiedTo:]
	if pending != "" || len(operands) == 0 {
		operands = append(operands, opening+pending+closing)
	}
	return joinTexts(operands)
}

// delimitersOf gives what opens a string, with any prefix, and what closes it.
func delimitersOf(text string, dialect token.Dialect) (opening, closing string) {
	if text[0] == '$' {
		tag := text[:strings.IndexByte(text[1:], '$')+len("$$")]
		return tag, tag
	}
	closing = text[len(text)-1:]
	if tripled := strings.Repeat(closing, 3); dialect == token.BigQuery && len(text) >= 6 && strings.HasPrefix(text, tripled) {
		return tripled, tripled
	}
	return text[:strings.Index(text, closing)+1], closing
}

// keepsBackslashes reports whether a backslash is plain text in a string of this kind.
func keepsBackslashes(opening, closing string, dialect token.Dialect) bool {
	return token.Scan(opening+`\`+closing, dialect)[0].Kind == token.String
}

// constantOf spells a text in which neither lakefill nor the engine will find a template.
func constantOf(value string, dialect token.Dialect) string {
	var operands []string
	for i, part := range strings.Split(value, "{") {
		if i > 0 {
			operands = append(operands, "chr(123)")
		}
		operands = append(operands, dialect.QuoteText(part))
	}
	return joinTexts(operands)
}

func joinTexts(operands []string) string {
	if len(operands) == 1 {
		return operands[0]
	}
	return "(" + strings.Join(operands, " || ") + ")"
}

var (
	onlyDigits = regexp.MustCompile(`^\d+$`)
	isoDate    = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
)

// fillFromSlice fills the templates of one of the query's tokens for a slice. It leaves those that nothing fills.
func (q *Query) fillFromSlice(t token.Token, s Slice) string {
	j := q.job
	if len(j.templatesIn(t)) == 0 {
		return t.Text
	}
	ofSlice := func(template string) (string, bool) {
		result, err := j.render(template, s)
		return result.text, err == nil && result.usesSlice
	}
	if t.Kind != token.Template {
		filled, err := fillToken(j.source, t, q.dialect, ofSlice)
		if err != nil {
			return t.Text // a value that no name can hold names no table either, and the engine says so
		}
		return filled
	}
	// Outside quotes, digits are a number or a part of a name. Anything else would be read as a sum, and so becomes a constant.
	value, _ := ofSlice(t.Text)
	_, isVariable := variableOf(t.Text)
	switch {
	case onlyDigits.MatchString(value), isPartOfWord(j.source, t) && hintValue.MatchString(value) && j.Grain != Value:
		return value
	case isoDate.MatchString(value) && !isVariable:
		return "DATE '" + value + "'"
	}
	return constantOf(value, q.dialect)
}
