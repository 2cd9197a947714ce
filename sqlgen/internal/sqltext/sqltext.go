// Package sqltext holds the few helpers on SQL text that all of sqlgen's packages need, and that no dialect changes.
package sqltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// mostFlatAlternatives is the length of the longest list that [AnyOf] does not nest.
const mostFlatAlternatives = 32

// AnyOf holds if any of these conditions does. It nests a long list as a balanced tree, since engines limit
// the depth of an expression.
func AnyOf(conditions []string) string {
	switch {
	case len(conditions) == 1:
		return conditions[0]
	case len(conditions) > mostFlatAlternatives:
		half := len(conditions) / 2
		return "(" + AnyOf(conditions[:half]) + " OR " + AnyOf(conditions[half:]) + ")"
	}
	return "(" + strings.Join(conditions, " OR ") + ")"
}

// Inert keeps a user's text on one line, and escapes what could end a comment or a statement, or open a template or a tag.
func Inert(text string) string {
	var out strings.Builder
	for _, r := range text {
		if !unicode.IsPrint(r) || strings.ContainsRune("';*$&<>[]{}`", r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// HasName reports whether a list has this name, in any letter case.
func HasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(candidate string) bool { return strings.EqualFold(candidate, name) })
}
