package program

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// judge says what has become of a slice whose program has ended. The worst that it finds comes first.
func (a *attempt) judge(ctx context.Context, found effect, ended ending) (engine.Outcome, error) {
	if others := found.leftAlone.spellOutside(); others != "" {
		a.warn("%s: while the program ran, a write %s. That is taken for another writer's, and an undo leaves it.", a.task.Slice, others)
	}
	switch {
	case a.launch.Outside != "":
		outcome := a.damaged(a.launch.Outside, found.doubtful)
		if ended.failure != "" {
			outcome.Message += "\n  Then " + ended.failure + a.log.ending()
		}
		return outcome, nil
	case ended.failure != "" && found.wrote():
		return a.failed(ended.failure + ", after it had written to the slice" + a.log.ending()), nil
	case ended.failure != "":
		return engine.Outcome{Task: a.task, Status: engine.Failed, Message: ended.failure + a.log.ending()}, nil
	case found.isOvertaken:
		return a.failed("another writer has changed this slice since the program began"), nil
	}

	rows, err := a.table.Reader().Stored(ctx, found.present, a.watched)
	if err != nil {
		return engine.Outcome{}, err
	}
	profiler := rowcheck.Profiler{Runner: a.table.Reader(), Key: a.table.Reader().Key(), Columns: a.table.description.Columns}
	profiles, err := profiler.Slices(ctx, rows, a.watched)
	if err != nil {
		return engine.Outcome{}, err
	}
	return a.judgeRows(ctx, found, rows, profiles[0])
}

// judgeRows runs the guards and the checks on the query for the slice's rows.
func (a *attempt) judgeRows(ctx context.Context, found effect, rows string, holds rowcheck.Profile) (engine.Outcome, error) {
	written := found.change.inSlices()
	held := holds.Rows - written.difference.rows
	isAppended := held > 0 && written.adds && !written.removes
	switch {
	case !found.wrote() && !a.task.AllowEmpty:
		return engine.Outcome{Task: a.task, Status: engine.Failed, Message: a.wroteNothing(holds.Rows)}, nil
	case isAppended && !a.table.mayAppend(a.task.Slice):
		return a.failed(a.appended(held, holds.Rows)), nil
	}
	if cause := a.breachOfLimits(holds.Rows); cause != "" {
		return a.failed(cause), nil
	}
	if cause, err := a.failedChecks(ctx, rows); err != nil || cause != "" {
		return a.failed(cause), err
	}

	if held != a.task.RowsBefore && !a.isAdopted {
		a.warn("%s had %s at the plan, and %s when the program began.", a.task.Slice, spellRows(a.task.RowsBefore), humanize.Comma(held))
	}
	return engine.Outcome{Task: a.task, Status: engine.Done, Rows: holds.Rows, Checksum: engine.ChecksumOf(holds)}, nil
}

func (a *attempt) wroteNothing(holds int64) string {
	return fmt.Sprintf("the program succeeded, and wrote nothing to the slice, which still has %s\n"+
		"  Check its table and its date, or pass %s if it has nothing to write%s",
		spellRows(holds), a.allowance(hazard.EmptySlice), a.log.ending())
}

func (a *attempt) appended(held, holds int64) string {
	return fmt.Sprintf("the program appended %s and kept the %s old ones, so the slice may hold a second copy (%s)\n"+
		"  Make it replace the slice, or pass %s if it adds only rows that are missing.",
		spellRows(holds-held), humanize.Comma(held), hazard.AppendRerun, a.allowance(hazard.AppendRerun))
}

func (a *attempt) breachOfLimits(holds int64) string {
	breached := a.task.Limits().Breach(a.launch.OldRows, holds)
	replaced := fmt.Sprintf("the program replaced %s with %s", spellRows(a.launch.OldRows), humanize.Comma(holds))
	switch breached {
	case replace.EmptySlice:
		return fmt.Sprintf("%s (empty-slice)\n  Check its source, or pass %s if it should be empty.",
			replaced, a.allowance(hazard.EmptySlice))
	case replace.MinRows:
		return fmt.Sprintf("%s, and min_rows is %s\n  Check its source, or lower min_rows in the job.",
			replaced, humanize.Comma(a.task.Checks.MinRows))
	case replace.Shrink:
		return fmt.Sprintf("%s, a loss of over %.4g%% (shrink)\n  Check its source, or pass %s if those rows should go.",
			replaced, a.task.Checks.MaxShrink*100, a.allowance(hazard.Shrink))
	}
	return ""
}

func (a *attempt) failedChecks(ctx context.Context, rows string) (cause string, err error) {
	checks := a.work.Checks
	if !checks.Any() {
		return "", nil
	}
	subject := rowcheck.Subject{Slice: a.task.Slice, New: rows, MayBeEmpty: a.task.AllowEmpty}
	if checks.ReadOld() {
		subject.Old, err = a.table.Reader().Stored(ctx, a.launch.OldVersion, a.watched)
		if err != nil {
			return "", err
		}
	}
	refusal, err := checks.Refusal(ctx, a.table.Reader(), subject)
	if err != nil || refusal == "" {
		return "", err
	}
	// Its last line is the remedy for rows that were not published.
	failures := refusal[:strings.LastIndex(refusal, "\n")]
	return "the program wrote the slice, and " + failures, nil
}

func (a *attempt) allowance(name string) string {
	return fmt.Sprintf("%s %s=%s", option.Allow, name, a.task.Slice)
}

// damaged is the outcome of a program that changed rows outside its slice.
func (a *attempt) damaged(what string, doubtful []engine.Version) engine.Outcome {
	cause := "the program changed the table outside its slice: it " + what +
		"\n  Make it replace only its own slice. An overwrite in static mode, or one with no filter, replaces the whole table."
	if len(doubtful) > 0 {
		cause += fmt.Sprintf("\n  The table's history does not tell who made %s, which may be another writer's.", listOfVersions(doubtful))
	}
	return a.failed(cause)
}

// failed is the outcome of a slice that the program has written.
func (a *attempt) failed(cause string) engine.Outcome {
	remedy := "To put back all that it changed, run: lakefill undo " + a.work.Run.ID
	if a.table.description.Undo.Impossible != "" {
		remedy = "That cannot be taken back (" + hazard.NoUndo + ")."
	}
	return engine.Outcome{Task: a.task, Status: engine.Failed, Message: cause + "\n  " + remedy, Landed: true}
}

func (a *attempt) uncertain(cause string) engine.Outcome {
	return engine.Outcome{Task: a.task, Status: engine.Failed, Message: cause, Uncertain: true}
}

func (a *attempt) warn(format string, args ...any) {
	a.work.Warn(engine.Warning{Name: hazard.OwnWrite, Message: fmt.Sprintf(format, args...)})
}
