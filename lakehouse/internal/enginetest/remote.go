package enginetest

import (
	"context"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// submittedRun is a run that a remote lake does in a goroutine of its own.
type submittedRun struct {
	record   engine.RunRecord // guarded by the lake's mutex
	holder   engine.Holder
	outcomes chan []engine.Outcome // those that nobody has followed yet; closed at the end
	cancel   context.CancelFunc
	ended    chan struct{}
}

// findSubmitted gives the last attempt of a run, or nil.
func (l *Lake) findSubmitted(id string) *submittedRun {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, run := range slices.Backward(l.submitted) {
		if run.record.ID == id {
			return run
		}
	}
	return nil
}

func (l *Lake) cancelSubmittedRuns() {
	l.mutex.Lock()
	all := l.submitted
	l.mutex.Unlock()
	for _, run := range all {
		run.cancel()
		<-run.ended
	}
}

// liveRunsOn needs the mutex.
func (l *Lake) liveRunsOn(table sqlgen.TableName) []*submittedRun {
	return slices.DeleteFunc(slices.Clone(l.submitted), func(run *submittedRun) bool {
		return !run.record.Live || !table.EqualFold(run.record.Table)
	})
}

// liveRun gives the id of a run of the request's range and fingerprint that has not ended. It needs the mutex.
func (t *table) liveRun() string {
	start, end := sqlgen.Range(t.description.Slices).Bounds()
	for _, run := range t.lake.liveRunsOn(t.history.table) {
		if run.record.Start == start && run.record.End == end && run.record.Fingerprint == t.request.Fingerprint {
			return run.record.ID
		}
	}
	return ""
}

// remote tells of a lake's submitted runs.
type remote struct{ *Lake }

func (r remote) Holders(_ context.Context, table sqlgen.TableName) ([]engine.Holder, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var holders []engine.Holder
	for _, run := range r.liveRunsOn(table) {
		holders = append(holders, run.holder)
	}
	return holders, nil
}

func (r remote) Recent(context.Context) ([]string, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var ids []string
	for _, run := range r.submitted {
		if !slices.Contains(ids, run.record.ID) {
			ids = append(ids, run.record.ID)
		}
	}
	return ids, nil
}

func (r remote) Watch(ctx context.Context, id string, action engine.Action) (*engine.RunRecord, error) {
	run := r.findSubmitted(id)
	if run == nil {
		return nil, nil
	}
	if action == engine.Cancel {
		run.cancel()
	}
	if action != engine.Look {
		select {
		case <-run.ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	record := run.record
	record.Slices = slices.Clone(record.Slices)
	return &record, nil
}

// submitter writes a table of a remote lake.
type submitter struct{ table *table }

func (s submitter) Preview(_ context.Context, work engine.Work) (*engine.Submission, error) {
	submission := &engine.Submission{Requests: []engine.APIRequest{{Method: "POST", Path: "/runs", Body: work.Run}}}
	for _, batch := range work.Batches {
		name := sqlgen.Range(engine.SlicesOf(batch)).String()
		submission.Files = append(submission.Files, engine.SubmittedFile{Path: name + ".sql", Content: "-- replaces " + name})
	}
	return submission, nil
}

func (s submitter) Submit(ctx context.Context, attempt engine.Attempt, work engine.Work, _ func(string)) (string, error) {
	lake, all := s.table.lake, s.table.description.Slices
	url := "memory://" + lake.kind.Name + "/runs/" + attempt.ID
	holder := engine.Claim(attempt.Slicing, all)
	holder.Run = attempt.ID
	holder.By = attempt.By
	holder.Since = time.Now()
	lake.mutex.Lock()
	defer lake.mutex.Unlock()
	for _, live := range lake.liveRunsOn(attempt.Table) {
		if live.record.ID == attempt.ID {
			return url, nil
		}
		if live.holder.Conflicts(holder) {
			return "", &engine.HeldError{Holder: live.holder}
		}
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	run := &submittedRun{
		record:   engine.RunRecord{Attempt: attempt, Started: time.Now(), URL: url, Live: true},
		holder:   holder,
		outcomes: make(chan []engine.Outcome, len(all)),
		cancel:   cancel,
		ended:    make(chan struct{}),
	}
	lake.submitted = append(lake.submitted, run)
	go s.execute(ctx, run, work)
	return url, nil
}

func (s submitter) execute(ctx context.Context, run *submittedRun, work engine.Work) {
	defer close(run.ended)
	defer close(run.outcomes)
	lake := s.table.lake
	work.Pace = nil
	_ = s.table.Execute(ctx, work, func(outcomes []engine.Outcome) { // it cannot fail
		if outcomes[0].Status == engine.Staged {
			return
		}
		lake.mutex.Lock()
		defer lake.mutex.Unlock()
		for _, outcome := range outcomes {
			i := slices.IndexFunc(run.record.Slices, func(s engine.SliceRecord) bool { return s.Name == outcome.Task.Slice.String() })
			run.record.Slices[i] = run.record.Slices[i].After(outcome)
		}
		run.outcomes <- outcomes
	})

	lake.mutex.Lock()
	defer lake.mutex.Unlock()
	run.record.Live = false
	switch {
	case !slices.ContainsFunc(run.record.Slices, engine.SliceRecord.IsUnfinished):
		run.record.Status = "done"
	case ctx.Err() != nil:
		run.record.Status = "interrupted"
	default:
		run.record.Status = "failed"
	}
}

func (s submitter) Follow(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	run := s.table.lake.findSubmitted(work.Run.ID)
	stop := context.AfterFunc(ctx, run.cancel)
	defer stop()
	for outcomes := range run.outcomes {
		report(outcomes)
	}
	<-run.ended
	return nil
}
