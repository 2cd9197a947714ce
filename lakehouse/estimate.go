package lakehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
)

// Price is what a connection charges. Either part may be 0.
type Price struct {
	PerTB    float64 `json:"per_tb,omitempty"` // read, in units of 10^12 bytes
	PerHour  float64 `json:"per_hour,omitempty"`
	Currency string  `json:"currency,omitempty"` // only shown
}

const (
	bytesPerTB     = 1e12
	secondsPerHour = 3600
)

// cost gives nil if there is no price, or if a figure that the price needs is not known.
func (p Price) cost(bytes *int64, seconds *float64) *float64 {
	isFree := p.PerTB == 0 && p.PerHour == 0
	lacksBytes := p.PerTB > 0 && bytes == nil
	lacksTime := p.PerHour > 0 && seconds == nil
	if isFree || lacksBytes || lacksTime {
		return nil
	}
	var total float64
	if bytes != nil {
		total += p.PerTB * float64(*bytes) / bytesPerTB
	}
	if seconds != nil {
		total += p.PerHour * *seconds / secondsPerHour
	}
	return &total
}

// Estimate is what the pending slices would take. Only its Sample is measured. A nil figure is not known.
type Estimate struct {
	BytesToRead *int64   `json:"bytes_to_read"`
	BytesBasis  string   `json:"bytes_basis,omitempty"` // where that figure comes from
	Seconds     *float64 `json:"seconds"`               // the sample's, for every slice in turn
	Cost        *float64 `json:"cost"`
	Price       Price    `json:"price,omitzero"`
	Sample      *Sample  `json:"sample,omitempty"`
}

// Sample is one slice, computed and not published.
type Sample struct {
	Slice   string   `json:"slice"`
	Rows    int64    `json:"rows"`
	Seconds float64  `json:"seconds"`
	Cost    *float64 `json:"cost"`
}

// isTimed reports whether the estimate needs a sample.
func (o Options) isTimed() bool { return o.Sample || o.MaxCost > 0 && o.Price.PerHour > 0 }

// tryAndPrice tries the query and estimates the run, as far as the options ask.
func (b *Backfill) tryAndPrice(ctx context.Context) (err error) {
	o := b.options
	if b.draft.summary.Unread || len(b.draft.tasks()) == 0 {
		return nil
	}
	o.OnStep("Estimating the work on " + b.table.Job.TableName())
	var sample *Sample
	if o.isTimed() || o.Twice {
		sample, err = b.tryQuery(ctx)
		if err != nil {
			return err
		}
	}
	if !o.isTimed() && !o.Measure && o.MaxCost == 0 {
		return nil
	}

	sizes := b.table.Reader().Sizes(ctx, b.draft.slicesToWrite())
	b.draft.noteSizes(sizes.Stored)
	estimate := &Estimate{BytesToRead: engine.Counted(sizes.Read), BytesBasis: sizes.Basis, Price: o.Price}
	pending := float64(len(b.draft.tasks()))
	if o.isTimed() {
		estimate.Sample = sample
		estimate.Seconds = new(sample.Seconds * pending)
	}
	estimate.Cost = o.Price.cost(estimate.BytesToRead, estimate.Seconds)
	if estimate.Cost != nil && estimate.Sample != nil {
		estimate.Sample.Cost = new(*estimate.Cost / pending)
	}
	b.draft.summary.Estimate = estimate
	b.draft.refuse(overBudget(estimate.Cost, o.MaxCost)...)
	return ctx.Err()
}

// tryQuery computes one slice and, with Twice, computes it again.
func (b *Backfill) tryQuery(ctx context.Context) (*Sample, error) {
	trial, err := b.table.Try(ctx, slices.Concat(b.batches()...), b.pace)
	if err != nil {
		return nil, err
	}
	sample := &Sample{Slice: trial.Slice.String(), Rows: trial.Digest.Rows, Seconds: trial.Took.Seconds()}
	if !b.options.Twice {
		return sample, nil
	}
	found, err := b.table.TryAgain(ctx, trial, b.pace)
	if err != nil {
		return nil, err
	}
	b.draft.note(found)
	if len(found.Refusals) == 0 {
		b.draft.summary.Repeatable = sample.Slice
	}
	return sample, nil
}

// noteSizes takes one for each slice that has a task, or none.
func (d *draft) noteSizes(stored []int64) {
	for i, planned := range d.slices {
		if planned.task != nil && len(stored) > 0 {
			d.slices[i].state.BytesBefore = new(stored[0])
			stored = stored[1:]
		}
	}
}

// overBudget gives a refusal unless the cost is known to be within the limit.
func overBudget(cost *float64, limit float64) []string {
	switch {
	case limit == 0:
		return nil
	case cost == nil:
		return []string{fmt.Sprintf("%s: the engine does not say how many bytes the query reads, so the cost is not known.\n"+
			"  Price the connection by the hour, or leave out %[1]s.", option.MaxCost)}
	case *cost > limit:
		return []string{tooCostly("the run is", *cost, limit)}
	}
	return nil
}

func tooCostly(subject string, cost, limit float64) string {
	return fmt.Sprintf("%s estimated to cost %.6g, and %s is %.6g.\n  Narrow the range, or raise the limit.",
		subject, cost, option.MaxCost, limit)
}
