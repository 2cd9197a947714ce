package engine

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// The versions of a stamp, a journal's line and a lease. One that carries a selection has the second, which an older
// lakefill refuses: it would take the record for one about whole, neighbouring slices.
const (
	PlainVersion     = 1
	SelectionVersion = 2
)

// RunRef says which run a commit or a journal belongs to.
type RunRef struct {
	ID          string `json:"run"`
	Fingerprint string `json:"fingerprint"`
	Start       string `json:"start"` // of the whole range
	End         string `json:"end"`
	// Selection is the [job.Digest] of its slices and scope.
	Selection string `json:"selection,omitempty"`
}

// FormatVersion gives the version under which the run's records are stored.
func (r RunRef) FormatVersion() int {
	if r.Selection == "" {
		return PlainVersion
	}
	return SelectionVersion
}

// SameSelection reports whether two runs are for the same slices and scope.
func (r RunRef) SameSelection(other RunRef) bool {
	return r.Start == other.Start && r.End == other.End && r.Selection == other.Selection
}

// Origin is what a diff or an undo needs to know of a run. Early releases stored none of it.
type Origin struct {
	By            string   `json:"by,omitempty"`     // user@host
	Undoes        string   `json:"undoes,omitempty"` // the id of a run
	PipelineRuns  int      `json:"steps,omitempty"`  // how many runs make up the run of a pipeline that it is a part of
	Slicing       *Slicing `json:"slicing,omitempty"`
	CommitsBefore int      `json:"earlier,omitempty"` // how many commits the run made before this one
	Phase         Phase    `json:"phase,omitempty"`   // "" unless the run is staged
	// Base is a version in which the slices have the rows that were replaced. The engine sets it as it publishes.
	Base Version `json:"base,omitempty"`
}

// Scope gives the run's, which is empty if it replaced whole slices.
func (o Origin) Scope() job.Scope {
	if o.Slicing == nil {
		return nil
	}
	return o.Slicing.Where
}

// Stamp is stored in a commit, so that the table itself says what a run has done.
type Stamp struct {
	Version int `json:"version"`
	RunRef
	Origin
	Slices    []StampedSlice `json:"slices"`
	Remaining int            `json:"remaining"` // slices of the run that are still to publish
	Time      time.Time      `json:"-"`         // of the commit
	After     Version        `json:"-"`         // the one that the commit made; set by Driver.History and Archive.Commits
}

// StampedSlice is a slice that a commit replaced.
type StampedSlice struct {
	Start      string `json:"start"`
	RowsBefore int64  `json:"before"`
	RowsAfter  int64  `json:"after"`
	// Checksum is from [Checksums]. A History sets it for a table with no versions, whose stamps have no After.
	Checksum string `json:"-"`
}

// History is the stamps on the commits that lead to a table's present state.
type History struct {
	Kept      bool    // false if the table's format cannot hold stamps
	KeptApart bool    // they are kept apart from the table, which may have been restored or replaced since
	Stamps    []Stamp // oldest first
	// Hidden says why a table shows only its last commit. Kept is then false, and Stamps has that commit's stamp at most.
	Hidden error
}

// Encode gives the stamp as it is stored.
func (s Stamp) Encode() string {
	s.Version = s.FormatVersion()
	encoded, _ := json.Marshal(s) // strings and numbers cannot fail
	return string(encoded)
}

// DecodeStamp reads a stored stamp.
func DecodeStamp(text string, committed time.Time) (Stamp, error) {
	stored := packedStamp{Stamp: Stamp{Time: committed.UTC()}}
	err := json.Unmarshal([]byte(text), &stored)
	stamp := stored.Stamp
	if err == nil && stamp.Version == packedVersion {
		stamp.Slices, err = unpackSlices(stored.Packed)
	}
	if err != nil {
		return stamp, fmt.Errorf("a commit's lakefill stamp is damaged: %w", err)
	}
	if stamp.Version > packedVersion {
		return stamp, fmt.Errorf("a commit has a stamp of version %d, from a newer lakefill: upgrade to write to this table", stamp.Version)
	}
	return stamp, nil
}
