package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// shelver records a parcel for each task of a staging that has checked its rows. Several watchers may be at it at once.
// A parcel's number can be stored only once, and whoever stores it has read all before it, so no task gets two.
type shelver struct {
	*results
	store store.Store

	next int // the number after that of the last parcel that has been read
	// faults says, by a task's key, why its rows have no parcel. They are tried again when the run has ended.
	faults map[string]error
	// onlyReads is set for a watcher that stores nothing. It knows only the parcels that others have recorded.
	onlyReads bool
	// hasRows is set once the attempt's table is known to hold rows that have passed their checks.
	hasRows bool
}

func newShelver(r *results, state store.Store) *shelver {
	return &shelver{results: r, store: state, next: r.attempt.CommitsBefore, faults: map[string]error{}}
}

// recordChecked takes steps whose rows are on the shelf, and have passed their checks.
func (s *shelver) recordChecked(ctx context.Context, task store.Task, steps [][]string, runHasEnded bool) {
	names := slices.Concat(steps...)
	isPutOff := s.faults[task.Key] != nil && !runHasEnded
	if len(s.pending(names)) == 0 || isPutOff {
		return
	}
	s.hasRows = true
	err := s.addParcel(ctx, task.Key, steps)
	if err == nil || ctx.Err() != nil {
		return
	}
	s.faults[task.Key] = err
	if !runHasEnded {
		return
	}
	for _, record := range s.pending(names) {
		record.Status = engine.Failed
		record.Message = "the rows were computed, and could not be recorded as staged: " + err.Error()
	}
}

var errOnlyReads = errors.New("that takes a connection with a warehouse_id")

// addParcel stores the parcel of a task's steps, unless another watcher has.
func (s *shelver) addParcel(ctx context.Context, task string, steps [][]string) error {
	isRecorded := func() bool { return len(s.pending(slices.Concat(steps...))) == 0 }
	if err := s.readNewParcels(ctx); err != nil || isRecorded() {
		return err
	}
	if s.onlyReads {
		return errOnlyReads
	}
	parcel, err := s.seal(ctx, s.attempt.Shelving.Place.Of(task), steps)
	if err != nil {
		return err
	}

	const patience = 2 * time.Minute
	for began := time.Now(); !isRecorded(); {
		parcel.CommitsBefore = s.next
		parcel.Remaining = countUnfinished(s.attempt.Slices) - len(parcel.Slices)
		err := s.store.AddParcel(ctx, parcel)
		switch {
		case err == nil, api.IsDenied(err): // one who may only read the state folder leaves the record to others
			s.learn(parcel, err == nil)
			return nil
		case !errors.Is(err, api.ErrExists) || time.Since(began) > patience:
			return err
		}
		if err := s.readWinner(ctx, began); err != nil {
			return err
		}
	}
	return nil
}

// readWinner reads the parcel that has taken the next number. It waits a little if that is still being written.
func (s *shelver) readWinner(ctx context.Context, began time.Time) error {
	winner, err := s.store.Parcel(ctx, s.attempt.ID, s.next)
	if err != nil {
		return err
	}
	if winner == nil {
		return api.Pause(ctx, began)
	}
	s.learn(*winner, true)
	return nil
}

func (s *shelver) readNewParcels(ctx context.Context) error {
	numbers, err := s.store.ParcelNumbers(ctx, s.attempt.ID)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		if number < s.next {
			continue
		}
		parcel, err := s.store.Parcel(ctx, s.attempt.ID, number)
		if err != nil {
			return err
		}
		if parcel != nil {
			s.learn(*parcel, true)
		}
	}
	return nil
}

