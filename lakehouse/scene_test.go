package lakehouse_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/enginetest"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

// The tests run on a simulated clock, which starts on 1 January 2000. So their tables are of the December before.
func december(day int) string { return fmt.Sprintf("1999-12-%02d", day) }

// workspace is a lake in memory and a state folder, and what lakefill has said to its user.
type workspace struct {
	*testing.T
	lake     *enginetest.Lake
	stateDir string

	mutex   sync.Mutex
	notices []string
	events  []lakehouse.Event
}

// inWorkspace runs a test on a simulated clock.
func inWorkspace(t *testing.T, kind enginetest.Kind, test func(w *workspace)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(&workspace{T: t, lake: enginetest.New(t, kind), stateDir: t.TempDir()})
	})
}

// complete adds the workspace's own options. It lets a second pass, so that no two runs start at the same moment.
func (w *workspace) complete(options lakehouse.Options) lakehouse.Options {
	time.Sleep(time.Second)
	if options.StateDir == "" {
		options.StateDir = w.stateDir
	}
	options.Notice = func(text string) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.notices = append(w.notices, text)
	}
	options.OnEvent = func(event lakehouse.Event) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.events = append(w.events, event)
	}
	return options
}

// told gives the notices so far, and then the events.
func (w *workspace) told() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	lines := slices.Clone(w.notices)
	for _, event := range w.events {
		lines = append(lines, fmt.Sprintf("%s: %s", event.Kind, event.Message))
	}
	return strings.Join(lines, "\n")
}

func (w *workspace) loseState() { w.stateDir = w.TempDir() }

// jobOf takes header keys separated by semicolons.
func jobOf(t testing.TB, path, header, query string, vars ...string) *sqlgen.Job {
	t.Helper()
	options := sqlgen.JobOptions{Vars: map[string]string{}}
	for _, pair := range vars {
		name, value, _ := strings.Cut(pair, "=")
		options.Vars[name] = value
	}
	source := "/* lakefill\npartition: day\n" + strings.ReplaceAll(header, "; ", "\n") + "\n*/\n" + query
	job, err := sqlgen.ParseJob(path, []byte(source), options)
	require.NoError(t, err)
	return job
}

// scene is a table with four old rows on each of the days 1 to 7, and a job that gives four new ones for any of them.
type scene struct {
	*workspace
	job *sqlgen.Job
}

const ordersQuery = `SELECT CASE fault WHEN 'stray' THEN date(d, '+1 day') ELSE d END AS day, id, country,
	CASE fault WHEN 'error' THEN error('boom') ELSE amount END AS amount
	FROM source WHERE d >= :start AND d < :end`

func inScene(t *testing.T, kind enginetest.Kind, test func(s *scene)) {
	inWorkspace(t, kind, func(w *workspace) {
		var rows []string
		for day := 1; day <= 7; day++ {
			for id, country := range []string{"US", "US", "DE", "FR"} {
				rows = append(rows, fmt.Sprintf("('%s', %d, '%s', 200, '')", december(day), id, country))
			}
		}
		w.lake.Exec(
			"CREATE TABLE source (d DATE, id INT, country TEXT, amount INT, fault TEXT)",
			"INSERT INTO source VALUES "+strings.Join(rows, ", "),
			"CREATE TABLE sales.orders (day DATE, id INT, country TEXT, amount INT)",
			"INSERT INTO sales.orders SELECT d, id, country, 100 FROM source",
		)
		s := &scene{workspace: w}
		s.setJob("", ordersQuery)
		test(s)
	})
}

var (
	versioned  = enginetest.Kind{Name: "versioned"}
	plainFiles = enginetest.Kind{Name: "files", KeepsNoHistory: true}
	remoteLake = enginetest.Kind{Name: "remote", Remote: true}
	unreadable = enginetest.Kind{Name: "unreadable", CannotRead: true}
)

// inEachScene runs a test once for each kind of lake.
func inEachScene(t *testing.T, kinds []enginetest.Kind, test func(s *scene)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(kind.Name, func(t *testing.T) { inScene(t, kind, test) })
	}
}

func (s *scene) setJob(header, query string, vars ...string) {
	s.Helper()
	s.job = jobOf(s, "job.sql", "table: sales.orders; "+header, query, vars...)
}

// spoil gives one day of the source a fault, and mends the others.
func (s *scene) spoil(day int, fault string) {
	s.lake.Exec(fmt.Sprintf("UPDATE source SET fault = CASE d WHEN '%s' THEN '%s' END", december(day), fault))
}

func (s *scene) mend() { s.spoil(1, "") }

// thin leaves the source only this many rows of a day.
func (s *scene) thin(day, left int) {
	s.lake.Exec(fmt.Sprintf("DELETE FROM source WHERE d = '%s' AND id >= %d", december(day), left))
}

