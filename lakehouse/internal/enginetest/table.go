package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// table is open for one backfill.
type table struct {
	lake     *Lake
	request  engine.Request
	producer producer
	history  *history
	slicer   replace.Slicer

	description engine.Description
	// expected holds each slice's rows as they were planned on, by the slice's name. Any others are another writer's.
	expected map[string]string
}

var _ engine.Table = (*table)(nil)

func (d driver) Open(_ context.Context, request engine.Request) (engine.Table, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	t := &table{lake: d.Lake, request: request, history: d.historyOf(request.Job.Table), expected: map[string]string{}}
	t.producer = engine.Produce(request.Producer, producers{t})
	for _, step := range []func() error{t.findColumns, t.findKey, t.countRows} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	t.describeWriting()
	if d.Describe != nil {
		d.Describe(&t.description)
	}
	return t, nil
}

func (t *table) quotedName() string { return t.history.table.Quoted(lakeDialect) }

func (t *table) findColumns() error {
	stored, err := t.lake.db.query("SELECT * FROM " + t.quotedName() + " LIMIT 0")
	t.description.Exists = err == nil
	t.description.Columns = stored.columns
	return t.producer.fit()
}

func (t *table) missingError() error {
	j := t.request.Job
	return j.KeyError("table", "there is no table "+j.TableName(), "Check its name, or pass "+option.Create+".")
}

var keyTypes = map[string]sqlgen.ColumnType{
	"DATE":      sqlgen.DateColumn,
	"TIMESTAMP": sqlgen.WallClockColumn,
	"TEXT":      sqlgen.TextColumn,
	"INT":       sqlgen.IntegerColumn,
}

type typeName string

func (n typeName) String() string { return string(n) }

func (t *table) findKey() error {
	columns := t.description.Columns
	key, _, err := columnfit.FindKey(t.request.Job, namesOf(columns), func(i int) (fmt.Stringer, sqlgen.ColumnType) {
		return typeName(columns[i].Type), keyTypes[columns[i].Type]
	})
	if err != nil {
		return err
	}
	var typed []job.Column
	for _, column := range columns {
		typed = append(typed, job.Column{Name: column.Name, Type: column.Type})
	}
	key, err = job.FitScope(key, typed)
	if err != nil {
		return err
	}
	t.description.Scope = job.ScopeOfKey(key)
	t.slicer = replace.Slicer{Key: key, Dialect: lakeDialect}
	t.description.Slices = key.Align(t.request.Slices)
	return nil
}

func (t *table) countRows() error {
	all := t.description.Slices
	bySlice := make([][]rowcheck.Row, len(all))
	t.description.Version = engine.NoRows
	if t.description.Exists {
		present, err := t.history.present()
		if err != nil {
			return err
		}
		t.description.Version = present.name
		bySlice, err = t.rowsBySlice(t.quotedName(), all)
		if err != nil {
			return err
		}
	}
	for i, rows := range bySlice {
		t.description.RowsBefore = append(t.description.RowsBefore, int64(len(rows)))
		t.expected[all[i].String()] = contentOf(rows)
	}
	return nil
}

// rowsBySlice reads the rows of each of these slices from a table of SQLite's.
func (t *table) rowsBySlice(from string, some []sqlgen.Slice) ([][]rowcheck.Row, error) {
	result, err := t.lake.db.query(fmt.Sprintf("SELECT %s, * FROM %s", t.slicer.Index(some...), from))
	bySlice := make([][]rowcheck.Row, len(some))
	for _, row := range result.rows {
		var position int
		if _, outside := fmt.Sscan(row.Text(0), &position); outside == nil {
			bySlice[position] = append(bySlice[position], row[1:])
		}
	}
	return bySlice, err
}

// describeWriting applies the lake's kind.
func (t *table) describeWriting() {
	kind, d := t.lake.kind, &t.description
	d.Strategy = strings.TrimSpace(t.request.Strategy + " in memory")
	d.Undo.How = "copies in memory"
	if kind.KeepsNoHistory {
		d.Version = engine.Now
		d.Undo.Impossible = "the table keeps no versions."
	}
	if kind.CannotRead {
		d.CannotRead = true
		d.ReadRemedy = "Use a lake that can be read."
		clear(d.RowsBefore)
	}
	if kind.LeavesStatements {
		t.lake.handles++
		d.Handle = fmt.Sprint("handle ", t.lake.handles)
	}
	if kind.Remote && !t.request.Restart {
		d.Live = t.liveRun()
	}
}

func (t *table) Describe() engine.Description { return t.description }

func (t *table) Reader() engine.Reader {
	if t.description.CannotRead {
		return nil
	}
	return reader{t}
}

func (t *table) Writer() engine.Writer {
	if t.lake.kind.Remote {
		return engine.Writer{Submitted: submitter{t}}
	}
	return engine.Writer{Driven: t}
}

func (*table) Close() error { return nil }

func namesOf(columns []rowcheck.Column) []string {
	var names []string
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return names
}

func hasColumn(columns []rowcheck.Column, name string) bool {
	return slices.ContainsFunc(columns, func(column rowcheck.Column) bool { return strings.EqualFold(column.Name, name) })
}