// learn marks a parcel's slices as staged. That of an earlier attempt only counts, since this one may be staging its slices again.
func (s *shelver) learn(parcel engine.Parcel, isStored bool) {
	if isStored {
		s.next = max(s.next, parcel.CommitsBefore+1)
	}
	place, err := script.PlaceOf(parcel)
	if err != nil || !place.Table.Equal(s.attempt.Shelving.Place.Table) {
		return
	}
	s.hasRows = true
	shelved := engine.NewShelf([]engine.Parcel{parcel}).Shelved
	for i := range s.attempt.Slices {
		record := &s.attempt.Slices[i]
		if slice, isInParcel := shelved[record.Start]; isInParcel {
			record.Status = engine.Staged
			record.Message = ""
			record.RowsAfter = &slice.RowsAfter
			record.StagedAt = parcel.Time
		}
	}
}

// seal reads the steps' rows on the shelf, and gives their parcel, but for its number and what remains.
func (s *shelver) seal(ctx context.Context, place script.Place, steps [][]string) (engine.Parcel, error) {
	stamp := engine.Stamp{RunRef: s.attempt.RunRef, Origin: s.attempt.Origin}
	var seals []string
	var unfilled []*int64
	for _, step := range steps {
		records := s.pending(step)
		batch, err := s.table.slicesOf(ctx, records)
		if err != nil {
			return engine.Parcel{}, err
		}
		profiles, err := s.profilesOf(ctx, place, batch)
		if err != nil {
			return engine.Parcel{}, err
		}
		for i, record := range records {
			stamp.Slices = append(stamp.Slices, engine.StampedSlice{
				Start:      record.Start,
				RowsBefore: record.RowsBefore,
				RowsAfter:  profiles[i].Rows,
			})
			seals = append(seals, engine.SealOfProfile(profiles[i]))
			unfilled = append(unfilled, record.RowsUnfilled)
		}
	}
	if err := s.checkUntouched(ctx, place); err != nil {
		return engine.Parcel{}, err
	}

	shelving := s.attempt.Shelving
	work := engine.Work{Old: s.attempt.Base, Shelving: &engine.Shelving{Terms: shelving.Terms, Marks: shelving.Marks}}
	parcel := work.ParcelOf(stamp, seals, unfilled)
	parcel.Place = place.Encode()
	return parcel, nil
}

func (s *shelver) profilesOf(ctx context.Context, place script.Place, batch []sqlgen.Slice) ([]rowcheck.Profile, error) {
	profiler := rowcheck.Profiler{Runner: s.table.rows, Key: s.table.rows.Key(), Columns: s.attempt.Shelving.Columns}
	return profiler.Slices(ctx, place.Rows(s.table.reader.Slicer().Predicate(batch...)), batch)
}

// operationsOfOthers change rows, and no task does them on a shelf.
var operationsOfOthers = []string{"DELETE", "UPDATE", "MERGE", "TRUNCATE", "RESTORE", "CREATE OR REPLACE TABLE AS SELECT"}

// checkUntouched is for a watcher that did not see the task end. The rows may have waited for days, with no seal to guard them.
func (s *shelver) checkUntouched(ctx context.Context, place script.Place) error {
	if time.Since(s.lastLook) < justNow {
		return nil
	}
	history, err := sparksql.TableNamed(place.Table).DeltaHistory(ctx, s.table.warehouse, sparksql.WholeHistory)
	for _, commit := range history {
		if slices.Contains(operationsOfOthers, commit.Operation) {
			return fmt.Errorf("somebody has changed %s since, by %s", place.Table, commit.Operation)
		}
	}
	return err
}

// recordStop is for a task that something other than its own guards has stopped. It wrote to nothing but the shelf.
func (s *shelver) recordStop(task store.Task, result remote.Result, failure error) {
	if result == remote.Cancelled {
		return
	}
	for _, record := range s.pendingIn(task) {
		record.Status = engine.Failed
		record.Message = failure.Error() + string(setbackIn(failure))
	}
}

// dropUnusedShelf drops the table of an attempt that has ended with nothing staged.
func (s *shelver) dropUnusedShelf(ctx context.Context) {
	if s.readNewParcels(ctx) == nil && !s.hasRows {
		_, _ = s.table.warehouse.Rows(ctx, "DROP TABLE IF EXISTS "+s.attempt.Shelving.Place.SQL()) // or clean does
	}
}
