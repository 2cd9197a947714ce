// Package hazard finds what stands in a job's way without a look at its table, and knows which hazards the user has allowed.
//
// A hazard is a guarantee that cannot be kept, and stops a backfill unless it is allowed by name. A warning stops nothing.
package hazard

import (
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The names of the hazards, besides the linter's rules.
const (
	EmptySlice   = "empty-slice"
	Shrink       = "shrink"
	Positional   = "positional"
	Unstaged     = "unstaged"
	NoUndo       = "no-undo"
	NonAtomic    = "non-atomic"
	Retention    = "retention"
	OpenSlice    = "open-slice"
	ChangedSince = "changed-since"
	Unchecked    = "unchecked"
	Unpaced      = "unpaced"
	RowFilter    = "row-filter"
	ColumnMask   = "column-mask"
	LostValues   = "lost-values"
	OwnWrite     = "own-write"

	MaterializedView = "materialized-view"
)

// AppendRerun is the linter's rule for an append, which a program is held to as well.
const AppendRerun = "append-rerun"

// Names lists what can be allowed.
func Names() []string {
	own := []string{
		EmptySlice, Shrink, Positional, Unstaged, NoUndo, NonAtomic, Retention, OpenSlice, ChangedSince, Unchecked, Unpaced, LostValues,
		RowFilter, ColumnMask, MaterializedView, OwnWrite,
	}
	return append(own, lint.Rules()...)
}

// Refusal words the refusal for a hazard that is not allowed.
func Refusal(name, message string) string {
	return fmt.Sprintf("%s: %s\n  To go on all the same, pass %s %s.", name, message, option.Allow, name)
}

// OfJob gives the hazards of running a job on these slices now, and the linter's warnings.
func OfJob(job *sqlgen.Job, dialect token.Dialect, pending []sqlgen.Slice) ([]engine.Hazard, []lint.Finding) {
	hazards, warnings := Lint(job, dialect)
	return append(hazards, OfTiming(job, pending, time.Now())...), warnings
}

// Lint makes a hazard of each of the linter's errors, and returns its warnings as they are.
func Lint(job *sqlgen.Job, dialect token.Dialect) ([]engine.Hazard, []lint.Finding) {
	var hazards []engine.Hazard
	warnings := []lint.Finding{}
	for _, finding := range lint.Job(job, dialect) {
		if finding.Severity != lint.Error {
			warnings = append(warnings, finding)
			continue
		}
		message := fmt.Sprintf("%s:%d:%d: %s", finding.Path, finding.Line, finding.Column, finding.Message)
		hazards = append(hazards, engine.Hazard{Name: finding.Rule, Message: message})
	}
	return hazards, warnings
}

// OfTiming finds the slices whose source rows are not all there at this moment: some have gone already, or are still to come.
func OfTiming(job *sqlgen.Job, all []sqlgen.Slice, now time.Time) []engine.Hazard {
	var tooOld, tooNew []sqlgen.Slice
	for _, slice := range all {
		if job.Retention > 0 && RetainedUntil(job, slice).Before(now) {
			tooOld = append(tooOld, slice)
		}
		if slice.End.Add(job.Late).After(now) {
			tooNew = append(tooNew, slice)
		}
	}
	return slices.Concat(
		onSlices(Retention, tooOld, "the source no longer keeps all rows this old, so good rows would be replaced by too few."),
		onSlices(OpenSlice, tooNew, "rows are still due, so the result would be incomplete and may race the scheduled job."),
	)
}

// RetainedUntil gives the time at which the source starts to lose the rows that a slice reads.
func RetainedUntil(job *sqlgen.Job, slice sqlgen.Slice) time.Time {
	return slice.Start.Add(-job.Lookback).Add(job.Retention)
}

// onSlices gives one hazard, or none if no slice is affected.
func onSlices(name string, affected []sqlgen.Slice, consequence string) []engine.Hazard {
	if len(affected) == 0 {
		return nil
	}
	return []engine.Hazard{{Name: name, Slices: affected, Message: fmt.Sprintf("%s: %s", jobmodel.Describe(affected), consequence)}}
}
