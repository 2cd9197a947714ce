package engine

import "time"

// Attempt is the record with which a run starts, or is resumed. It repeats the whole state, so earlier records are not needed.
type Attempt struct {
	RunRef
	Origin
	Connection string        `json:"connection"`
	Location   string        `json:"location"`
	Table      []string      `json:"table"`
	Job        string        `json:"job"`
	Command    string        `json:"command,omitempty"`      // resumes or repeats it
	Leased     bool          `json:"leased,omitempty"`       // it is live only while it holds a lease
	Handle     string        `json:"handle,omitempty"`       // as in [Description]; "" once its work has been stopped
	Unread     bool          `json:"table_unread,omitempty"` // as [Description.CannotRead]
	Slices     []SliceRecord `json:"slices"`
}

// SliceRecord is one slice's state.
type SliceRecord struct {
	Name        string    `json:"name"`
	Start       string    `json:"start"`
	End         string    `json:"end"`
	Status      Status    `json:"status"`
	RowsBefore  int64     `json:"rows_before"`
	RowsAfter   *int64    `json:"rows_after,omitempty"`
	WrittenAt   time.Time `json:"written_at,omitzero"`
	Message     string    `json:"message,omitempty"`
	Uncertain   bool      `json:"uncertain,omitempty"`
	BytesBefore *int64    `json:"bytes_before,omitempty"`
	Checksum    string    `json:"checksum,omitempty"`

	RowsUnfilled *int64    `json:"rows_unfilled,omitempty"`
	StagedAt     time.Time `json:"staged_at,omitzero"`
}

// IsUnfinished reports whether the slice is still to do. One that is on its shelf is not.
func (s SliceRecord) IsUnfinished() bool {
	return s.Status != Done && s.Status != Skipped && s.StagedAt.IsZero()
}

// IsComputed reports whether the slice's new rows are in the table or on a shelf, and were not skipped.
func (s SliceRecord) IsComputed() bool { return s.Status == Done || s.Status == Staged }

// IsWritten reports whether the run has committed the slice, even if that commit then failed its read-back.
func (s SliceRecord) IsWritten() bool { return !s.WrittenAt.IsZero() }

// After gives the slice's state once this has happened to it.
func (s SliceRecord) After(outcome Outcome) SliceRecord {
	s.Status = outcome.Status
	s.Message = outcome.Message
	s.Uncertain = outcome.Uncertain
	s.Checksum = outcome.Checksum
	s.RowsUnfilled = outcome.Unfilled
	if outcome.Status != Failed {
		s.RowsAfter = Counted(outcome.Rows)
	}
	if outcome.Shelved {
		s.StagedAt = time.Now().UTC().Truncate(time.Millisecond)
	}
	if outcome.Status == Done || outcome.Landed {
		s.WrittenAt = time.Now().UTC().Truncate(time.Millisecond)
	}
	return s
}

// Counted gives nil for a number that is Uncounted.
func Counted(number int64) *int64 {
	if number == Uncounted {
		return nil
	}
	return &number
}

// RunRecord is where a run stands: its last attempt, with all that has happened to its slices since.
type RunRecord struct {
	Attempt
	Started time.Time
	Took    time.Duration // by the last attempt, if it has ended
	Status  string        // as the last attempt ended; empty if it did not
	URL     string        // of a submitted run
	Live    bool          // a process is writing it now, or its engine is still at work
	Stalled bool          // its process is there, and has let its lease run out
	// Launches are those of all its attempts, oldest first. Only a program's run and its undo have any.
	Launches []Launch
}
