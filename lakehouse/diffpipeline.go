package lakehouse

import (
	"context"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// DiffPipeline compares each job of a pipeline with its table, as [DiffJob] does, in the order of running.
// A slice that reads one which would change cannot be computed truthfully. It is left out, and named in its diff's NotCompared.
func DiffPipeline(ctx context.Context, jobs []*sqlgen.Job, options PipelineOptions, samples int) ([]Diff, error) {
	if err := checkSamples(samples); err != nil {
		return nil, err
	}
	planner, jobs, err := newPipelinePlanner(ctx, &Pipeline{options: options.Options}, jobs, options)
	if err != nil {
		return nil, err
	}
	if _, err := planner.chooseMembers(ctx, jobs); err != nil {
		return nil, err
	}
	diffs := []Diff{}
	for _, r := range planner.rebuilders {
		diff, err := diffRebuild(ctx, r.member.conn, r.rebuild, JobDiffOptions{Options: r.member.options, Samples: samples})
		if err != nil {
			return nil, err
		}
		if len(diff.Slices) > 0 || diff.NotCompared != "" {
			diffs = append(diffs, *diff)
		}
	}
	return diffs, nil
}

// diffRebuild compares the slices that were asked for and read no change. It notes, for later rebuilds, which slices may change.
func diffRebuild(ctx context.Context, conn *Connection, rebuild *dag.Rebuild, options JobDiffOptions) (*Diff, error) {
	isProgram := job.ProgramOf(rebuild.Job) != nil
	var toCompare, leftOut []sqlgen.Slice
	for _, slice := range rebuild.Slices {
		switch {
		case rebuild.ReadsChange(slice), isProgram && rebuild.WasAskedFor(slice):
			leftOut = append(leftOut, slice)
		case rebuild.WasAskedFor(slice):
			toCompare = append(toCompare, slice)
		}
	}

	diff := emptyDiff(conn, rebuild.Job, rebuild.Slices)
	if len(toCompare) > 0 {
		var err error
		options.Options = options.choosing(toCompare)
		if diff, err = DiffJob(ctx, conn, rebuild.Job, options); err != nil {
			return nil, err
		}
	}
	diff.Job = rebuild.Job.Path

	mayChange := map[string]bool{}
	for _, slice := range leftOut {
		mayChange[slice.String()] = true
	}
	for i, slice := range toCompare {
		mayChange[slice.String()] = diff.Slices[i].Verdict != VerdictSame
	}
	rebuild.Changed = slices.DeleteFunc(slices.Clone(rebuild.Slices), func(slice sqlgen.Slice) bool { return !mayChange[slice.String()] })

	if len(leftOut) > 0 {
		diff.NotCompared = job.Describe(leftOut)
		diff.Notes = append(diff.Notes, whyNotCompared(rebuild, diff.NotCompared))
	}
	return diff, nil
}

func whyNotCompared(rebuild *dag.Rebuild, names string) string {
	if job.ProgramOf(rebuild.Job) != nil {
		return "Not compared: " + names + ". A program does its own write, so its rows cannot be seen first."
	}
	var changing []string
	for _, earlier := range rebuild.After {
		if name := earlier.Table.Name(); len(earlier.Changed) > 0 && !slices.Contains(changing, name) {
			changing = append(changing, name)
		}
	}
	return "Not compared: " + names + ". The job reads rows of " + strings.Join(changing, " and ") + " that a run may change first."
}

// emptyDiff compares none of these slices.
func emptyDiff(conn *Connection, of *sqlgen.Job, all []sqlgen.Slice) *Diff {
	start, end := sqlgen.Range(all).Bounds()
	return &Diff{
		Connection: conn.Name(),
		Table:      of.TableName(),
		Grain:      of.Grain,
		Where:      job.ScopeOf(of),
		Slices:     []SliceDiff{},
		Notes:      []string{},
		Total: SliceDiff{
			Name:    job.Describe(all),
			Start:   start,
			End:     end,
			Verdict: VerdictUnknown,
			Columns: []ColumnDiff{},
			Samples: []RowSample{},
		},
	}
}
