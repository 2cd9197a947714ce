package lakehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// JobDiffOptions say which slices of a job to compare. Of their Options, only those of the selection, AddColumns,
// Concurrency, MemoryLimit, Timeout, Notice and OnStep have an effect.
type JobDiffOptions struct {
	Options
	Samples int // how many differing rows to show for each slice, up to [MaxSamples]
}

// DiffJob computes a job's slices and compares them with its table. It writes nothing, and takes no lease.
// A slice that cannot be computed is no error: it has a Problem.
func DiffJob(ctx context.Context, conn *Connection, whole *sqlgen.Job, options JobDiffOptions) (*Diff, error) {
	options.Options = options.withDefaults()
	if err := checkSamples(options.Samples); err != nil {
		return nil, err
	}
	if err := options.validate(conn); err != nil {
		return nil, err
	}
	limits, err := options.pace()
	if err != nil {
		return nil, err
	}
	options.OnStep("Reading " + whole.TableName())
	table, err := openToCompare(ctx, conn, whole, options.Options)
	if err != nil {
		return nil, err
	}
	defer table.Close()

	all := table.Describe().Slices
	how := options.preview(limits)
	how.ByRow = true
	how.Samples = options.Samples
	search := inspect.TypoSearch{Table: table, Driver: engine.DriverOf(conn), Limits: limits, Notice: options.Notice}
	if err := refuseWrongSelection(ctx, search); err != nil {
		return nil, err
	}
	changes := table.Preview(ctx, all, how)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	diff := newDiff("", conn, table, changes)
	diff.Job = whole.Path
	diff.Notes = notesOnJob(table, conn)
	diff.addOutcomes(changes)
	return diff, nil
}

func (o Options) preview(limits *pace.Pace) inspect.Preview {
	return inspect.Preview{Concurrency: cmp.Or(o.Concurrency, DefaultConcurrency), Limits: limits, OnStep: o.OnStep}
}

func openToCompare(ctx context.Context, conn *Connection, whole *sqlgen.Job, options Options) (inspect.Table, error) {
	if job.ProgramOf(whole) != nil {
		return inspect.Table{}, &sqlgen.InputError{
			Path:   whole.Path,
			Cause:  "a program does its own write, so its rows cannot be seen first",
			Remedy: "Run it, with " + option.Canary + " for one slice, and compare that run.",
		}
	}
	script, err := fitScript(ctx, conn, whole)
	if err != nil {
		return inspect.Table{}, err
	}
	scoped, chosen, err := options.selectIn(script.job)
	if err != nil {
		return inspect.Table{}, err
	}
	options.Create = true // a missing table is compared as an empty one
	compute, err := computeOf(conn, scoped, options)
	if err != nil {
		return inspect.Table{}, err
	}
	request := engine.Request{Job: scoped, Producer: compute, Slices: chosen, MemoryLimit: options.MemoryLimit, Restart: true}
	opened, err := engine.DriverOf(conn).Open(ctx, request)
	if err != nil {
		return inspect.Table{}, err
	}
	table := inspect.Table{Table: opened, Job: scoped}
	if err := checkComparable(table, script); err != nil {
		_ = table.Close() // the first error says more
		return inspect.Table{}, err
	}
	return table, nil
}

func checkComparable(table inspect.Table, script fittedScript) error {
	if err := script.check(table.Describe()); err != nil {
		return err
	}
	if err := checkReadable(table); err != nil {
		return err
	}
	if key := job.RowKeyOf(table.Job); len(key) != len(table.RowKey()) {
		cause := fmt.Sprintf("%s does not have every column of the key %s", table.Job.TableName(), strings.Join(key, ", "))
		return table.Job.KeyError("key", cause, "Name the table's columns that identify a row.")
	}
	return table.CheckSelection()
}

// refuseWrongSelection stops a comparison that would miss the table's rows, because the job spells their dates or values otherwise.
func refuseWrongSelection(ctx context.Context, search inspect.TypoSearch) error {
	spelling, err := search.Spelling(ctx)
	if err != nil {
		return err
	}
	table := search.Describe()
	tasks := make([]engine.Task, len(table.Slices))
	for i, slice := range table.Slices {
		tasks[i] = engine.Task{Slice: slice, RowsBefore: table.RowsBefore[i]}
	}
	typos, err := search.Run(ctx, tasks)
	if reasons := slices.Concat(spelling.Refusals, typos.Refusals); len(reasons) > 0 {
		return &RefusalError{Reasons: reasons}
	}
	return err
}

// notesOnJob says what may make the job's rows other than those that a run would write.
func notesOnJob(table inspect.Table, conn *Connection) []string {
	notes := []string{}
	if !table.Describe().Exists {
		notes = append(notes, "There is no table "+table.Job.TableName()+" yet.")
	}
	if table.Describe().ReadsItself {
		notes = append(notes, "The query reads its own table, and saw it as it is now. "+
			"In a run, each slice would see the new rows of those before it.")
	}
	hazards, _ := hazard.OfJob(table.Job, dialectOf(conn), table.Describe().Slices)
	for _, found := range hazards {
		notes = append(notes, fmt.Sprintf("A run would have to allow %s: %s", found.Name, found.Message))
	}
	return notes
}

// addProblems marks each slice that could not be compared.
func (d *Diff) addProblems(changes []inspect.Change) {
	var rowsErr error
	for i, change := range changes {
		if err := cmp.Or(change.After.Err, change.Before.Err); err != nil {
			d.Slices[i].markUnknown(err)
			d.Total.markUnknown(err)
		} else {
			rowsErr = cmp.Or(rowsErr, change.RowsErr)
		}
	}
	d.noteRowsNotCompared(rowsErr)
}

// addOutcomes gives each slice its problem, and the diff the selection that would mend the table.
func (d *Diff) addOutcomes(changes []inspect.Change) {
	d.addProblems(changes)
	var differing []sqlgen.Slice
	for i, change := range changes {
		if d.Slices[i].Problem == "" && !change.IsSame() {
			differing = append(differing, change.Slice)
		}
	}
	if len(differing) > 0 {
		selection := job.SelectionOf(differing)
		d.Dates = selection.Dates
		d.Values = selection.Values
	}
}

func (s *SliceDiff) markUnknown(err error) {
	s.Verdict = VerdictUnknown
	s.Changed = nil
	s.RowsChange = nil
	s.Problem = err.Error()
}

// skipUnchanged takes the task from each slice whose rows the query would not change.
func (p planner) skipUnchanged(ctx context.Context) error {
	if !p.options.OnlyChanged || !p.role.seesItsSources() {
		return nil
	}
	table := p.table.Describe()
	toWrite := p.draft.slicesToWrite()
	if len(toWrite) == 0 {
		return nil
	}
	changes := p.table.Preview(ctx, toWrite, p.options.preview(p.pace))
	for i := range p.draft.slices {
		planned := &p.draft.slices[i]
		if planned.task == nil {
			continue
		}
		// A slice that cannot be compared is left to the run, which will say what is wrong with it.
		isSame := changes[0].IsSame()
		changes = changes[1:]
		switch {
		case isSame:
			planned.task = nil
			planned.state.Status = Skipped
			planned.state.RowsAfter = new(planned.state.RowsBefore)
		case table.ReadsItself: // the later slices were compared on top of this one's old rows
			return ctx.Err()
		}
	}
	return ctx.Err()
}
