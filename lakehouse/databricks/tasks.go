package databricks

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/compute"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// scriptPlan gathers what the work's statements are written from.
func (t *table) scriptPlan(work engine.Work) *script.Plan {
	hasNoTimeTravel := t.definition.Provider == sparksql.Delta && t.description.Exists && t.base.version == ""
	compared := t.comparedVersion()
	if t.shelf != nil && t.base.isTooOld { // a staging does not renew it, and its marks show other writers anyway
		compared = ""
	}
	return &script.Plan{
		Request:         t.request,
		Producer:        t.producer,
		Checks:          work.Checks,
		Staging:         t.driver.staging,
		Owner:           t.owner,
		TakesSettings:   t.driver.compute.TakesSettings(),
		Table:           t.definition,
		Slicer:          t.slicer,
		Merges:          t.merges,
		CannotRead:      t.description.CannotRead,
		Shape:           t.shape,
		ComparedVersion: compared,
		Shelf:           t.shelf,
		MayBeMasked:     hasNoTimeTravel || t.definition.Policies.MasksColumns,
	}
}

// stepsOf gives a step for each batch or, for atomic work, one for them all.
func (t *table) stepsOf(ctx context.Context, work engine.Work) ([]script.Step, error) {
	batchesPerStep := 1
	if work.Atomic {
		batchesPerStep = max(1, len(work.Batches))
	}
	plan := t.scriptPlan(work)
	var steps []script.Step
	for batches := range slices.Chunk(work.Batches, batchesPerStep) {
		step, err := plan.Step(ctx, batches...)
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// tasksOf shares the work's steps out among tasks. It gives each task's script, and the records of those that replace slices.
func (t *table) tasksOf(ctx context.Context, work engine.Work) ([]compute.Script, []store.Task, error) {
	steps, err := t.stepsOf(ctx, work)
	if err != nil {
		return nil, nil, err
	}
	// One task is kept for after a failure. Beyond the rest, each does several steps in turn.
	mostTasks := compute.MostTasks(widthOf(work)) - 1
	stepsPerTask := max(1, (len(steps)+mostTasks-1)/mostTasks)
	shares := slices.Collect(slices.Chunk(steps, stepsPerTask))
	// A task waits for the whole wave before it, so those at one place in their waves never run at once.
	lanes := min(widthOf(work), len(shares))

	var scripts []compute.Script
	var records []store.Task
	for i, share := range shares {
		turn := script.Turn{Lane: i % lanes, IsLast: i+lanes >= len(shares)}
		taskScript, record, err := t.taskOf(share, turn)
		if err != nil {
			return nil, nil, err
		}
		scripts = append(scripts, taskScript)
		records = append(records, record)
	}
	if len(records) > 0 && t.scriptPlan(work).SharesStaging() {
		scripts = append(scripts, cleanupAfter(records[:lanes]))
	}
	return scripts, records, nil
}

// cleanupAfter gives the task that drops the lanes' staging tables after a failure, whether or not lakefill is watching.
func cleanupAfter(firstWave []store.Task) compute.Script {
	var tables []string
	for _, task := range firstWave {
		tables = append(tables, task.Staging...)
	}
	return compute.Script{Key: "after_failure", Statements: script.AfterFailure(tables), AfterFailure: true}
}

// taskOf takes the turn of the task's last step.
func (t *table) taskOf(steps []script.Step, lastTurn script.Turn) (compute.Script, store.Task, error) {
	var all []sqlgen.Slice
	for _, step := range steps {
		all = append(all, step.Slices...)
	}
	record := store.Task{Key: "slice_" + script.KeyOf(t.request.Job.Grain, all)}
	var statements []string
	for i, step := range steps {
		turn := script.Turn{Lane: lastTurn.Lane, IsLast: lastTurn.IsLast && i == len(steps)-1, Task: record.Key, StartsTask: i == 0}
		ofStep, err := step.Statements(turn)
		if err != nil {
			return compute.Script{}, store.Task{}, err
		}
		statements = append(statements, ofStep...)
		record.Steps = append(record.Steps, namesOf(step.Slices))
		if table := step.StagingTable(turn); table != "" && !slices.Contains(record.Staging, table) {
			record.Staging = append(record.Staging, table)
		}
	}
	return compute.Script{Key: record.Key, Statements: statements, Slices: len(all)}, record, nil
}

func namesOf(some []sqlgen.Slice) []string {
	names := make([]string, len(some))
	for i, slice := range some {
		names[i] = slice.String()
	}
	return names
}

func layoutOf(work engine.Work, folderFor func(hash string) string) compute.Layout {
	return compute.Layout{Width: widthOf(work), KeepGoing: work.KeepGoing, TimeoutPerSlice: work.Pace.Timeout, FolderFor: folderFor}
}

// widthOf gives how many of the work's tasks run at once.
func widthOf(work engine.Work) int {
	if work.Serial {
		return 1
	}
	return work.Concurrency
}
