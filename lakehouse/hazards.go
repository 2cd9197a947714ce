package lakehouse

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Hazard is a guarantee that this backfill cannot keep. It goes ahead only if every one is allowed.
type Hazard struct {
	Name    string `json:"name"`
	Message string `json:"message"`
	Allowed bool   `json:"allowed"`
}

// HazardNames lists what can be allowed.
func HazardNames() []string {
	return append([]string{
		"empty-slice", "shrink", "positional", "unstaged", "no-undo", "non-atomic", "retention", "open-slice", "changed-since",
	}, lint.Rules()...)
}

// RefusalError means that a backfill was stopped before it wrote anything.
type RefusalError struct {
	Reasons []string
}

func (e *RefusalError) Error() string {
	return "refused, and nothing was written:\n" + strings.Join(e.Reasons, "\n")
}

func refusalsOf(hazards []Hazard) []string {
	reasons := []string{}
	for _, h := range hazards {
		if !h.Allowed {
			reasons = append(reasons, fmt.Sprintf("%s: %s\n  To go on all the same, pass --allow %s.", h.Name, h.Message, h.Name))
		}
	}
	return reasons
}

// lintJob makes a hazard of each lint error, and returns the warnings as they are.
func lintJob(job *sqlgen.Job, dialect token.Dialect) (hazards []engine.Hazard, warnings []lint.Finding) {
	warnings = []lint.Finding{}
	for _, f := range lint.Job(job, dialect) {
		if f.Severity == lint.Error {
			hazards = append(hazards, engine.Hazard{Name: f.Rule, Message: fmt.Sprintf("%s:%d:%d: %s", f.Path, f.Line, f.Column, f.Message)})
		} else {
			warnings = append(warnings, f)
		}
	}
	return hazards, warnings
}

// timeHazards finds the slices whose source rows are not all there at this moment.
func timeHazards(job *sqlgen.Job, all []sqlgen.Slice, now time.Time) []engine.Hazard {
	var hazards []engine.Hazard
	add := func(name, consequence string, applies func(sqlgen.Slice) bool) {
		affected := slices.DeleteFunc(slices.Clone(all), func(s sqlgen.Slice) bool { return !applies(s) })
		if len(affected) > 0 {
			hazards = append(hazards, engine.Hazard{Name: name, Slices: affected, Message: fmt.Sprintf("%s: %s", sqlgen.Step{Slices: affected}, consequence)})
		}
	}
	add("retention", "the source no longer keeps all rows this old, so good rows would be replaced by too few.",
		func(s sqlgen.Slice) bool { return job.Retention > 0 && s.Start.Before(now.Add(-job.Retention)) })
	add("open-slice", "rows are still due, so the result would be incomplete and may race the scheduled pipeline.",
		func(s sqlgen.Slice) bool { return s.End.Add(job.Late).After(now) })
	return hazards
}
