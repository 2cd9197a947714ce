package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// stagedSlice has the name of the table of SQLite's that holds its batch.
type stagedSlice = executor.Staged[string]

// stager writes one run's work.
type stager struct {
	*table
	keep time.Duration
}

var _ executor.Stager[string] = stager{}

func (t *table) Execute(ctx context.Context, work engine.Work, report func([]engine.Outcome)) error {
	executor.Run(ctx, work, stager{table: t, keep: work.Keep}, report)
	return nil
}

// produce gives the query for a batch's new rows, unless a hook fails it.
func (t *table) produce(ctx context.Context, batch []engine.Task) (string, error) {
	if hook := t.lake.BeforeStage; hook != nil {
		for _, task := range batch {
			if err := hook(ctx, t.request.Job.TableName(), task.Slice.String()); err != nil {
				return "", err
			}
		}
	}
	return t.producer.rows(ctx, batch)
}

func (s stager) Stage(ctx context.Context, batch []engine.Task) ([]stagedSlice, error) {
	query, err := s.produce(ctx, batch)
	if err != nil {
		return nil, err
	}
	staging, err := s.lake.db.store(query)
	if err != nil {
		return nil, err
	}
	neighbours := engine.SlicesOf(batch)
	isStray := s.slicer.StrayGuard(neighbours...).IsStray()
	strays, err := s.lake.db.query(fmt.Sprintf("SELECT %s FROM %s WHERE %s", s.slicer.KeyText(), staging, isStray))
	if err != nil {
		return nil, err
	}
	if len(strays.rows) > 0 {
		return nil, guard.StrayRow(strays.rows[0].Text(0), s.request.Job.Grain)
	}
	bySlice, err := s.rowsBySlice(staging, neighbours)
	staged := make([]stagedSlice, len(batch))
	for i, task := range batch {
		staged[i] = stagedSlice{Task: task, Rows: int64(len(bySlice[i])), Result: staging}
	}
	return staged, err
}

func (s stager) Reader() engine.Reader { return reader{s.table} }

func (s stager) RowsOf(staged stagedSlice) string {
	return "SELECT * FROM " + staged.Result + " WHERE " + s.slicer.Predicate(staged.Task.Slice)
}

func (s stager) Publish(_ context.Context, staged []stagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	if hook := s.lake.BeforeCommit; hook != nil {
		var names []string
		for _, one := range staged {
			names = append(names, one.Task.Slice.String())
		}
		if err := hook(s.request.Job.TableName(), names); err != nil {
			return engine.Receipt{}, err
		}
	}
	receipt, err := s.commit(staged, stamp)
	if err != nil || s.lake.AfterCommit == nil {
		return receipt, err
	}
	if err := s.lake.AfterCommit(&receipt); err != nil {
		return engine.Receipt{}, fmt.Errorf("%w: %w", engine.ErrUncertain, err)
	}
	return receipt, nil
}

func (s stager) commit(staged []stagedSlice, stamp engine.Stamp) (engine.Receipt, error) {
	s.lake.mutex.Lock()
	defer s.lake.mutex.Unlock()
	stamp.Base = engine.NoRows
	if s.exists() {
		base, err := s.history.present()
		if err != nil {
			return engine.Receipt{}, err
		}
		stamp.Base = base.name
		if err := s.checkNoOtherWriter(staged); err != nil {
			return engine.Receipt{}, err
		}
	}
	if err := s.createColumns(); err != nil {
		return engine.Receipt{}, err
	}
	receipt := engine.Receipt{OldRows: "The old rows are in " + string(stamp.Base) + "."}
	for _, one := range staged {
		effect, err := s.replace(one)
		if err != nil {
			return engine.Receipt{}, err
		}
		receipt.Effects = append(receipt.Effects, effect)
	}
	return receipt, s.record(stamp)
}

func (t *table) exists() bool {
	_, err := t.lake.db.query("SELECT 1 FROM " + t.quotedName() + " LIMIT 0")
	return err == nil
}

// storedRows reads what a slice holds now, without the columns that the run adds.
func (t *table) storedRows(slice sqlgen.Slice) ([]rowcheck.Row, error) {
	names := slices.DeleteFunc(namesOf(t.description.Columns), func(name string) bool { return hasColumn(t.description.Adds, name) })
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s", lakeDialect.QuoteNames(names), t.quotedName(), t.slicer.Predicate(slice))
	result, err := t.lake.db.query(query)
	return result.rows, err
}

func (s stager) checkNoOtherWriter(staged []stagedSlice) error {
	for i, one := range staged {
		rows, err := s.storedRows(one.Task.Slice)
		if err != nil {
			return err
		}
		if contentOf(rows) != s.expected[one.Task.Slice.String()] {
			return &executor.ConflictError{Index: i}
		}
	}
	return nil
}

// createColumns makes the table, or adds the columns that it lacks.
func (s stager) createColumns() error {
	if !s.exists() {
		var definitions []string
		for _, column := range s.description.Columns {
			definitions = append(definitions, definitionOf(column))
		}
		return s.lake.db.exec(fmt.Sprintf("CREATE TABLE %s (%s)", s.quotedName(), strings.Join(definitions, ", ")))
	}
	for _, column := range s.description.Adds {
		_ = s.lake.db.exec("ALTER TABLE " + s.quotedName() + " ADD " + definitionOf(column)) // it fails after the first commit
	}
	return nil
}

func definitionOf(column rowcheck.Column) string {
	return lakeDialect.QuoteName(column.Name) + " " + column.Type
}

func (s stager) replace(one stagedSlice) (engine.Effect, error) {
	slice := one.Task.Slice
	before, err := s.storedRows(slice)
	if err != nil {
		return engine.Effect{}, err
	}
	statements := fmt.Sprintf("DELETE FROM %s WHERE %s; INSERT INTO %[1]s %[3]s", s.quotedName(), s.slicer.Predicate(slice), s.RowsOf(one))
	if err := s.lake.db.exec(statements); err != nil {
		return engine.Effect{}, err
	}
	after, err := s.storedRows(slice)
	effect := engine.Effect{Holds: int64(len(after)), Removed: int64(len(before))}
	if s.description.CannotRead {
		effect.Removed = engine.Uncounted
	}
	return effect, err
}

// record adds a commit to the table's history. The stamp goes through its stored form, as on a real engine.
func (s stager) record(stamp engine.Stamp) error {
	if s.lake.kind.KeepsNoHistory {
		return nil
	}
	after, err := s.history.present()
	if err != nil {
		return err
	}
	stored, err := engine.DecodeStamp(stamp.Encode(), time.Now())
	stored.After = after.name
	s.history.stamps = append(s.history.stamps, stored)
	if s.keep > 0 {
		s.history.keep(stamp.ID, time.Now().Add(s.keep))
	}
	return err
}
