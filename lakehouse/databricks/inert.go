package databricks

import (
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// These start a parameter, a widget, or a line that means something in a notebook.
var (
	markupInString = regexp.MustCompile(`\{\{|\$[{\w]|\n[ \t]*--`)
	markupInName   = regexp.MustCompile(`\{\{|\$\{|\n[ \t]*--`)
)

// inert rewrites a statement so that Databricks finds no markup of its own in the user's text. Strings
// are cut in two, which Spark joins again, and comments are dropped.
func inert(statement string) (string, error) {
	var out strings.Builder
	at := 0
	for _, t := range token.Scan(statement, token.Spark) {
		text := t.Text
		switch {
		case t.Kind == token.Comment && !strings.HasPrefix(text, "/*+"):
			text = " "
		case t.Kind == token.String:
			quote := text[len(text)-1:]
			seam := quote + " " + text[:strings.Index(text, quote)+1]
			for markupInString.MatchString(text) {
				text = markupInString.ReplaceAllStringFunc(text, func(m string) string { return m[:len(m)-1] + seam + m[len(m)-1:] })
			}
		case markupInName.MatchString(text):
			return "", &sqlgen.InputError{Cause: "Databricks would take part of " + text + " for a parameter or a notebook's markup", Remedy: "Rename it."}
		}
		out.WriteString(statement[at:t.Offset] + text)
		at = t.End()
	}
	return out.String(), nil
}
