package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/databricks/databricks-sdk-go/apierr"
	"github.com/databricks/databricks-sdk-go/service/jobs"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Scheduler runs the jobs that a workspace's users have made.
type Scheduler struct{ Client *api.Client }

var _ engine.Scheduler = Scheduler{}

func (s Scheduler) settingsOf(ctx context.Context, id int64) (*jobs.JobSettings, error) {
	job, err := api.Call(ctx, s.Client, func(ctx context.Context, sdk api.SDK) (*jobs.Job, error) {
		return jobs.NewJobs(sdk).Get(ctx, jobs.GetJobRequest{JobId: id})
	})
	switch {
	case err != nil:
		return nil, err
	case job.Settings == nil:
		return &jobs.JobSettings{}, nil
	}
	return job.Settings, nil
}

// takesNotebookParameters reports whether a job is from before job parameters, so that its notebooks take their own.
func takesNotebookParameters(settings *jobs.JobSettings) bool {
	isNotebook := func(task jobs.Task) bool { return task.NotebookTask != nil }
	return len(settings.Parameters) == 0 && slices.ContainsFunc(settings.Tasks, isNotebook)
}

// CheckJob refuses a parameter that the job does not define. The job would run with its default, which is mostly today.
func (s Scheduler) CheckJob(ctx context.Context, id int64, parameters []string) error {
	settings, err := s.settingsOf(ctx, id)
	if api.IsRejection(err) {
		return &sqlgen.InputError{
			Cause:  fmt.Sprintf("the job %d cannot be read on %s: %v", id, s.Client.Host(), err),
			Remedy: "Check its id, and that you may run it.",
		}
	}
	if err != nil || takesNotebookParameters(settings) {
		return err
	}
	var defined []string
	for _, parameter := range settings.Parameters {
		defined = append(defined, parameter.Name)
	}
	for _, name := range parameters {
		if !slices.Contains(defined, name) {
			remedy := strings.TrimSpace("Add it to the job's parameters. " + sqlgen.Suggest(name, defined))
			return &sqlgen.InputError{Cause: fmt.Sprintf("the job %d has no parameter %q", id, name), Remedy: remedy}
		}
	}
	return nil
}

// StartJob asks for the run to be queued, since the scheduled one may be going on and a job mostly allows only one.
func (s Scheduler) StartJob(ctx context.Context, id int64, parameters map[string]string, token string) (engine.JobRun, error) {
	settings, err := s.settingsOf(ctx, id)
	if err != nil {
		return engine.JobRun{}, err
	}
	request := jobs.RunNow{JobId: id, IdempotencyToken: token, Queue: &jobs.QueueSettings{Enabled: true}}
	if takesNotebookParameters(settings) {
		request.NotebookParams = parameters
	} else {
		request.JobParameters = parameters
	}
	started, err := api.Call(ctx, s.Client, func(ctx context.Context, sdk api.SDK) (int64, error) {
		run, err := jobs.NewJobs(sdk).RunNow(ctx, request)
		if err != nil {
			return 0, err
		}
		return run.RunId, nil
	})
	// A refused token or permission says nothing of an earlier try, whose reply was lost.
	if errors.Is(err, apierr.ErrBadRequest) || errors.Is(err, apierr.ErrNotFound) {
		return engine.JobRun{}, fmt.Errorf("%w: %w", engine.ErrNotStarted, err)
	}
	return s.runOf(id, started), err
}

func (s Scheduler) runOf(job, run int64) engine.JobRun {
	return engine.JobRun{ID: run, URL: fmt.Sprintf("%s/jobs/%d/runs/%d", s.Client.Host(), job, run)}
}

// FollowJob polls the run.
func (s Scheduler) FollowJob(ctx context.Context, id int64) (engine.JobEnd, error) {
	began := time.Now()
	lasting := context.WithoutCancel(ctx)
	followed := jobRun{client: s.Client}
	isCancelled := false
	for {
		run, err := followed.get(lasting, id)
		if err != nil {
			return engine.JobEnd{}, err
		}
		if result, _ := resultOf(run.State, run.Status); result != Unknown {
			return followed.endOf(lasting, run), nil
		}
		if isCancelled {
			_ = api.Pause(lasting, time.Now()) // its context never ends
			continue
		}
		if api.Pause(ctx, began) != nil {
			isCancelled = true
			err := api.Do(lasting, s.Client, func(ctx context.Context, sdk api.SDK) error {
				return jobs.NewJobs(sdk).CancelRunByRunId(ctx, id)
			})
			if err != nil {
				return engine.JobEnd{}, fmt.Errorf("cancelling the job's run: %w", err)
			}
		}
	}
}

// endOf judges each task as well as the run, whose own result follows only its last tasks.
func (r jobRun) endOf(ctx context.Context, run *jobs.Run) engine.JobEnd {
	// A task that was retried is listed once for each try, and the last one counts.
	slices.SortStableFunc(run.Tasks, func(a, b jobs.RunTask) int { return b.AttemptNumber - a.AttemptNumber })
	isSeen := map[string]bool{}
	var failed []string
	var output strings.Builder
	for _, task := range run.Tasks {
		if isSeen[task.TaskKey] {
			continue
		}
		isSeen[task.TaskKey] = true
		switch state := r.stateOf(task); state.Result {
		case Succeeded:
			fmt.Fprintf(&output, "%s: succeeded\n", task.TaskKey)
		case Failed:
			failed = append(failed, task.TaskKey)
			fmt.Fprintf(&output, "%s: %s\n", task.TaskKey, state.Explain(ctx))
		default:
			fmt.Fprintf(&output, "%s: did not run to its end\n", task.TaskKey)
		}
	}

	end := engine.JobEnd{Output: output.String(), Time: timeOf(run.EndTime)}
	result, message := resultOf(run.State, run.Status)
	switch {
	case len(failed) > 0:
		end.Failure = "an error in " + strings.Join(failed, ", ")
	case result != Succeeded:
		end.Failure = r.client.Redact(cmp.Or(message, "it gave no reason"))
	}
	return end
}

// ActiveRuns includes those that are queued.
func (s Scheduler) ActiveRuns(ctx context.Context, id int64) ([]engine.JobRun, error) {
	runs, err := api.Call(ctx, s.Client, func(ctx context.Context, sdk api.SDK) ([]jobs.BaseRun, error) {
		return jobs.NewJobs(sdk).ListRunsAll(ctx, jobs.ListRunsRequest{JobId: id, ActiveOnly: true})
	})
	var active []engine.JobRun
	for _, run := range runs {
		if result, _ := resultOf(run.State, run.Status); result == Unknown && run.JobId == id {
			active = append(active, s.runOf(id, run.RunId))
		}
	}
	return active, err
}
