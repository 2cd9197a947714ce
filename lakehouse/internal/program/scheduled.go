package program

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// scheduled starts a job that the engine's own scheduler has.
type scheduled struct {
	program   *job.Program
	scheduler engine.Scheduler
}

func (s scheduled) check(ctx context.Context, slice sqlgen.Slice) error {
	parameters, err := s.program.Parameters(slice)
	if err != nil {
		return err
	}
	err = s.scheduler.CheckJob(ctx, s.program.ScheduledJob, slices.Sorted(maps.Keys(parameters)))
	if mistake, isInput := errors.AsType[*sqlgen.InputError](err); isInput {
		return s.program.Error(mistake.Cause, mistake.Remedy)
	}
	return err
}

func (s scheduled) spell(slice sqlgen.Slice) string {
	parameters, _ := s.program.Parameters(slice) // check reports a mistake
	words := []string{fmt.Sprint("the job ", s.program.ScheduledJob)}
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		words = append(words, fmt.Sprintf("%s=%q", name, parameters[name]))
	}
	return strings.Join(words, " ")
}

// prepare draws the token, which the journal has before the scheduler does. Whoever asks with it gets the same run.
func (s scheduled) prepare(launch *engine.Launch) {
	launch.Job = s.program.ScheduledJob
	launch.Token = "lakefill-" + strings.ToLower(rand.Text())
}

func (s scheduled) run(ctx context.Context, a *attempt) (ending, error) {
	parameters, err := s.program.Parameters(a.task.Slice)
	if err != nil {
		return ending{failure: "the job was not started: " + err.Error()}, nil //nolint:nilerr // it fails the slice
	}
	// An interrupt must first learn what there is to cancel.
	run, err := s.scheduler.StartJob(context.WithoutCancel(ctx), a.launch.Job, parameters, a.launch.Token)
	if errors.Is(err, engine.ErrNotStarted) {
		return ending{failure: err.Error()}, nil
	}
	if err != nil {
		return ending{}, err
	}
	a.launch.JobRun = run.ID
	if err := a.note(); err != nil {
		return ending{}, err
	}
	a.work.Notice(fmt.Sprintf("%s: %s", a.task.Slice, run.URL))
	a.log.add(run.URL + "\n")

	end, err := s.scheduler.FollowJob(ctx, run.ID)
	if err != nil {
		return ending{}, err
	}
	a.log.add(end.Output)
	var ended ending
	if end.Failure != "" {
		ended.failure = "the job failed: " + end.Failure
	}
	if a.isAdopted {
		ended.time = end.Time
	}
	return ended, nil
}
