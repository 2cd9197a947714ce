package render

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lakefill/lakefill/lakehouse"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Progress follows a run: as a bar on a terminal, and elsewhere as a line for each slice.
// It ignores errors, since a display that cannot be written is no reason to stop a run.
type Progress struct {
	out         io.Writer
	bar         *progressbar.ProgressBar // nil if there is none
	isSubmitted bool                     // the engine runs it by itself, and tells of no slice that is staged
	countsRows  bool

	total      int64
	finished   int64 // slices that have a result, good or bad
	stagedRows int64
}

// NewProgress starts following the plan's pending slices.
func NewProgress(out io.Writer, plan lakehouse.Plan) *Progress {
	p := &Progress{
		out:         out,
		total:       totalOf(plan.Slices, lakehouse.Pending).slices,
		isSubmitted: plan.Submission != nil,
		countsRows:  !plan.Unread,
	}
	if canDraw(out) && p.total > 0 {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(out),
			progressbar.OptionSetWidth(24),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(true),
			progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true),
		)
	}
	return p
}

// Update takes news of one slice.
func (p *Progress) Update(slice lakehouse.SliceState) {
	if !awaitsCommit(slice) {
		p.finished++
	}
	if p.bar != nil {
		p.advanceBar(slice)
	} else {
		p.printLine(slice)
	}
}

// awaitsCommit reports whether a slice is computed, and more news of it is to come.
func awaitsCommit(slice lakehouse.SliceState) bool {
	return slice.Status == lakehouse.Staged && slice.StagedAt.IsZero()
}

// advanceBar counts a slice as soon as it is staged, which is the slow part, and not again when it is done.
func (p *Progress) advanceBar(slice lakehouse.SliceState) {
	isKept := slice.Status == lakehouse.Done || !slice.StagedAt.IsZero()
	if isKept && !p.isSubmitted {
		return
	}
	if slice.Status == lakehouse.Staged {
		p.stagedRows += *slice.RowsAfter
		p.bar.Describe(slice.Name + "  " + count(p.stagedRows, "row"))
	}
	_ = p.bar.Add(1)
}

func (p *Progress) printLine(slice lakehouse.SliceState) {
	line := fmt.Sprintf("[%d/%d] %s %s", p.finished, p.total, slice.Name, slice.Status)
	switch {
	case !p.countsRows:
		fmt.Fprintln(p.out, line)
	case !awaitsCommit(slice):
		before, after := humanize.Comma(slice.RowsBefore), optionalCount(slice.RowsAfter)
		fmt.Fprintf(p.out, "%s: %s -> %s rows%s\n", line, before, after, unfilledNote(slice))
	}
}

// Remaining counts the slices that have no result yet.
func (p *Progress) Remaining() int64 { return p.total - p.finished }

// Clear takes the bar off its line, until the next update.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// Finish clears the bar for good.
func (p *Progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
