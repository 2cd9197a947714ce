package lakehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// CleanOptions choose what to release. Litter, and old data whose time is up, always is.
type CleanOptions struct {
	StateDir string // as in [Options]
	Table    string // default: each that the connection lists, or the journals name
	Run      string // release this run's old data now, and discard what it has staged
	All      bool   // do so for every run
}

// Leftover is something that a run has left in or beside a table.
type Leftover struct {
	Table     string    `json:"table"`
	What      string    `json:"what"`
	Run       string    `json:"run,omitempty"`      // whose undo it serves
	ForPage   bool      `json:"for_page,omitempty"` // it serves that run's page on a remote engine instead
	Staged    bool      `json:"staged,omitempty"`   // it is that run's new rows instead, which wait to be published
	KeptUntil time.Time `json:"kept_until,omitzero"`
	Due       bool      `json:"due"` // the options release it
	Removed   bool      `json:"removed"`
	// Obstacle says why it cannot be removed, or even looked for. It is then never due.
	Obstacle string `json:"obstacle,omitempty"`

	remove func(context.Context) error
}

// Leftovers lists what runs have left. It changes nothing.
func Leftovers(ctx context.Context, conn *Connection, options CleanOptions) ([]Leftover, error) {
	table, err := sqlgen.ParseTableOption(options.Table)
	if err != nil {
		return nil, err
	}
	records, err := openLedger(ctx, conn, options.StateDir)
	if err != nil {
		return nil, err
	}
	runs, err := records.Journals(ctx, table)
	if err != nil {
		return nil, err
	}
	found := records.WorkOfDeadRuns(runs)
	for _, table := range tablesToSearch(table, runs) {
		more, err := engine.DriverOf(conn).Leftovers(ctx, table)
		if err != nil {
			return nil, err
		}
		staged, err := leftoversOfShelves(ctx, records, table)
		if err != nil {
			return nil, err
		}
		found = slices.Concat(found, more, staged)
	}

	listed := []Leftover{}
	for _, left := range withoutRepeats(found) {
		listed = append(listed, leftoverOf(left, options.releases(left, runs)))
	}
	// A remote engine may know a run that has no journal here.
	if options.Run != "" && !Submits(conn) && !isRunKnown(options.Run, runs, found) {
		cause := fmt.Sprintf("nothing of a run %q is on the connection %s", options.Run, conn.Name())
		return nil, &sqlgen.InputError{Cause: cause, Remedy: ledger.UnknownRunRemedy}
	}
	return listed, nil
}

// tablesToSearch adds the tables that journals name, since not every connection can list its own. The first may be nil, for all.
func tablesToSearch(first sqlgen.TableName, runs []engine.RunRecord) []sqlgen.TableName {
	tables := []sqlgen.TableName{first}
	for _, run := range runs {
		if !slices.ContainsFunc(tables, sqlgen.TableName(run.Table).Equal) {
			tables = append(tables, run.Table)
		}
	}
	return tables
}

// withoutRepeats is for a table that was both listed by its connection and named by a journal.
func withoutRepeats(found []engine.Leftover) []engine.Leftover {
	type key struct{ table, what string }
	seen := map[key]bool{}
	var distinct []engine.Leftover
	for _, left := range found {
		if !seen[key{left.Table, left.What}] {
			seen[key{left.Table, left.What}] = true
			distinct = append(distinct, left)
		}
	}
	return distinct
}

// releases reports whether a leftover is due. That of a live run never is.
func (o CleanOptions) releases(left engine.Leftover, runs []engine.RunRecord) bool {
	if slices.ContainsFunc(runs, func(run engine.RunRecord) bool { return run.ID == left.Run && run.Live }) {
		return false
	}
	isOfNamedRun := left.Run != "" && IsPartOf(left.Run, o.Run)
	return o.All || isOfNamedRun || left.IsHarmful || left.KeptUntil.Before(time.Now())
}

func isRunKnown(id string, runs []engine.RunRecord, found []engine.Leftover) bool {
	hasJournal := slices.ContainsFunc(runs, func(run engine.RunRecord) bool { return IsPartOf(run.ID, id) })
	return hasJournal || slices.ContainsFunc(found, func(left engine.Leftover) bool { return IsPartOf(left.Run, id) })
}

func leftoverOf(left engine.Leftover, due bool) Leftover {
	return Leftover{
		Table:     left.Table,
		What:      left.What,
		Run:       left.Run,
		ForPage:   left.ForPage,
		Staged:    left.IsStaged,
		KeptUntil: left.KeptUntil.UTC().Truncate(time.Second),
		Due:       due && left.Obstacle == "",
		Obstacle:  left.Obstacle,
		remove:    left.Remove,
	}
}

// Expirable lists the versions of a table, or of all, that are past the table's own retention and that no tag keeps.
// Removing them frees the files that only they need.
func Expirable(ctx context.Context, conn *Connection, table string) (listed []Leftover, err error) {
	name, err := sqlgen.ParseTableOption(table)
	if err != nil {
		return nil, err
	}
	expirer := engine.CapabilitiesOf(conn).Expirer
	if expirer == nil {
		return nil, &sqlgen.InputError{
			Cause:  fmt.Sprintf("%s: tables on the connection %s are maintained by their engine", option.Expire, conn.Name()),
			Remedy: "Use its VACUUM or expire_snapshots.",
		}
	}
	found, err := expirer.Expirable(ctx, name)
	for _, left := range found {
		listed = append(listed, leftoverOf(left, true))
	}
	return listed, err
}

// Clean removes the leftovers that are due, and marks them. It goes on past one that it cannot remove.
func Clean(ctx context.Context, leftovers []Leftover) (failures error) {
	for i, left := range leftovers {
		if !left.Due || left.remove == nil {
			continue
		}
		err := left.remove(ctx)
		leftovers[i].Removed = err == nil
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %s: %w", left.Table, left.What, err))
		}
	}
	return failures
}
