package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// The stored statuses of a run whose slices are all on its shelf, and of one whose shelf was cleared before they were published.
const (
	StatusStaged    = "staged"
	StatusDiscarded = "discarded"
)

// Shelves lists those of a table or, with none, of the whole connection. They are oldest first.
// With a run's id it lists only that run's, or those of its jobs.
func (l Ledger) Shelves(ctx context.Context, table sqlgen.TableName, run string) ([]engine.Shelf, error) {
	shelver := engine.CapabilitiesOf(l.Conn).Shelver
	if shelver == nil || run != "" && !IsID(run) {
		return nil, nil
	}
	parcels, err := shelver.Parcels(ctx, table, run)
	byRun := map[string][]engine.Parcel{}
	for _, parcel := range parcels {
		if IsID(parcel.ID) && (run == "" || IsPartOf(parcel.ID, run)) {
			byRun[parcel.ID] = append(byRun[parcel.ID], parcel)
		}
	}
	var shelves []engine.Shelf
	for _, id := range slices.Sorted(maps.Keys(byRun)) {
		shelves = append(shelves, engine.NewShelf(byRun[id]))
	}
	slices.SortStableFunc(shelves, func(a, b engine.Shelf) int { return a.Parcels[0].Time.Compare(b.Parcels[0].Time) })
	return shelves, err
}

// Shelf finds one run's, as [Ledger.Past] finds its commits. It gives nil if there is none. The record is the zero value
// if the run has no journal.
func (l Ledger) Shelf(ctx context.Context, id string, table sqlgen.TableName) (*engine.Shelf, engine.RunRecord, error) {
	record, err := l.recordOf(ctx, id)
	if err != nil {
		return nil, record, err
	}
	if record.ID != "" {
		table = record.Table
	}
	shelves, err := l.Shelves(ctx, table, id)
	for i := range shelves {
		if shelves[i].ID == id {
			return &shelves[i], record, nil
		}
	}
	return nil, record, err
}

// Discard clears a shelf before all of it is published, and says so in its run's journal, if there is one.
func (l Ledger) Discard(ctx context.Context, shelf engine.Shelf) error {
	if err := engine.CapabilitiesOf(l.Conn).Shelver.Discard(ctx, shelf); err != nil {
		return err
	}
	journal, err := readJournal(ctx, l.Store, shelf.ID)
	if err != nil || journal.Phase != engine.Staging {
		return err
	}
	return appendToJournal(ctx, l.Store, shelf.ID, entry{End: StatusDiscarded})
}

// ShelfToContinue gives the shelf on which a staging goes on, or nil if it starts a new one. The backfill is as in [Situation].
// Nothing has been published, so the shelf of a job that has changed since is only passed over.
func ShelfToContinue(shelves []engine.Shelf, backfill engine.RunRef, columns []string) *engine.Shelf {
	for _, shelf := range slices.Backward(shelves) {
		isSameWork := shelf.SameSelection(backfill) && shelf.Fingerprint == backfill.Fingerprint && slices.Equal(shelf.Columns, columns)
		isWanted := shelf.ID == backfill.ID || backfill.ID == "" && shelf.PipelineRuns == 0
		if !isSameWork || !isWanted {
			continue
		}
		isFinished := backfill.ID == "" && shelf.Remaining == 0
		if isFinished || shelf.LacksParcels() {
			return nil
		}
		return &shelf
	}
	return nil
}

// RecordOfShelf gives what a shelf tells of its run. It has only the slices that are staged.
func RecordOfShelf(shelf engine.Shelf) engine.RunRecord {
	attempt := engine.Attempt{RunRef: shelf.RunRef, Origin: shelf.Origin, Table: shelf.Table}
	record := engine.RunRecord{Attempt: attempt, Started: shelf.Parcels[0].Time}
	if shelf.Remaining == 0 {
		record.Status = StatusStaged
	}
	for _, start := range slices.SortedFunc(maps.Keys(shelf.Shelved), CompareStarts) {
		record.Slices = append(record.Slices, MarkShelved(engine.SliceRecord{Name: start, Start: start}, shelf.Shelved[start]))
	}
	return record
}

// MarkShelved gives a slice's record as staged, with the figures from its shelf.
func MarkShelved(slice engine.SliceRecord, shelved engine.Shelved) engine.SliceRecord {
	slice.Status = engine.Staged
	slice.RowsBefore = shelved.RowsBefore
	slice.RowsAfter = new(shelved.RowsAfter)
	slice.RowsUnfilled = shelved.Unfilled
	slice.StagedAt = shelved.Parcel.Time
	return slice
}
