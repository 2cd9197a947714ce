package render

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// Counter shows on a terminal how many slices some work has been through. Elsewhere it shows nothing.
type Counter struct {
	out  io.Writer
	verb string

	mutex sync.Mutex
	bar   *progressbar.ProgressBar // nil until the first slice
}

// NewCounter takes what the work does to a slice, such as "Comparing".
func NewCounter(out io.Writer, verb string) *Counter { return &Counter{out: out, verb: verb} }

// Add counts one of this many slices. It may be called concurrently.
func (c *Counter) Add(name string, total int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.bar == nil {
		c.bar = newBar(c.out, int64(total))
	}
	if c.bar != nil {
		c.bar.Describe(c.verb + " " + name)
		_ = c.bar.Add(1)
	}
}

// Finish clears the display.
func (c *Counter) Finish() {
	if c.bar != nil {
		_ = c.bar.Finish()
	}
}

// newBar gives nil unless the output is a terminal that can draw one.
func newBar(out io.Writer, total int64) *progressbar.ProgressBar {
	if !IsTerminal(out) || os.Getenv("TERM") == "dumb" || total == 0 {
		return nil
	}
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(true),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(true),
	)
}
