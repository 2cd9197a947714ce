package render

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// SQL writes a script's notice and its statements. It needs no Writer.
func SQL(s Script) string {
	// The parts are gathered first, so that a long script is copied only once, by Join.
	parts := []string{prefixLines("-- ", strings.Join(s.Notice, "\n"))}
	for _, step := range s.Steps {
		parts = append(parts, "\n-- "+sqltext.Inert(job.Describe(step.Slices))+"\n")
		for _, statement := range step.Statements {
			parts = append(parts, statement, ";\n")
		}
	}
	return strings.Join(parts, "")
}

// prefixLines makes a comment of a text.
func prefixLines(prefix, text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
	return out.String()
}
