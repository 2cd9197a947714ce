package lakehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/remote"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// Limits on how many slices are computed at a time.
const (
	DefaultConcurrency = 4
	MaxConcurrency     = 256
)

// Options choose a backfill's range and how it runs.
type Options struct {
	From, To    string   // both included
	Allow       []string // hazards, each NAME or NAME=DATE[..DATE]
	StateDir    string   // default DefaultStateDir
	Concurrency int      // default DefaultConcurrency, or 1 where writes would conflict
	NewestFirst bool
	KeepGoing   bool // go on past a slice that fails or is refused
	Restart     bool // redo the whole range instead of resuming an unfinished run
	Create      bool // create the table if it is missing
	NoStaging   bool // on a remote engine, run the query twice instead of staging it: the hazard unstaged
	NoWait      bool // return once the run is submitted; see [Submits]
	// Notice, if set, is told of a submitted run: its URL at once, and why it waits.
	Notice func(text string)
}

// Plan says what a backfill would do.
type Plan struct {
	Connection  string         `json:"connection"`
	Location    string         `json:"location"`
	Table       string         `json:"table"`
	TableExists bool           `json:"table_exists"`
	Unread      bool           `json:"table_unread,omitempty"` // the connection cannot look at the table, so no rows were counted
	Strategy    string         `json:"strategy"`
	Fingerprint string         `json:"fingerprint"`
	Resumes     string         `json:"resumes,omitempty"` // the id of the unfinished run that it continues
	Slices      []SliceState   `json:"slices"`            // oldest first; Pending or Skipped
	Hazards     []Hazard       `json:"hazards"`
	Warnings    []lint.Finding `json:"warnings"`
	Refusals    []string       `json:"refusals"` // why it would not start; empty if it would
	Submission  *Submission    `json:"submission,omitempty"`
}

// SliceState is where one slice of a plan or run stands.
type SliceState struct {
	Name       string    `json:"name"`
	Start      string    `json:"start"`
	End        string    `json:"end"` // excluded
	Status     Status    `json:"status"`
	RowsBefore int64     `json:"rows_before"`
	RowsAfter  *int64    `json:"rows_after"` // what the query gave; nil if it gave no result
	WrittenAt  time.Time `json:"written_at,omitzero"`
	Message    string    `json:"message,omitempty"`   // why it was refused or failed
	Uncertain  bool      `json:"uncertain,omitempty"` // it failed, and may have been changed all the same
}

// Backfill is a plan with its table open. Close it when done.
type Backfill struct {
	plan    Plan
	job     *sqlgen.Job
	options Options
	target  engine.Target
	work    engine.Work
	ran     bool
}

// Prepare lints the job, looks at its table and plans the backfill. It writes nothing to the table,
// and stops whatever a killed run on it left going on a remote engine. Mistakes in the job or the options are a [*sqlgen.InputError].
func Prepare(ctx context.Context, conn *Connection, job *sqlgen.Job, options Options) (*Backfill, error) {
	options.StateDir = cmp.Or(options.StateDir, DefaultStateDir)
	if options.NoWait && !Submits(conn) {
		return nil, &sqlgen.InputError{Cause: fmt.Sprintf("--no-wait: a run on the connection %s needs lakefill until it ends", conn.Name()), Remedy: "Leave it out, or use a Databricks connection."}
	}
	if options.Concurrency < 0 || options.Concurrency > MaxConcurrency {
		return nil, &sqlgen.InputError{Cause: fmt.Sprintf("a concurrency of %d is out of range", options.Concurrency), Remedy: fmt.Sprintf("Use 1 to %d.", MaxConcurrency)}
	}
	inRange, err := job.Slices(options.From, options.To)
	if err != nil {
		return nil, err
	}
	allowed, err := parseAllowances(job, options.Allow)
	if err != nil {
		return nil, err
	}
	driver := engine.DriverOf(conn)
	query, err := job.Query(driver.Dialect())
	if err != nil {
		return nil, err
	}
	if err := settle(ctx, conn, job, options.StateDir); err != nil {
		return nil, err
	}
	target, err := driver.Open(ctx, engine.Request{Job: job, Query: query, Slices: inRange, Create: options.Create, NoStaging: options.NoStaging, Restart: options.Restart})
	if err != nil {
		return nil, err
	}
	b := &Backfill{job: job, options: options, target: target, plan: Plan{
		Connection: conn.Name(), Location: conn.Location(), Table: job.TableName(), Fingerprint: query.Fingerprint(),
	}}
	if err := b.complete(ctx, driver, allowed); err != nil {
		_ = target.Close()
		return nil, err
	}
	return b, nil
}

// Plan says what Run would do.
func (b *Backfill) Plan() Plan {
	plan := b.plan
	plan.Slices = slices.Clone(plan.Slices)
	return plan
}

// Close releases the table and removes whatever was computed and not published.
func (b *Backfill) Close() error { return b.target.Close() }

func (b *Backfill) complete(ctx context.Context, driver engine.Driver, allowed allowances) error {
	table := b.target.Describe()
	if table.ReadsTarget && b.options.NewestFirst {
		return &sqlgen.InputError{Path: b.job.Path, Cause: "the query reads its own table, so slices must go oldest first", Remedy: "Leave out --newest-first."}
	}
	b.plan.TableExists, b.plan.Unread, b.plan.Strategy = table.Exists, table.Unread, table.Strategy
	for i, s := range table.Slices {
		start, end := s.Bounds()
		b.plan.Slices = append(b.plan.Slices, SliceState{Name: s.String(), Start: start, End: end, Status: Pending, RowsBefore: table.RowsBefore[i]})
	}
	start, end := sqlgen.Step{Slices: table.Slices}.Bounds()
	b.work = engine.Work{
		Run:         engine.RunRef{Fingerprint: b.plan.Fingerprint, Start: start, End: end},
		Concurrency: cmp.Or(b.options.Concurrency, DefaultConcurrency), KeepGoing: b.options.KeepGoing, Serial: table.ReadsTarget,
	}
	if table.Conflicts && b.options.Concurrency == 0 {
		b.work.Concurrency = 1
	}
	blocked, err := b.resume(ctx, driver)
	if err != nil {
		return err
	}

	var tasks []engine.Task
	for i, s := range table.Slices {
		if b.plan.Slices[i].Status == Pending {
			tasks = append(tasks, engine.Task{
				Slice: s, RowsBefore: table.RowsBefore[i], Checks: b.job.Checks,
				AllowEmpty: allowed.cover("empty-slice", s), AllowShrink: allowed.cover("shrink", s),
			})
		}
	}
	pending := engine.SlicesOf(tasks)
	for _, batch := range b.job.Batches(pending) {
		b.work.Batches = append(b.work.Batches, tasks[:len(batch)])
		tasks = tasks[len(batch):]
	}
	if b.options.NewestFirst {
		slices.Reverse(b.work.Batches)
	}

	hazards, warnings := lintJob(b.job, driver.Dialect())
	b.plan.Warnings = warnings
	b.plan.Hazards = allowed.judge(slices.Concat(hazards, table.Hazards, timeHazards(b.job, pending, time.Now())), pending)
	b.plan.Refusals = append(refusalsOf(b.plan.Hazards), slices.Concat(table.Refusals, blocked)...)
	if target, isRemote := b.target.(remote.Target); isRemote {
		b.plan.Submission, err = target.Preview(b.work)
	}
	return err
}
