// Package program backfills with a job whose own program writes the table, on any engine.
//
// It can check such rows only once they are in the table. So for each slice it notes the table's version, starts the
// program (command.go, scheduled.go), and then counts what each commit since has changed (census.go). It tells the
// program's commits from other writers' (effect.go), and judges the slice (verdict.go). The journal holds the versions,
// from which an undo puts back whatever the program changed (undo.go).
package program

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/sqlgen"
)

// Connection gives a connection as it is to a program's run. That needs lakefill until it ends, even on an engine
// that takes other runs whole, and only its journal tells what it wrote.
func Connection(conn *engine.Connection) *engine.Connection {
	return engine.NewConnection(conn.Name(), conn.Location(), unstamped{engine.DriverOf(conn)})
}

type unstamped struct{ engine.Driver }

func (d unstamped) Capabilities() engine.Capabilities {
	can := d.Driver.Capabilities()
	can.Remote = nil
	return can
}

func (unstamped) History(context.Context, sqlgen.TableName) (engine.History, error) {
	return engine.History{}, nil
}

// Table is an open table that is read through its engine, and written by this package.
type Table struct {
	engine.Table
	job         *sqlgen.Job
	description engine.Description
	writer      engine.DrivenWriter
	allowed     hazard.Allowances
}

const noVersions = "this table keeps no versions, so nothing that the program changes could be taken back."

// Watch takes a table that was opened to restore rows. It drops what concerns only the engine's own way to write.
func Watch(opened engine.Table, job *sqlgen.Job) *Table {
	d := opened.Describe()
	d.Refusals = nil
	d.Checksums = nil
	d.Live = ""
	d.Conflicts = true
	d.ReadsItself = slices.ContainsFunc(job.Reads, func(read []string) bool { return sqlgen.TableName(job.Table).Matches(read) })
	d.Hazards = slices.DeleteFunc(slices.Clone(d.Hazards), func(found engine.Hazard) bool {
		hidesRows := found.Name == hazard.RowFilter || found.Name == hazard.ColumnMask
		return !hidesRows
	})
	if d.Timeline == nil {
		d.Undo = engine.Undo{Impossible: noVersions}
	}
	return &Table{Table: opened, job: job, description: d}
}

// Describe says how the program, or its undo, writes the table.
func (t *Table) Describe() engine.Description { return t.description }

// Writer is set by [Table.PlanRun] or [Table.PlanUndo].
func (t *Table) Writer() engine.Writer { return engine.Writer{Driven: t.writer} }

func (t *Table) hasVersions() bool { return t.description.Timeline != nil }

func (t *Table) columnNames() []string {
	var names []string
	for _, column := range t.description.Columns {
		names = append(names, column.Name)
	}
	return names
}
