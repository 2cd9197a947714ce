package lakehouse

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/program"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Backfill is a plan with its table open. Close it when done.
type Backfill struct {
	*setup
	draft *draft
	ran   bool
}

// Plan says what Run would do.
func (b *Backfill) Plan() Plan { return b.draft.plan() }

// Close releases the table and removes whatever was computed and not published.
func (b *Backfill) Close() error { return b.table.Close() }

// setup is what a backfill is given. It does not change once the table is open. What planning decides is in a [draft].
type setup struct {
	conn    *Connection
	store   state.Store
	options Options // with their defaults
	pace    *pace.Pace
	by      string // user@host

	table       inspect.Table
	fingerprint string
	journals    []engine.RunRecord // of the table as it was opened, oldest first
	warnings    *runWarnings
	// remote is the engine's own, which the connection of a program's run hides. It is otherwise nil.
	remote engine.Remote
}

// newSetup checks the options, and opens the state.
func newSetup(ctx context.Context, conn *Connection, options Options) (*setup, error) {
	options = options.withDefaults()
	if err := options.validate(conn); err != nil {
		return nil, err
	}
	limits, err := options.pace()
	if err != nil {
		return nil, err
	}
	store, err := openState(ctx, options.StateDir)
	if err != nil {
		return nil, err
	}
	return &setup{conn: conn, store: store, options: options, pace: limits, by: whoAmI()}, nil
}

func (s *setup) ledger() ledger.Ledger { return ledger.Ledger{Conn: s.conn, Store: s.store} }

// openTable stops what dead runs have left going on the table, and then looks at it.
func (s *setup) openTable(ctx context.Context, request engine.Request) error {
	if err := engine.CapabilitiesOf(s.conn).CheckStrategy(request.Strategy); err != nil {
		return err
	}
	s.options.OnStep("Reading " + request.Job.TableName() + " and counting its rows")
	journals, err := s.ledger().StopDeadRuns(ctx, request.Job.Table)
	if err != nil {
		return err
	}
	if err := program.StopLost(ctx, journals); err != nil {
		return err
	}
	opened, err := engine.DriverOf(s.conn).Open(ctx, request)
	if err != nil {
		return err
	}
	s.table = inspect.Table{Table: opened, Job: request.Job}
	if err := s.table.CheckSelection(); err != nil {
		_ = opened.Close() // the first error says more
		return err
	}
	s.fingerprint = request.Fingerprint
	s.journals = journals
	s.warnings = &runWarnings{job: request.Job, notice: s.options.Notice}
	return nil
}

// identity says under which id a backfill runs.
type identity struct {
	id string
	// siblings counts the runs, this one included, that were started together with it. It is 0 for one that runs alone.
	siblings int
}

func (s *setup) runRef(id string) engine.RunRef {
	table := s.table.Describe()
	start, end := sqlgen.Range(table.Slices).Bounds()
	return engine.RunRef{ID: id, Fingerprint: s.fingerprint, Start: start, End: end, Selection: job.Digest(table.Slices, table.Scope)}
}

// slicing has the scope as the table spells it, so that runs which spell it otherwise know one another.
func (s *setup) slicing() *engine.Slicing {
	slicing := job.SlicingOf(s.table.Job)
	slicing.Where = s.table.Describe().Scope
	return slicing
}

// batches groups the draft's tasks, in the order of publishing.
func (b *Backfill) batches() [][]engine.Task {
	batches := batchesOf(b.draft.tasks(), b.table.Job.Batch)
	if b.options.NewestFirst {
		slices.Reverse(batches)
	}
	return batches
}

// batchesOf groups up to this many neighbours, of those that are restored from one version.
func batchesOf(tasks []engine.Task, most int) [][]engine.Task {
	var batches [][]engine.Task
	start := 0
	for next := 1; next <= len(tasks); next++ {
		if next == len(tasks) || next-start >= most || !follows(tasks[next], tasks[next-1]) {
			batches = append(batches, tasks[start:next:next])
			start = next
		}
	}
	return batches
}

func follows(task, previous engine.Task) bool {
	return task.Slice.Start.Equal(previous.Slice.End) && task.Restore == previous.Restore
}

// work derives from the draft what the engine is asked to do. It has no lease yet.
func (b *Backfill) work(as identity) engine.Work {
	table := b.table.Describe()
	return engine.Work{
		Run: b.runRef(as.id),
		Origin: engine.Origin{
			By:            b.by,
			Undoes:        b.draft.summary.Undoes,
			PipelineRuns:  as.siblings,
			Slicing:       b.slicing(),
			CommitsBefore: b.draft.start.CommitsBefore,
			Phase:         b.draft.phase,
		},
		Batches:     b.batches(),
		Concurrency: b.options.concurrencyFor(table),
		KeepGoing:   b.options.KeepGoing && !table.ReadsItself, // a later slice would be built on the one that failed
		Serial:      table.ReadsItself,
		Atomic:      b.options.Atomic && !b.options.Stage, // a staging keeps what it has done, whatever comes after
		Shelving:    b.shelving(),
		Deferred:    b.draft.countHeldBack(),
		Checks:      b.draft.checks,
		Unchanged:   fill.Others(b.table.Job, fill.NamesOf(table.Columns)),
		Old:         table.Version,
		Keep:        b.options.keep(),
		Pace:        b.pace,
		Notice:      b.options.Notice,
		Warn:        b.warnings.add,
	}
}

// claim is what the run of this id holds while it goes on.
func (b *Backfill) claim(id string) Holder {
	holder := engine.Claim(b.slicing(), b.draft.allSlices())
	holder.Run = id
	holder.By = b.by
	holder.Process = os.Getpid()
	holder.Since = time.Now().UTC().Truncate(time.Second)
	return holder
}
