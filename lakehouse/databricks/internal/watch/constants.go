package watch

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// replacesByConstants reports whether a commit replaced the rows of a predicate that has a scope or a value in it.
// Its digits do not tell one tenant's commit from another's, so each column's constants are compared.
// The history leaves the quotes out of a MERGE's condition, so such a commit is never recognised.
func replacesByConstants(commit sparksql.DeltaCommit, predicate string) bool {
	recorded := commit.Parameters["predicate"]
	var listed []string
	if json.Unmarshal([]byte(recorded), &listed) == nil {
		recorded = strings.Join(listed, " AND ")
	}
	return commit.Operation == "WRITE" && maps.EqualFunc(constantsIn(recorded), constantsIn(predicate), slices.Equal)
}

// constantsIn gives the constants with which a predicate compares each column, in their order and without repeats.
// That is what stays the same when Spark folds expressions, and takes out what a predicate's alternatives share.
func constantsIn(predicate string) map[string][]string {
	constants := map[string][]string{}
	column := ""
	add := func(constant string) {
		if !slices.Contains(constants[column], constant) {
			constants[column] = append(constants[column], constant)
		}
	}
	tokens := token.Scan(predicate, token.Spark)
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		isCall := i+1 < len(tokens) && tokens[i+1].Is("(")
		startsLiteral := t.Kind == token.Word && i+1 < len(tokens) && tokens[i+1].Kind == token.String
		switch {
		case t.Is("concat", "chr") && isCall:
			text, length := foldedText(tokens[i:])
			add(text)
			i += length - 1
		case startsLiteral: // a date or a timestamp
			add(offsetOfInstant.ReplaceAllString(tokens[i+1].Value(), "$1"))
			i++
		case t.Kind == token.String:
			add(textOf(t))
		case t.Kind == token.Number:
			add(signBefore(tokens, i) + numberOf(t))
		case t.Is("TRUE", "FALSE"):
			add(strings.ToLower(t.Text))
		case t.IsName() && !t.Is("AND", "OR", "IN"):
			column = strings.ToLower(t.Value())
			constants[column] = slices.Clip(constants[column]) // a column counts even if it has no constant
		}
	}
	return constants
}

var offsetOfInstant = regexp.MustCompile(`(:\d\d(?:\.\d+)?)[+-]\d\d:\d\d$`)

func signBefore(tokens []token.Token, number int) string {
	if number > 0 && strings.HasSuffix(tokens[number-1].Text, "-") {
		return "-"
	}
	return ""
}

// numberOf leaves out what only tells a number's type, as in 7L and 7.50BD.
func numberOf(t token.Token) string {
	number := strings.TrimRight(t.Text, "YSLBD")
	if strings.Contains(number, ".") {
		return strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number
}

// foldedText reads the call of concat or chr with which these tokens start, and says how many of them it takes.
func foldedText(tokens []token.Token) (text string, length int) {
	var folded strings.Builder
	depth := 0
	for i, t := range tokens {
		switch {
		case t.Kind == token.String:
			folded.WriteString(textOf(t))
		case t.Kind == token.Number:
			folded.WriteRune(rune(sparksql.IntegerOf(t.Text)))
		case t.Is("("):
			depth++
		case t.Is(")") && depth == 1:
			return folded.String(), i + 1
		case t.Is(")"):
			depth--
		}
	}
	return folded.String(), len(tokens)
}

var escapesOfText = strings.NewReplacer(`\\`, `\`, `\'`, `'`)

// textOf reads a string as Spark spells it.
func textOf(t token.Token) string { return escapesOfText.Replace(t.Text[1 : len(t.Text)-1]) }
