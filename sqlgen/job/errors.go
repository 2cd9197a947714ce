package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// InputError is a mistake in what the user supplied. Nothing has been written when one is returned.
type InputError struct {
	Path   string // empty when the mistake is not in a file
	Line   int    // from 1; 0 when no line is at fault
	Cause  string
	Remedy string
}

func (e *InputError) Error() string {
	message := e.Cause
	switch {
	case e.Line > 0 && e.Path != "":
		message = fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause)
	case e.Path != "":
		message = e.Path + ": " + e.Cause
	}
	if e.Remedy == "" {
		return message
	}
	return message + "\n  " + e.Remedy
}

// Suggest words the remedy for an unknown name: the nearest known one, or else all of them.
func Suggest(name string, known []string) string {
	if len(known) == 0 {
		return ""
	}
	nearest := Nearest(name, known)
	if distance(name, nearest) <= max(2, len(name)/3) {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return "Use one of: " + strings.Join(known, ", ") + "."
}

// Nearest picks, of one or more known texts, the first that is most like this one.
func Nearest(text string, known []string) string {
	return slices.MinFunc(known, func(a, b string) int { return distance(text, a) - distance(text, b) })
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
