package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
)

// starter is one way to start a program.
type starter interface {
	// check says why the program could not be started for a slice. It starts nothing.
	check(ctx context.Context, slice sqlgen.Slice) error
	// spell names what is started for a slice.
	spell(slice sqlgen.Slice) string
	// prepare notes in a new launch how its program is found again.
	prepare(launch *engine.Launch)
	// run waits for the program to end, and stops it if the context does. An error means that it may still be at work.
	run(ctx context.Context, attempt *attempt) (ending, error)
}

// ending is how a program ended.
type ending struct {
	failure string    // "" if it succeeded, by its own word
	time    time.Time // zero if that was just now
}

// attempt is one launch while it goes on.
type attempt struct {
	grid
	work   engine.Work
	task   engine.Task
	launch engine.Launch
	log    *logFile
	// isAdopted means that an earlier process made the launch.
	isAdopted bool
	// before is what a table with no versions held, if that is known.
	before census
}

func (a *attempt) note() error {
	if err := a.work.NoteLaunch(a.launch); err != nil {
		return fmt.Errorf("writing the journal: %w", err)
	}
	return nil
}

// writer starts the program for one slice after another.
type writer struct {
	table   *Table
	starter starter
	logs    logs
	// earlier is the unfinished run of the same selection, or the zero record.
	earlier engine.RunRecord
	keeper  keeper

	launches []engine.Launch // of this run, as they stand
	hasBegun bool
}

// Execute goes on past a bad slice only if the program left the table alone.
func (w *writer) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	if !w.hasBegun && w.earlier.ID == work.Run.ID {
		w.launches = slices.Clone(w.earlier.Launches)
	}
	w.hasBegun = true
	for _, task := range slices.Concat(work.Batches...) {
		if work.Pace.Start(ctx, 1) != nil {
			return nil //nolint:nilerr // the caller sees that its context has ended
		}
		outcome, err := w.writeSlice(ctx, work, task)
		if err != nil {
			return err
		}
		if outcome.Status != engine.Pending {
			report([]engine.Outcome{outcome})
		}
		isHarmless := !outcome.Landed && !outcome.Uncertain
		mayGoOn := outcome.Status == engine.Done || work.KeepGoing && isHarmless
		if !mayGoOn {
			return nil
		}
	}
	return nil
}

// writeSlice tries again only after a program that failed for a transient reason, and wrote nothing.
func (w *writer) writeSlice(ctx context.Context, work engine.Work, task engine.Task) (outcome engine.Outcome, err error) {
	_ = work.Pace.Retry(ctx, task.Slice.String(), func() error {
		outcome, err = w.trySlice(ctx, work, task)
		if err != nil || outcome.Status != engine.Failed || outcome.Landed || outcome.Uncertain {
			return nil //nolint:nilerr // it is returned below, and not tried again
		}
		return errors.New(outcome.Message)
	})
	return outcome, err
}

func (w *writer) trySlice(ctx context.Context, work engine.Work, task engine.Task) (engine.Outcome, error) {
	if err := work.Lease.Confirm(ctx); err != nil {
		return engine.Outcome{}, err
	}
	a := &attempt{grid: grid{table: w.table, watched: []sqlgen.Slice{task.Slice}}, work: work, task: task}
	if last, isAdoptable := w.launchToAdopt(task.Slice); isAdoptable {
		a.launch = last
		a.isAdopted = true
	} else if damage, err := w.settleLost(ctx, a); err != nil || damage != "" {
		return a.damaged(damage, nil), err
	}

	var err error
	a.log, err = w.logs.create(work.Run.ID, task.Slice)
	if err != nil {
		return engine.Outcome{}, fmt.Errorf("making the program's log: %w", err)
	}
	if !a.isAdopted {
		if err := w.begin(ctx, a); err != nil {
			return engine.Outcome{}, err
		}
	}
	defer w.remember(&a.launch)

	ended, err := w.run(ctx, a)
	if err != nil {
		return a.uncertain("the program may still be at work: " + err.Error()), nil
	}
	// An interrupt must not leave what the program wrote unexamined.
	outcome, err := w.conclude(context.WithoutCancel(ctx), a, ended)
	if ctx.Err() != nil && outcome.Status == engine.Failed && !outcome.Landed && !outcome.Uncertain {
		outcome.Status = engine.Pending
	}
	return outcome, err
}

func (w *writer) remember(launch *engine.Launch) { w.launches = ledger.WithLaunch(w.launches, *launch) }

// begin notes the table's state in the journal. That comes before the program, so that no kill can lose it.
func (w *writer) begin(ctx context.Context, a *attempt) (err error) {
	a.launch = engine.Launch{
		Number:  len(w.launches) + 1,
		Slices:  []string{ledger.StartOf(a.task.Slice)},
		Columns: w.table.columnNames(),
		OldRows: a.task.RowsBefore,
		Log:     a.log.path,
	}
	if w.table.hasVersions() {
		err = w.keeper.keepPresent(ctx, a.work, &a.launch)
	} else {
		a.before, err = a.countPresent(ctx)
	}
	if err != nil {
		return fmt.Errorf("looking at the table before %s: %w", a.task.Slice, err)
	}

	a.launch.OldVersion = a.launch.Before
	// What a failed launch has left is no measure for the next.
	if failed, found := w.failedLaunchOf(a.task.Slice); found {
		a.launch.OldRows = failed.OldRows
		a.launch.OldVersion = failed.OldVersion
	}
	w.starter.prepare(&a.launch)
	return a.note()
}

// run gives the program the run's timeout.
func (w *writer) run(ctx context.Context, a *attempt) (ending, error) {
	bounded := ctx
	timeout := timeoutOf(a.work.Pace)
	if timeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	ended, err := w.starter.run(bounded, a)
	switch {
	case err != nil || ended.failure == "":
	case ctx.Err() != nil:
		ended.failure = "the program was interrupted"
	case bounded.Err() != nil:
		ended.failure = fmt.Sprintf("the slice timed out: the program was stopped by %s after %s", option.Timeout, timeout)
	}
	return ended, err
}

func timeoutOf(limits *pace.Pace) time.Duration {
	if limits == nil {
		return 0
	}
	return limits.Timeout
}

// conclude reads what the launch did, notes that, and judges it.
func (w *writer) conclude(ctx context.Context, a *attempt, ended ending) (engine.Outcome, error) {
	a.log.finish(a.work.Warn)
	found, err := a.effect(ctx, ended)
	if err != nil {
		return a.uncertain("the table could not be read after the program: " + err.Error()), nil //nolint:nilerr // it fails the slice
	}
	found.noteIn(&a.launch)
	a.launch.Succeeded = ended.failure == ""
	w.keeper.keepCommits(ctx, a.work, a.launch, found.own)
	if err := a.note(); err != nil {
		return engine.Outcome{}, err
	}

	outcome, err := a.judge(ctx, found, ended)
	if err != nil {
		return a.uncertain("the slice could not be checked after the program: " + err.Error()), nil //nolint:nilerr // it fails the slice
	}
	return outcome, nil
}

func (a *attempt) effect(ctx context.Context, ended ending) (effect, error) {
	if a.table.hasVersions() {
		return a.effectOf(ctx, a.launch, ended.time)
	}
	after, err := a.countPresent(ctx)
	if err != nil {
		return effect{}, err
	}
	if a.before == nil {
		a.warn("%s: the table was last read by a process that has gone, so only the slice's own rows are checked.", a.task.Slice)
		return effect{change: change{cellOfSlice(0): {adds: true, removes: true}}}, nil
	}
	return effectWithoutVersions(a.before, after), nil
}