// intrude changes a day's rows, and not their number, as another program would.
func (s *scene) intrude(day int) {
	s.lake.Exec("UPDATE sales.orders SET amount = 9 WHERE day = '" + december(day) + "'")
}

// delay makes each of these days take this long to compute.
func (s *scene) delay(length time.Duration, days ...int) {
	s.lake.BeforeStage = func(ctx context.Context, _, slice string) error {
		if !slices.ContainsFunc(days, func(day int) bool { return december(day) == slice }) {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(length):
			return nil
		}
	}
}

// prepare is for days 2 to 6, unless the options choose others.
func (s *scene) prepare(options lakehouse.Options) (*lakehouse.Backfill, error) {
	if options.From == "" && options.Dates == nil {
		options.From = december(2)
	}
	if options.To == "" && options.Dates == nil {
		options.To = december(6)
	}
	return lakehouse.Prepare(s.Context(), s.lake.Connection(), s.job, s.complete(options))
}

func (s *scene) mustPrepare(options lakehouse.Options) *lakehouse.Backfill {
	s.Helper()
	backfill, err := s.prepare(options)
	require.NoError(s, err)
	s.Cleanup(func() { require.NoError(s, backfill.Close()) })
	return backfill
}

func (s *scene) plan(options lakehouse.Options) lakehouse.Plan {
	s.Helper()
	return s.mustPrepare(options).Plan()
}

// run wants the first letter of each slice's status.
func (s *scene) run(options lakehouse.Options, want string) *lakehouse.Run {
	s.Helper()
	return s.finish(s.mustPrepare(options), want)
}

func (s *scene) finish(backfill *lakehouse.Backfill, want string) *lakehouse.Run {
	s.Helper()
	run, err := backfill.Run(s.Context(), nil)
	require.NoError(s, err)
	require.Equal(s, want, lettersOf(run.Slices), messagesOf(run.Slices))
	return run
}

// start runs a backfill in the background, until it has published what it can. Stop interrupts it, and gives how it ended.
func (s *scene) start(options lakehouse.Options) (stop func() (*lakehouse.Run, error)) {
	backfill := s.mustPrepare(options)
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	var run *lakehouse.Run
	var err error
	running.Go(func() { run, err = backfill.Run(ctx, nil) })
	time.Sleep(5 * time.Second)
	return func() (*lakehouse.Run, error) {
		cancel()
		running.Wait()
		return run, err
	}
}

func (s *scene) prepareUndo(id string, options lakehouse.Options) (*lakehouse.Backfill, error) {
	return lakehouse.PrepareUndo(s.Context(), s.lake.Connection(), id, "", s.complete(options))
}

func (s *scene) mustPrepareUndo(id string, options lakehouse.Options) *lakehouse.Backfill {
	s.Helper()
	undo, err := s.prepareUndo(id, options)
	require.NoError(s, err)
	return undo
}

func (s *scene) undo(id string, options lakehouse.Options, want string) *lakehouse.Run {
	s.Helper()
	return s.finish(s.mustPrepareUndo(id, options), want)
}

// refuses wants a plan with this among its refusals, which then does not start.
func (s *scene) refuses(backfill *lakehouse.Backfill, reason string) {
	s.Helper()
	require.Contains(s, strings.Join(backfill.Plan().Refusals, "\n"), reason)
	_, err := backfill.Run(s.Context(), nil)
	require.ErrorAs(s, err, new(*lakehouse.RefusalError))
	require.ErrorContains(s, err, reason)
}

// holds compares the table with a picture of days 1 to 7: o old, N new, - empty, x another writer's, ? anything else.
func (s *scene) holds(want string) {
	s.Helper()
	letters := map[string]string{"4,400": "o", "4,800": "N", "0,": "-", "4,36": "x"}
	picture := ""
	for day := 1; day <= 7; day++ {
		letter, isKnown := letters[s.lake.Rows("SELECT count(*), sum(amount) FROM sales.orders WHERE day = '" + december(day) + "'")[0]]
		if !isKnown {
			letter = "?"
		}
		picture += letter
	}
	require.Equal(s, want, picture)
}

func lettersOf(states []lakehouse.SliceState) string {
	letters := ""
	for _, state := range states {
		letters += string(state.Status[:1])
	}
	return letters
}

func messagesOf(states []lakehouse.SliceState) string {
	messages := ""
	for _, state := range states {
		messages += state.Message + "\n"
	}
	return messages
}

func textOf(warnings []lint.Finding) string {
	text := ""
	for _, warning := range warnings {
		text += warning.Rule + ": " + warning.Message + "\n"
	}
	return text
}

func requireBadInput(t testing.TB, err error, message string) {
	t.Helper()
	require.ErrorAs(t, err, new(*sqlgen.InputError))
	require.ErrorContains(t, err, message)
}

func allowing(hazards ...string) lakehouse.Options { return lakehouse.Options{Allow: hazards} }

var defaults = lakehouse.Options{}
