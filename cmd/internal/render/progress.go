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
type Progress struct {
	out      io.Writer
	bar      *progressbar.ProgressBar
	total    int64
	settled  int64
	rows     int64
	unstaged bool // slices are done with no word of being staged
	unread   bool // no rows are counted
}

// NewProgress starts following the plan's pending slices.
func NewProgress(out io.Writer, plan lakehouse.Plan, quiet bool) *Progress {
	if quiet {
		out = io.Discard
	}
	p := &Progress{out: out, total: tally(plan.Slices)[lakehouse.Pending].slices, unstaged: plan.Submission != nil, unread: plan.Unread}
	if IsTerminal(out) && os.Getenv("TERM") != "dumb" && p.total > 0 {
		p.bar = progressbar.NewOptions64(p.total,
			progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(24), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(true), progressbar.OptionClearOnFinish(),
			progressbar.OptionSetRenderBlankState(true))
	}
	return p
}

// Update takes news of one slice. A display that cannot be written is no reason to stop a run.
func (p *Progress) Update(s lakehouse.SliceState) {
	if s.Status != lakehouse.Staged {
		p.settled++
	}
	switch {
	case p.bar != nil && s.Status == lakehouse.Staged:
		p.rows += *s.RowsAfter
		p.bar.Describe(fmt.Sprintf("%s  %s", s.Name, count(p.rows, "row")))
		_ = p.bar.Add(1)
	case p.bar != nil && (s.Status != lakehouse.Done || p.unstaged):
		_ = p.bar.Add(1)
	case p.bar == nil && p.unread:
		fmt.Fprintf(p.out, "[%d/%d] %s %s\n", p.settled, p.total, s.Name, s.Status)
	case p.bar == nil && s.Status != lakehouse.Staged:
		fmt.Fprintf(p.out, "[%d/%d] %s %s: %s -> %s rows\n", p.settled, p.total, s.Name, s.Status, humanize.Comma(s.RowsBefore), rowsAfter(s))
	}
}

// Remaining counts the slices that have no result yet.
func (p *Progress) Remaining() int64 { return p.total - p.settled }

// Clear takes the bar off its line, until the next update.
func (p *Progress) Clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

// Finish clears the bar.
func (p *Progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}
