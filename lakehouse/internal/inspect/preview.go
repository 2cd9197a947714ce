package inspect

import (
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
)

// Preview says how a job's result is set against its table, which stays as it is.
type Preview struct {
	Concurrency int
	Limits      *pace.Pace
	// ByRow asks for each change's Rows, with up to this many Samples.
	ByRow   bool
	Samples int
	OnStep  func(doing string)
}

// Preview computes each of these slices, given oldest first, and compares it with the table as it was opened.
// A slice that cannot be computed has the reason in its After.
func (t Table) Preview(ctx context.Context, some []sqlgen.Slice, how Preview) []Change {
	p := previewing{Table: t, how: how, sweeper: t.Describe().Sweeper, present: t.Describe().Version}
	if !t.Describe().Exists {
		p.present = engine.NoRows
	}
	if p.sweeper == nil {
		p.sweeper = needsNoSweeper{}
	}
	changes := make([]Change, len(some))
	all := make([]*Change, len(some))
	for i, slice := range some {
		changes[i].Slice = slice
		all[i] = &changes[i]
	}

	end, err := p.sweeper.BeginSweep(ctx, engine.Sweep{Slices: len(some), Concurrency: how.Concurrency, HoldsRows: how.ByRow})
	defer end()
	if err != nil {
		for _, change := range all {
			change.After.Err = err
		}
	} else {
		p.computeAll(ctx, all)
	}
	p.readOldRows(ctx, slices.DeleteFunc(all, func(change *Change) bool { return change.Rows != nil }))
	return changes
}

type previewing struct {
	Table
	how     Preview
	sweeper engine.Sweeper
	present engine.Version
}

type needsNoSweeper struct{}

func (needsNoSweeper) BeginSweep(context.Context, engine.Sweep) (func(), error) {
	return func() {}, nil
}

func (needsNoSweeper) SweepSlice(ctx context.Context, work func(context.Context) error) error {
	return work(ctx)
}

// These bound the slices that share a statement.
const (
	mostSlicesTogether  = 8
	mostOldRowsTogether = 250_000
)

func (p previewing) computeAll(ctx context.Context, changes []*Change) {
	var workers errgroup.Group
	workers.SetLimit(p.how.Concurrency)
	started := 0
	for _, group := range p.groups(changes) {
		step := fmt.Sprintf("Comparing slice %d of %d, %s", started+1, len(changes), group[0].Slice)
		started += len(group)
		workers.Go(func() error {
			p.how.OnStep(step)
			if len(group) > 1 && p.compareTogether(ctx, group) {
				return nil
			}
			for _, change := range group {
				change.After.Err = p.how.Limits.Bounded(ctx, 1, func(ctx context.Context) error { return p.compute(ctx, change) })
			}
			return nil
		})
	}
	_ = workers.Wait() // each error is in its change
}

// groups puts small neighbouring slices together on an engine that sweeps, where planning a comparison costs more than running it.
func (p previewing) groups(changes []*Change) [][]*Change {
	table := p.Describe()
	if table.Sweeper == nil || !p.how.ByRow {
		return slices.Collect(slices.Chunk(changes, 1))
	}
	oldRows := map[string]int64{}
	for i, slice := range table.Slices {
		oldRows[slice.String()] = table.RowsBefore[i]
	}
	var groups [][]*Change
	for _, neighbours := range sqlgen.Neighbours(slicesOf(changes), mostSlicesTogether) {
		var rows int64
		for _, slice := range neighbours {
			rows += oldRows[slice.String()]
		}
		size := max(1, len(neighbours)*mostOldRowsTogether/int(max(rows, 1)))
		groups = slices.AppendSeq(groups, slices.Chunk(changes[:len(neighbours)], size))
		changes = changes[len(neighbours):]
	}
	return groups
}

func slicesOf(changes []*Change) []sqlgen.Slice {
	var some []sqlgen.Slice
	for _, change := range changes {
		some = append(some, change.Slice)
	}
	return some
}

// compareTogether reports whether it could. If not, only a statement for each slice can tell which is at fault.
func (p previewing) compareTogether(ctx context.Context, group []*Change) bool {
	var strays int64
	err := p.how.Limits.Bounded(ctx, len(group), func(ctx context.Context) error {
		return p.sweeper.SweepSlice(ctx, func(ctx context.Context) (err error) {
			strays, err = p.compareAll(ctx, group)
			return err
		})
	})
	if err == nil && strays == 0 {
		return true
	}
	for _, change := range group {
		*change = Change{Slice: change.Slice}
	}
	return false
}

// compute fills in a change's After and, if it compares rows, the rest. If that fails it profiles the new rows alone,
// which tells a fault of the job's from one of the comparison.
func (p previewing) compute(ctx context.Context, change *Change) error {
	var strays int64
	try := func(step func(context.Context, *Change) (int64, error)) error {
		return p.sweeper.SweepSlice(ctx, func(ctx context.Context) (err error) {
			strays, err = step(ctx, change)
			return err
		})
	}
	if p.how.ByRow {
		change.RowsErr = try(p.compareRows)
	}
	if change.Rows == nil {
		if err := try(p.profileNewRows); err != nil {
			change.RowsErr = nil
			return err
		}
	}
	if strays > 0 {
		change.Rows = nil
		return fmt.Errorf("the query gives %s outside the slice, for which a run would stop", english.Plural(int(strays), "row", ""))
	}
	return nil
}

func (p previewing) compareRows(ctx context.Context, change *Change) (strays int64, err error) {
	return p.compareAll(ctx, []*Change{change})
}

func (p previewing) compareAll(ctx context.Context, group []*Change) (strays int64, err error) {
	batch := slicesOf(group)
	oldRows, err := p.Reader().Stored(ctx, p.present, batch)
	if err != nil {
		return 0, err
	}
	newRows := make([]string, len(batch))
	for i, slice := range batch {
		if newRows[i], err = p.Reader().Computed(ctx, slice); err != nil {
			return 0, err
		}
	}
	all, strays, err := p.jobProfiler().Compare(ctx, oldRows, newRows, batch, p.how.Samples)
	for i, compared := range all {
		group[i].Before.Profile = compared.Before
		group[i].After.Profile = compared.After
		group[i].Rows = rowChangesOf(compared)
	}
	return strays, err
}

func (p previewing) profileNewRows(ctx context.Context, change *Change) (strays int64, err error) {
	newRows, err := p.Reader().Computed(ctx, change.Slice)
	if err != nil {
		return 0, err
	}
	change.After.Profile, strays, err = p.jobProfiler().Result(ctx, newRows, change.Slice)
	return strays, err
}

// readOldRows fills in the Before of these changes.
func (p previewing) readOldRows(ctx context.Context, changes []*Change) {
	some := slicesOf(changes)
	p.how.OnStep("Reading the rows of " + p.Job.TableName())
	for i, reading := range p.read(ctx, p.jobProfiler(), some, func(sqlgen.Slice) engine.Version { return p.present }) {
		changes[i].Before = reading
	}
}
