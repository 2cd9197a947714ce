package executor

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// conclude reports the slices of a commit that has landed, and whether the run goes on.
// A slice is done only if the table's own receipt agrees with what was checked.
func (p *publisher[R]) conclude(ctx context.Context, staged []Staged[R], stamp engine.Stamp, receipt engine.Receipt) bool {
	outcomes := make([]engine.Outcome, len(staged))
	for i, s := range staged {
		outcomes[i] = engine.Outcome{Task: s.Task, Status: engine.Done, Rows: s.Rows, Unfilled: s.Unfilled}
	}
	mismatches := receipt.Verify(stamp.Slices)
	for _, mismatch := range mismatches {
		outcomes[mismatch.Index] = receipt.Failure(staged[mismatch.Index].Task, mismatch)
	}
	if p.work.Checksums != nil && receipt.Unreadable == nil {
		p.addChecksums(context.WithoutCancel(ctx), outcomes)
	}
	p.report(outcomes)
	return len(mismatches) == 0 || p.work.KeepGoing
}

// addChecksums notes what the slices hold. If that fails they are done all the same, and a resume can only count them.
func (p *publisher[R]) addChecksums(ctx context.Context, outcomes []engine.Outcome) {
	var oldestFirst []sqlgen.Slice
	for _, outcome := range outcomes {
		oldestFirst = append(oldestFirst, outcome.Task.Slice)
	}
	slices.SortFunc(oldestFirst, func(a, b sqlgen.Slice) int { return a.Start.Compare(b.Start) })
	checksums, err := p.work.Checksums(ctx, oldestFirst)
	if err != nil {
		return
	}
	for i := range outcomes {
		outcomes[i].Checksum = checksums[slices.Index(oldestFirst, outcomes[i].Task.Slice)]
	}
}
