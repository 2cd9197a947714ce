package pyspark

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// frameCall is one call of [frameFunction] in a bound statement.
type frameCall struct {
	start, end int               // its offsets
	arguments  map[string]string // as text, by their names
}

// key is the same for all calls for one batch.
func (c frameCall) key() string { return fmt.Sprintf("%q", c.arguments) }

func frameCallsIn(code []token.Token) []frameCall {
	var calls []frameCall
	for i := 0; i+1 < len(code); i++ {
		if code[i].Is(frameFunction) && code[i+1].Is("(") {
			calls = append(calls, readFrameCall(code[i:]))
		}
	}
	return calls
}

// readFrameCall takes tokens that start with a call, whose arguments are names and values in turn.
func readFrameCall(code []token.Token) frameCall {
	call := frameCall{start: code[0].Offset, arguments: map[string]string{}}
	const firstArgument = 2
	var texts []string
	from, depth := firstArgument, 1
	for i := firstArgument; i < len(code) && depth > 0; i++ {
		switch {
		case code[i].Is("("):
			depth++
		case code[i].Is(")"):
			depth--
		}
		if depth == 0 || depth == 1 && code[i].Is(",") {
			texts = append(texts, textOfLiteral(code[from:i]))
			from = i + 1
		}
		call.end = code[i].End()
	}
	for i := 0; i+1 < len(texts); i += 2 {
		call.arguments[texts[i]] = texts[i+1]
	}
	return call
}

// textOfLiteral reads what a marker was bound to: a date, an instant, a number, a boolean, or a text as QuoteText spells it.
func textOfLiteral(literal []token.Token) string {
	var text strings.Builder
	for i, t := range literal {
		switch {
		case t.Kind == token.String:
			text.WriteString(t.Value())
		case t.Kind == token.Number && i >= 2 && literal[i-2].Is("chr"):
			character, _ := strconv.ParseUint(t.Text, 10, 8) // lakefill wrote it
			text.WriteByte(byte(character))
		case t.Kind == token.Number || t.Is("-", "TRUE", "FALSE"):
			text.WriteString(strings.ToLower(t.Text))
		}
	}
	return text.String()
}

// frames are the temporary views that hold the function's DataFrames. The client drops those that are left at the end.
type frames struct {
	mutex sync.Mutex
	views map[string]string // by their call's key
	made  int
}

func newFrames() *frames { return &frames{views: map[string]string{}} }

func (f *frames) areUsed() bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.made > 0
}

func (f *frames) viewOf(call frameCall) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.views[call.key()]
}

// nameFor gives the name that the call's view has, or a new one.
func (f *frames) nameFor(call frameCall, sessionID string) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if view := f.views[call.key()]; view != "" {
		return view
	}
	f.made++
	return fmt.Sprintf("%s_%.8s_%d", frameFunction, sessionID, f.made)
}

func (f *frames) note(call frameCall, view string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.views[call.key()] = view
}

// take forgets a call's view, and gives its name or "".
func (f *frames) take(call frameCall) string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	view := f.views[call.key()]
	delete(f.views, call.key())
	return view
}

type viewRequest struct {
	View    string            `json:"view"`
	Slice   map[string]string `json:"slice,omitempty"`
	Borrows map[string]string `json:"borrows,omitempty"`
}

// putViews puts a view in the place of each call. It has the function build those that are missing or, if asked, all of them.
func (s *session) putViews(ctx context.Context, statement string, calls []frameCall, afresh bool) (string, error) {
	var out strings.Builder
	copied := 0
	for _, call := range calls {
		view := s.frames.viewOf(call)
		if view == "" || afresh {
			view = s.frames.nameFor(call, s.id)
			if err := s.build(ctx, call, view); err != nil {
				return "", err
			}
		}
		out.WriteString(statement[copied:call.start] + view)
		copied = call.end
	}
	return out.String() + statement[copied:], nil
}

// build has the function called in the job's time zone, which Spark fixes in a DataFrame as it analyses that.
func (s *session) build(ctx context.Context, call frameCall, view string) error {
	zone := map[string]string{}
	for key, value := range s.currentSettings() {
		if driver.PurposeOf(key) == driver.ForDates {
			zone[key] = value
		}
	}
	if err := ask(ctx, s.client, "build", viewRequest{View: view, Slice: call.arguments, Borrows: zone}, nil); err != nil {
		return err
	}
	s.frames.note(call, view)
	return nil
}

// dropViews is for those whose rows have been stored. A long run would otherwise keep every DataFrame alive.
func (s *session) dropViews(ctx context.Context, calls []frameCall) {
	for _, call := range calls {
		if view := s.frames.take(call); view != "" {
			_ = ask(ctx, s.client, "drop", viewRequest{View: view}, nil) // the client tries again at the end
		}
	}
}
