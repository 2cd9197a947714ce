package python

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
)

// message is a line of JSON to the package. Its kind is say, end, cancel, or that of a request.
type message struct {
	Kind string `json:"kind"`
	ID   int    `json:"id,omitempty"` // of the request that is made or cancelled
	Body any    `json:"body,omitempty"`
	// RunsToEnd marks a request that is never cancelled, and that the package must let finish even if the program goes.
	RunsToEnd bool `json:"runs_to_end,omitempty"`
}

// answer is a line of JSON from the package, after its opening: the reply to a request, or an interrupt.
type answer struct {
	ID        int
	Body      json.RawMessage
	Interrupt bool
}

// wire is the line to the package. It may be used concurrently.
type wire struct {
	in   *json.Decoder
	gone chan struct{} // closed once the package has hung up

	mutex   sync.Mutex
	out     *json.Encoder
	lastID  int
	waiting map[int]chan json.RawMessage
}

func newWire(in io.Reader, out io.Writer) *wire {
	return &wire{
		in:      json.NewDecoder(in),
		gone:    make(chan struct{}),
		out:     json.NewEncoder(out),
		waiting: map[int]chan json.RawMessage{},
	}
}

// listen hands each reply to its request. It calls interrupt when the package asks for that, and when it hangs up.
func (w *wire) listen(interrupt func()) {
	defer close(w.gone)
	defer interrupt()
	for {
		var next answer
		if w.in.Decode(&next) != nil {
			return
		}
		if next.Interrupt {
			interrupt()
		} else if replies := w.take(next.ID); replies != nil {
			replies <- next.Body
		}
	}
}

func (w *wire) send(m message) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	_ = w.out.Encode(m) // listen finds that the package has gone
}

// expect gives a new request its id, and the channel for its reply.
func (w *wire) expect() (int, chan json.RawMessage) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.lastID++
	w.waiting[w.lastID] = make(chan json.RawMessage, 1)
	return w.lastID, w.waiting[w.lastID]
}

func (w *wire) take(id int) chan json.RawMessage {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	replies := w.waiting[id]
	delete(w.waiting, id)
	return replies
}

var errGone = errors.New("the Python program has gone")

// Ask is as pyspark.Client describes.
func (w *wire) Ask(ctx context.Context, kind string, request, reply any) error {
	id, replies := w.expect()
	w.send(message{Kind: kind, ID: id, Body: request, RunsToEnd: ctx.Done() == nil})
	stopWatching := context.AfterFunc(ctx, func() { w.send(message{Kind: "cancel", ID: id}) })
	defer stopWatching()
	select {
	case body := <-replies:
		return json.Unmarshal(body, reply)
	case <-w.gone:
		return errGone
	}
}

// Write has the package print what the command would on standard error.
func (w *wire) Write(text []byte) (int, error) {
	if len(text) > 0 {
		w.send(message{Kind: "say", Body: string(text)})
	}
	return len(text), nil
}
