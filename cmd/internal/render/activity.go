package render

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// eraseLine takes the cursor to the start of its line, and clears that.
const eraseLine = "\r\x1b[K"

// Activity shows on a terminal what a command is doing, and for how long it has been at work. Elsewhere it shows nothing.
// It keeps quiet for the first second, so that a quick command does not flicker. It may be used concurrently.
type Activity struct {
	out     io.Writer
	started time.Time

	mutex   sync.Mutex
	doing   string
	isDrawn bool
	timer   *time.Timer // nil if there is no terminal, or once it has finished
}

// StartActivity starts the display. The caller finishes it before it prints its result.
func StartActivity(out io.Writer, doing string) *Activity {
	a := &Activity{out: out, started: time.Now(), doing: doing}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if canDraw(out) {
		a.timer = time.AfterFunc(time.Second, a.draw)
	}
	return a
}

func canDraw(out io.Writer) bool { return IsTerminal(out) && os.Getenv("TERM") != "dumb" }

// Set says what is being done now.
func (a *Activity) Set(doing string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.doing = doing
}

func (a *Activity) draw() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.timer == nil {
		return
	}
	// A line that wraps could not be erased.
	fmt.Fprintf(a.out, "%s%.68s (%s)", eraseLine, a.doing, time.Since(a.started).Round(time.Second))
	a.isDrawn = true
	a.timer.Reset(time.Second / 2)
}

// Aside takes the display off its line while something else is printed.
func (a *Activity) Aside(write func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.isDrawn {
		fmt.Fprint(a.out, eraseLine)
		a.isDrawn = false
	}
	write()
}

// Finish clears the display for good.
func (a *Activity) Finish() { a.Aside(func() { a.timer = nil }) }
