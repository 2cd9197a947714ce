// Package rules holds the linter's rules, one a file. A rule reads facts, never source text.
package rules

import "github.com/lakefill/lakefill/lint/internal/facts"

// Rule is one kind of mistake.
type Rule struct {
	ID    string
	Check func(file facts.File, report Reporter)
}

// Reporter takes a rule's findings. An error loses, doubles or mis-dates rows; a warning might.
type Reporter interface {
	Error(offset int, format string, args ...any)
	Warning(offset int, format string, args ...any)
}

// All is every rule.
var All = []Rule{sliceMismatch, staticOverwrite, unreadable, wallClock}
