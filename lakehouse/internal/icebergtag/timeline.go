package icebergtag

import (
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// LogFrom is [engine.Timeline.Log] from the current snapshot and its ancestors, given oldest first.
// Find is asked for a snapshot that is not among them, as after an expiry, a rollback or a REPLACE TABLE.
func LogFrom(from engine.Version, ancestors []engine.Commit, find func() (engine.Commit, error)) ([]engine.Commit, error) {
	ancestors = append([]engine.Commit{{Version: engine.NoRows}}, ancestors...)
	current := ancestors[len(ancestors)-1]
	if from == engine.Now {
		return []engine.Commit{current}, nil
	}
	if at := slices.IndexFunc(ancestors, func(c engine.Commit) bool { return c.Version == from }); at >= 0 {
		return ancestors[at:], nil
	}

	first, err := find()
	if err != nil {
		return nil, err
	}
	later := slices.DeleteFunc(ancestors, func(c engine.Commit) bool { return !c.Time.After(first.Time) })
	if len(later) == 0 {
		later = []engine.Commit{current}
	}
	// The step to the first of them is more than that commit alone, so what is known of the commit does not hold for it.
	later[0].KeepsRows = false
	later[0].IsStamped = false
	return append([]engine.Commit{first}, later...), nil
}
