// Package guard tells the user why one of the guards of sqlgen/replace stopped a slice, and what to do about it.
package guard

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// Refusal says why a result of this many rows must not be published, or gives "" if it may be.
func Refusal(task engine.Task, rows int64) string {
	return Explain(task.Limits().Breach(task.RowsBefore, rows), task, rows)
}

// Explain words the refusal of a guard that has stopped a result of this many rows. It gives "" for no guard.
func Explain(breached replace.CountGuard, task engine.Task, rows int64) string {
	replacing := fmt.Sprintf("refusing to replace %s rows with %s", humanize.Comma(task.RowsBefore), humanize.Comma(rows))
	allowance := fmt.Sprintf("%s %s=%s", option.Allow, breached, task.Slice)
	switch breached {
	case replace.EmptySlice:
		return fmt.Sprintf("%s (empty-slice)\n  Check the source, or pass %s if it should be empty.", replacing, allowance)
	case replace.MinRows:
		return fmt.Sprintf("%s: min_rows is %s\n  Check the source, or lower min_rows in the job.",
			replacing, humanize.Comma(task.Checks.MinRows))
	case replace.Shrink:
		return fmt.Sprintf("%s, a loss of over %.4g%% (shrink)\n  Check the source, or pass %s if those rows should go.",
			replacing, task.Checks.MaxShrink*100, allowance)
	}
	return ""
}

// StrayRow is the failure of the stray-row guard, given the row's key as text. Trying again would not help.
func StrayRow(key string, grain sqlgen.Grain) error {
	markers := ":start and :end"
	if grain == sqlgen.Value {
		markers = ":value"
	}
	remedy := "Filter the source on " + markers + ", so that every row belongs to the slice"
	return pace.Final{Err: fmt.Errorf("the query returned a stray row, outside the slice: %s\n  %s", key, remedy)}
}

// LossyCast is the failure for a query's value that its column cannot hold exactly. The cause names the column and the value.
func LossyCast(cause string) error {
	return pace.Final{Err: fmt.Errorf("%s\n  Cast, round or fill it in the query", cause)}
}
