package databricks

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
)

// A declarative pipeline computes its rows with its own code, and no guard can run inside its update.
// So the job's query is checked beforehand in its place, and the table is read back afterwards.

// findSessionForCheck asks for the warehouse in the job's time zone. Without that, the update goes unchecked.
func (t *table) findSessionForCheck(ctx context.Context) (err error) {
	t.checkSession, err = t.driver.zones.sessionFor(ctx, t.request.Job)
	if errors.Is(err, engine.ErrOtherZone) {
		return nil
	}
	return err
}

func (t *table) canCheckBeforeUpdate() bool { return t.checkSession != nil }

func (t *table) hazardsOfUpdate() []engine.Hazard {
	const noGuards = "the pipeline computes the rows with its own code, and no guard can run inside its update. "
	if t.canCheckBeforeUpdate() {
		return []engine.Hazard{{Name: engine.Unstaged.Name, Message: noGuards + "The job's query is checked beforehand in its place."}}
	}
	hazards := []engine.Hazard{{
		Name: engine.Unstaged.Name,
		Message: noGuards + "Nothing is checked beforehand either, which needs a warehouse that computes in the job's time zone, " +
			"so an empty result would empty the range.",
	}}
	if t.producer.HasChecks() {
		hazards = append(hazards, engine.Hazard{Name: "unchecked", Message: "the job's checks cannot run on this connection."})
	}
	return hazards
}

// draftUpdate makes an attempt's request one update for all of the work.
func (t *table) draftUpdate(ctx context.Context, work engine.Work, attempt *store.Attempt) error {
	// The update runs none of these steps, but a batch whose columns do not fit should fail the plan.
	if _, err := t.stepsOf(ctx, work); err != nil {
		return err
	}
	all := slicesOf(work)
	flow, err := remote.FlowOf(ctx, t.driver.client, t.driver.compute.ID, t.request.Job.Table)
	if err != nil {
		return fmt.Errorf("looking for the table's flow in the pipeline %s: %w", t.driver.compute.ID, err)
	}
	attempt.Tasks = []store.Task{{Key: remote.UpdateKey, Steps: [][]string{namesOf(all)}}}
	attempt.Update = remote.NewUpdate(t.driver.compute.ID, flow, t.slicer.Predicate(all...))
	return nil
}

// prepareUpdate checks what it can, and notes in the attempt the counts that it found and the latest update before this one.
func (t *table) prepareUpdate(ctx context.Context, work engine.Work, attempt *store.Attempt) error {
	if t.canCheckBeforeUpdate() {
		check := queryCheck{table: t, plan: t.scriptPlan(work), rows: map[string]int64{}}
		for _, batch := range work.Batches {
			if err := check.batch(ctx, batch); err != nil {
				return err
			}
		}
		if len(check.refusals) > 0 {
			return &lakehouse.RefusalError{Reasons: check.refusals}
		}
		attempt.CheckedRows = check.rows
	}

	// Another writer is looked for as late as possible.
	if t.base.version != "" {
		sinceBase, err := t.commitsSinceBase(ctx)
		if err != nil {
			return err
		}
		if err := t.checkUnchanged(ctx, sinceBase, work); err != nil {
			return err
		}
	}
	var err error
	attempt.Update.After, err = remote.LatestUpdate(ctx, t.driver.client, attempt.Update.PipelineID)
	return err
}

// queryCheck runs the guards and checks on the job's query, and gathers what they find.
type queryCheck struct {
	table *table
	plan  *script.Plan

	rows     map[string]int64 // by a slice's name
	refusals []string
}

func (c *queryCheck) batch(ctx context.Context, batch []engine.Task) error {
	step, err := c.plan.Step(ctx, batch)
	if err != nil {
		return err
	}
	relation := step.FirstBatch()
	counts, stray, err := c.table.format.On(c.table.checkSession).Counter().CountResult(ctx, relation, step.Slices)
	if err != nil {
		return fmt.Errorf("checking %s: %w", step.Name(), err)
	}
	if stray != "" {
		c.refusals = append(c.refusals, fmt.Sprintf("%s: %v", step.Name(), guard.StrayRow(stray, c.plan.Request.Job.Grain)))
	}
	for i, task := range batch {
		c.rows[task.Slice.String()] = counts[i].Rows
		refusal, err := c.refusalOf(ctx, task, counts[i].Rows, relation)
		if err != nil {
			return fmt.Errorf("checking %s: %w", task.Slice, err)
		}
		if refusal != "" {
			c.refusals = append(c.refusals, fmt.Sprintf("%s: %s", task.Slice, refusal))
		}
	}
	return nil
}

// refusalOf says why a slice with this many rows in a relation must not be published, or "" if it may be.
func (c *queryCheck) refusalOf(ctx context.Context, task engine.Task, rows int64, relation string) (string, error) {
	if refusal := guard.Refusal(task, rows); refusal != "" || !c.plan.Checks.Any() {
		return refusal, nil
	}
	return c.plan.Checks.Refusal(ctx, c.table.reader, c.plan.Subject(task, jobQueryMark+relation))
}
