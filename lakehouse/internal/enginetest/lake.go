// Package enginetest is an engine in memory, for tests of the core. It needs no server, file or C compiler.
//
// Its tables are in SQLite, so jobs are written in SQLite's SQL: date(:start, '-1 day') is the day before a slice, and
// error('boom') fails a query. Slices go through the real executor. Every commit is stamped and every version is kept,
// unless the lake's [Kind] says otherwise. It works inside a testing/synctest bubble, where it must also be made.
//
// Tests outside lakehouse reach it through the package lakehouse/testdata/memory.
package enginetest

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Kind says which sort of engine a lake plays. The zero value is like a local lake with versions and stamps.
type Kind struct {
	Name string // of the connection; default "memory"
	// KeepsNoHistory makes tables plain files, with neither versions nor stamps.
	KeepsNoHistory bool
	// Remote makes the lake take whole runs, which go on by themselves.
	Remote bool
	// CannotRead keeps the core from looking at tables.
	CannotRead bool
	// LeavesStatements gives each open table a handle, by which a dead run's work is stopped. See [Lake.Stopped].
	LeavesStatements bool
	Strategies       []string
}

// Hooks inject failures and delays. Any may be nil. Set them only while no run is going on.
// A table is named as its job spells it, and a slice as plans do.
type Hooks struct {
	// BeforeStage is called for each slice as it is computed. An error fails the slice's batch.
	BeforeStage func(ctx context.Context, table, slice string) error
	// BeforeCommit can fail a commit, or write to the table as another writer would.
	BeforeCommit func(table string, slices []string) error
	// AfterCommit sees the receipt of a commit that has landed. An error plays a lost reply.
	AfterCommit func(receipt *engine.Receipt) error
	// Describe changes what the lake says of a table that it opens.
	Describe func(description *engine.Description)
}

// Lake is a set of tables in memory.
type Lake struct {
	Hooks
	t    testing.TB
	kind Kind
	db   *database

	// mutex guards what follows, and makes each commit one step.
	mutex     sync.Mutex
	histories map[string]*history // by nameKey
	parcels   []engine.Parcel     // of staged runs, oldest first
	handles   int
	stopped   []string
	fenced    []string
	submitted []*submittedRun // oldest first
}

// New makes an empty lake, which lasts until the test ends.
func New(t testing.TB, kind Kind) *Lake {
	t.Helper()
	if kind.Name == "" {
		kind.Name = "memory"
	}
	db, err := openDatabase()
	if err != nil {
		t.Fatal(err)
	}
	lake := &Lake{t: t, kind: kind, db: db, histories: map[string]*history{}}
	t.Cleanup(func() {
		lake.cancelSubmittedRuns()
		_ = db.Close() // it holds nothing that outlives the test
	})
	return lake
}

// Connection leads to the lake. Closing it does nothing, so a test may take as many as it likes.
func (l *Lake) Connection() *engine.Connection {
	return engine.NewConnection(l.kind.Name, "memory://"+l.kind.Name, driver{l})
}

// Exec runs statements as a program other than lakefill would. A table's name may have a schema, and no catalog.
// Declare a date as DATE, and the time of an hourly table as TIMESTAMP.
func (l *Lake) Exec(statements ...string) {
	l.t.Helper()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, statement := range statements {
		if err := l.db.exec(statement); err != nil {
			l.t.Fatalf("%v, in: %s", err, statement)
		}
	}
}

// Rows runs a query, and gives each row with commas between its values.
func (l *Lake) Rows(query string) []string {
	l.t.Helper()
	result, err := l.db.query(query)
	if err != nil {
		l.t.Fatalf("%v, in: %s", err, query)
	}
	var lines []string
	for _, row := range result.rows {
		lines = append(lines, lineOf(row))
	}
	return lines
}

// Stamps gives those of a table's commits, oldest first.
func (l *Lake) Stamps(table string) []engine.Stamp {
	history, _ := driver{l}.History(l.t.Context(), strings.Split(table, ".")) // it cannot fail
	return history.Stamps
}

// ForgetCommits drops the stamps of a table's oldest commits, as an expiry of snapshots would.
func (l *Lake) ForgetCommits(table string, count int) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	history := l.historyOf(strings.Split(table, "."))
	history.stamps = history.stamps[count:]
}

// ExpireVersions makes every version of a table but the latest unreadable, whatever keeps it. The stamps stay.
func (l *Lake) ExpireVersions(table string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	history := l.historyOf(strings.Split(table, "."))
	for _, old := range history.oldVersions() {
		old.expired = true
	}
}

// Stopped lists the handles of the dead runs whose work the core has stopped.
func (l *Lake) Stopped() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.stopped
}

// Fenced lists the tokens of the leases whose holders the core has shut out.
func (l *Lake) Fenced() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.fenced
}

// historyOf needs the mutex.
func (l *Lake) historyOf(table sqlgen.TableName) *history {
	key := nameKey(table)
	if l.histories[key] == nil {
		l.histories[key] = &history{db: l.db, table: table}
	}
	return l.histories[key]
}

func nameKey(table sqlgen.TableName) string { return strings.ToLower(table.String()) }
