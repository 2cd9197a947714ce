package dag

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen"
)

// Standing is where one rebuild would stand if an unfinished run of its pipeline were continued.
type Standing struct {
	Refused bool
	Resumes bool
	// Discards means that it has written slices which cannot be built on.
	Discards bool
	Kept     []sqlgen.Slice // written by an earlier attempt, and not to be done again
	Pending  []sqlgen.Slice
}

// Resumption decides whether an unfinished run of a pipeline is continued. The zero value is ready to use.
type Resumption struct {
	pending    map[*Rebuild][]sqlgen.Slice
	anyRefused bool
	anyResumes bool
	anyPending bool
	ruledOut   bool
}

// Add takes the standing of each rebuild, in the order of running.
func (r *Resumption) Add(rebuild *Rebuild, standing Standing) {
	if r.pending == nil {
		r.pending = map[*Rebuild][]sqlgen.Slice{}
	}
	r.pending[rebuild] = standing.Pending
	r.anyRefused = r.anyRefused || standing.Refused
	r.anyResumes = r.anyResumes || standing.Resumes
	r.anyPending = r.anyPending || len(standing.Pending) > 0
	if !r.anyRefused && (standing.Discards || r.keepsStaleSlice(rebuild, standing.Kept)) {
		r.ruledOut = true
	}
}

// keepsStaleSlice reports whether a slice that would be kept was built from one that is now to be redone.
func (r *Resumption) keepsStaleSlice(rebuild *Rebuild, kept []sqlgen.Slice) bool {
	for _, earlier := range rebuild.After {
		if slices.ContainsFunc(kept, func(slice sqlgen.Slice) bool { return rebuild.readsAny(slice, earlier, r.pending[earlier]) }) {
			return true
		}
	}
	return false
}

// IsRuledOut reports whether the run cannot be continued, whatever the remaining rebuilds say.
func (r *Resumption) IsRuledOut() bool { return r.ruledOut }

// Continues reports whether the run has slices that are good to keep, and some to do.
// It is true of a refused run too: a new one would hide that a job has changed since it wrote a part of its range.
func (r *Resumption) Continues() bool {
	if r.ruledOut {
		return false
	}
	return r.anyRefused || r.anyResumes && r.anyPending
}
