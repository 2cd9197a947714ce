package databricks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/watch"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// The workspace's own retries would repeat any failure: a refusal, or a write that has landed. So lakefill waits for the
// run to end, and submits the slices that met a setback as a further attempt. That keeps the plan's version as its base,
// so every guard runs again, and rows that another writer has put in a slice meanwhile still stop its write.

// lostRacesRetried is how often a slice is tried again after a lost race, besides the retries that the user asks for.
const lostRacesRetried = 3

// whyNoRetries gives "" if a failed slice can be tried again without a risk to another writer's rows.
func (t *table) whyNoRetries() string {
	switch {
	case t.driver.usesPipeline():
		return "a pipeline tries its own updates again"
	case t.request.Shelve: // which writes nothing to the table
		return ""
	case t.description.Exists && t.comparedVersion() == "":
		return "the tasks cannot read the table as the plan saw it, so a second try could discard another writer's rows"
	}
	return ""
}

// retries counts them by a slice's name.
type retries map[string]int

// next gives the part of some work to submit again, after an attempt has left these slices so. It returns nil if there is none.
// That part has the batches that met a setback, and those that were held back by them.
func (r retries) next(work engine.Work, ended []engine.SliceRecord) *engine.RetryError {
	records := map[string]engine.SliceRecord{}
	for _, record := range ended {
		records[record.Name] = record
	}
	again := work
	again.Batches = nil
	var setBack []engine.SliceRecord
	for _, batch := range work.Batches {
		var ofBatch []engine.SliceRecord
		for _, task := range batch {
			ofBatch = append(ofBatch, records[task.Slice.String()])
		}
		switch {
		case !slices.ContainsFunc(ofBatch, engine.SliceRecord.IsUnfinished):
			continue
		case r.allows(work, ofBatch):
			again.Batches = append(again.Batches, batch)
			setBack = append(setBack, slices.DeleteFunc(ofBatch, isPending)...)
		case !work.KeepGoing || work.Atomic:
			return nil
		}
	}
	if len(setBack) == 0 {
		return nil
	}

	for _, record := range setBack {
		r[record.Name]++
	}
	first := setBack[0]
	cause, _, _ := strings.Cut(first.Message, "\n")
	notice := fmt.Sprintf("%s: retry %d of %d, after: %s", first.Name, r[first.Name], retriesAfter(watch.SetbackOf(first), work), cause)
	return &engine.RetryError{Work: again, Notice: notice}
}

// allows reports whether each of a batch's slices is still to be tried, or met a setback and has a retry left.
func (r retries) allows(work engine.Work, batch []engine.SliceRecord) bool {
	for _, record := range batch {
		if !isPending(record) && r[record.Name] >= retriesAfter(watch.SetbackOf(record), work) {
			return false
		}
	}
	return true
}

func isPending(record engine.SliceRecord) bool { return record.Status == engine.Pending }

func retriesAfter(setback watch.Setback, work engine.Work) int {
	switch setback {
	case watch.LostRace:
		return lostRacesRetried + work.Pace.Retries
	case watch.Transient:
		return work.Pace.Retries
	default:
		return 0
	}
}
