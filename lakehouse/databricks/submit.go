package databricks

import (
	"context"
	"fmt"
	"path"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

const uploadsAtOnce = 8

// submitter hands a table's work to the workspace as an attempt, and follows that.
type submitter struct {
	table *table
	store store.Store
	lease *lease

	watcher     *watch.Watcher // of the attempt that was submitted, or that was found live
	hasFollowed bool           // that attempt, so the next work is another
	hasJoined   bool           // it was found live, so its retries are left to the process that submitted it
	retries     retries
	notice      func(text string)
}

var _ engine.SubmittedWriter = (*submitter)(nil)

func newSubmitter(t *table, state store.Store) *submitter {
	return &submitter{table: t, store: state, lease: newLease(t.driver, state, t.request), retries: retries{}}
}

// joinOrRefuse follows a live run of the very same work, as a retried CI step wants, and refuses beside any other.
func (s *submitter) joinOrRefuse(live *watch.Watcher) {
	request := s.table.request
	description := &s.table.description
	other := live.Attempt
	start, end := sqlgen.Range(description.Slices).Bounds()
	own := engine.RunRef{Start: start, End: end, Selection: jobmodel.Digest(description.Slices, description.Scope)}
	hasSameSlices := other.SameSelection(own) && len(other.Slices) == len(description.Slices)
	isSameWork := hasSameSlices && other.Fingerprint == request.Fingerprint && other.Phase == phaseOf(request)
	if live.IsHidden || request.Restart || !isSameWork {
		description.Refusals = append(description.Refusals, refusalBeside(live))
		return
	}
	s.watcher = live
	s.hasJoined = true
	description.Live = other.ID
	for i, slice := range other.Slices {
		description.RowsBefore[i] = slice.RowsBefore
	}
}

// draft gives the attempt without its journal, and the files that it runs.
func (s *submitter) draft(ctx context.Context, work engine.Work) (*store.Attempt, []engine.SubmittedFile, error) {
	t := s.table
	job := t.request.Job
	attempt := &store.Attempt{
		AttemptID:   s.lease.attemptID,
		BaseVersion: t.base.version,
		Source:      job.Source(),
		Partition:   job.Partition,
		Shelving:    s.shelvingOf(work),
	}
	attempt.Lease(s.lease.claim)
	if t.driver.usesPipeline() {
		return attempt, []engine.SubmittedFile{}, t.draftUpdate(ctx, work, attempt)
	}

	if attempt.Shelving != nil {
		t.shelf = &attempt.Shelving.Place
	}
	scripts, records, err := t.tasksOf(ctx, work)
	if err != nil {
		return nil, nil, err
	}
	attempt.Tasks = records
	attempt.TasksVerify = !t.request.NoStaging
	graph := t.driver.compute.Graph(scripts, layoutOf(work, s.store.StatementsFolder))
	name := fmt.Sprintf("lakefill %.200s %.200s %s", job.TableName(), t.labelOfSelection(), attempt.AttemptID)
	if t.driver.compute.NeedsSavedJob() {
		attempt.Create = graph.SavedJob(name)
	} else {
		attempt.Submit = graph.OneTimeRun(name, attempt.AttemptID)
	}
	return attempt, graph.Files, nil
}

// labelOfSelection tells a run from those beside it in the workspace's list.
func (t *table) labelOfSelection() string {
	words := []string{script.LabelOf(t.description.Slices)}
	scope := t.description.Scope
	for _, column := range scope.Columns() {
		var labels []string
		for _, value := range scope[column] {
			labels = append(labels, script.Label(value))
		}
		words = append(words, script.Label(column)+"="+strings.Join(labels, ","))
	}
	return strings.Join(words, " ")
}

func (s *submitter) Preview(ctx context.Context, work engine.Work) (*engine.Submission, error) {
	if s.watcher != nil || len(work.Batches) == 0 {
		return nil, nil
	}
	attempt, files, err := s.draft(ctx, work)
	if err != nil {
		return nil, err
	}
	return &engine.Submission{Requests: remote.RunOf(s.table.driver.client, attempt).Requests(), Files: files}, nil
}

func (s *submitter) Submit(ctx context.Context, journal engine.Attempt, work engine.Work, notice func(string)) (string, error) {
	s.notice = notice
	if s.hasFollowed {
		s.watcher = nil
		s.lease.attemptID = randomID()
	}
	var err error
	if s.watcher == nil {
		s.watcher, err = s.newAttempt(ctx, journal, work)
	} else {
		err = s.rejoin(ctx)
	}
	if err != nil {
		return "", err
	}

	s.watcher.SendNoticesTo(notice)
	if s.watcher.Started == nil {
		// Once the lease is taken, an interrupt must first learn what there is to cancel.
		if err := s.createShelf(context.WithoutCancel(ctx)); err != nil {
			return "", err
		}
		if err := s.watcher.Launch(context.WithoutCancel(ctx)); err != nil {
			return "", err
		}
	}
	return s.watcher.URL(), nil
}

// newAttempt takes the lease last, so that a lease is followed at once by its request.
func (s *submitter) newAttempt(ctx context.Context, journal engine.Attempt, work engine.Work) (*watch.Watcher, error) {
	if err := s.table.makeReady(ctx, work); err != nil {
		return nil, err
	}
	attempt, files, err := s.draft(ctx, work)
	if err != nil {
		return nil, err
	}
	if attempt.Update != nil {
		err = s.table.prepareUpdate(ctx, work, attempt)
	} else {
		err = s.upload(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	s.table.countUnfilled(ctx, work, journal.Slices)
	attempt.Attempt = journal
	attempt.Version = store.VersionOf(journal)
	noteShelvedCounts(attempt, work)
	attempt.Table = s.table.request.Job.Table // in full
	attempt.Base = engine.Version(attempt.BaseVersion)
	return s.lease.take(context.WithoutCancel(ctx), attempt)
}

// rejoin looks again at the live attempt that the plan found, since the plan may have waited a long time for its answer.
func (s *submitter) rejoin(ctx context.Context) error {
	if err := s.watcher.Poll(ctx); err != nil {
		return err
	}
	if s.watcher.Ended != nil && s.watcher.Started == nil {
		return fmt.Errorf("run %s was never submitted, and its lease has lapsed\n  Run the same command again", s.watcher.Attempt.ID)
	}
	s.notice("This run is already going on, so no second copy is started.")
	return nil
}

func (s *submitter) upload(ctx context.Context, files []engine.SubmittedFile) error {
	client := s.table.driver.client
	if err := client.MakeFolder(ctx, path.Dir(files[0].Path)); err != nil {
		return fmt.Errorf("making a folder in %s: %w", s.store.Root, err)
	}
	s.table.driver.shareStatements(ctx, path.Dir(files[0].Path), s.notice)
	mode := s.table.driver.compute.UploadMode()
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce)
	for _, file := range files {
		uploads.Go(func() error { return client.Write(ctx, file.Path, []byte(file.Content), mode) })
	}
	return uploads.Wait()
}

func (s *submitter) Follow(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	s.hasFollowed = true
	unreported := map[string]engine.Task{}
	for _, batch := range work.Batches {
		for _, task := range batch {
			unreported[task.Slice.String()] = task
		}
	}
	var retry *engine.RetryError
	reportNews := func() {
		if s.mayRetry(ctx) {
			retry = s.retries.next(work, s.watcher.Attempt.Slices)
		}
		if retry != nil { // the results of its slices are still to come
			for _, slice := range slicesOf(retry.Work) {
				delete(unreported, slice.String())
			}
		}
		var outcomes []engine.Outcome
		for _, slice := range s.watcher.Attempt.Slices {
			task, isUnreported := unreported[slice.Name]
			if isUnreported && slice.Status != engine.Pending {
				delete(unreported, slice.Name)
				outcomes = append(outcomes, outcomeOf(task, slice))
			}
		}
		report(outcomes)
	}

	err := s.watcher.Follow(ctx, reportNews)
	if ctx.Err() != nil && s.watcher.Ended == nil {
		s.notice("Cancelling the run, and waiting for it to end.")
		err = s.watcher.Cancel(context.WithoutCancel(ctx), reportNews)
	}
	if err != nil {
		return fmt.Errorf("%w: %w\n  Pick it up with lakefill status %s %s", engine.ErrOutOfSight, err, s.watcher.Attempt.ID, option.Wait)
	}
	if retry != nil {
		return retry
	}
	return nil
}

// mayRetry reports whether the attempt has ended in a failure, and this process is the one to try again.
func (s *submitter) mayRetry(ctx context.Context) bool {
	ended := s.watcher.Ended
	hasFailed := ended != nil && ended.Status == string(lakehouse.RunFailed)
	return hasFailed && ctx.Err() == nil && !s.hasJoined && s.table.description.NoRetries == ""
}

func outcomeOf(task engine.Task, slice engine.SliceRecord) engine.Outcome {
	return engine.Outcome{
		Task:      task,
		Status:    slice.Status,
		Rows:      watch.RowsOf(slice),
		Message:   slice.Message,
		Unfilled:  slice.RowsUnfilled,
		Shelved:   slice.Status == engine.Staged,
		Uncertain: slice.Uncertain,
		Landed:    slice.Status == engine.Failed && slice.IsWritten(),
		Checksum:  slice.Checksum,
	}
}
