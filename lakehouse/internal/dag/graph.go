// Package dag is about folders of jobs: which job reads which, how far a change spreads among them, and what waits for what.
//
// [Link] finds the tables of a folder and their dependencies. A [Request] names a range of some of them, and a [Spreader] turns
// that into a list of [Rebuild], in the order of running. Nothing here runs a job.
package dag

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Member is a job, and where it runs.
type Member struct {
	Job     *sqlgen.Job
	Place   string // tells its connection from others
	Dialect token.Dialect
	Namer   engine.Namer // nil unless its connection completes short names
}

// MemberOn places a job on a connection.
func MemberOn(conn *engine.Connection, job *sqlgen.Job) Member {
	driver := engine.DriverOf(conn)
	return Member{Job: job, Place: conn.Location(), Dialect: driver.Dialect(), Namer: driver.Capabilities().Namer}
}

// spellings gives a name as the job has it, and as its connection completes it.
func (m Member) spellings(name sqlgen.TableName) []sqlgen.TableName {
	if m.Namer == nil {
		return []sqlgen.TableName{name}
	}
	return []sqlgen.TableName{name, m.Namer.FullName(name)}
}

// writes reports whether any of these names stands for the job's table.
func (m Member) writes(names ...sqlgen.TableName) bool {
	for _, own := range m.spellings(m.Job.Table) {
		if slices.ContainsFunc(names, own.Matches) {
			return true
		}
	}
	return false
}

// Table is written by one job, or by several versions of one. Jobs whose scopes share no row each have their own.
type Table struct {
	Versions []*Version // oldest first
}

// Version is one job file.
type Version struct {
	Member
	Reads []*Table // of the pipeline; its own may be among them
}

// Job is the newest version. All cut the same slices.
func (t *Table) Job() *sqlgen.Job { return t.Versions[len(t.Versions)-1].Job }

// Name is for display.
func (t *Table) Name() string { return t.Job().TableName() }

// ReadsItself reports whether a slice depends on those before it.
func (t *Table) ReadsItself() bool { return t.reads(t) }

// is reports whether any of these names stands for this table.
func (t *Table) is(names ...sqlgen.TableName) bool {
	return t.Versions[len(t.Versions)-1].writes(names...)
}

func (t *Table) place() string { return t.Versions[0].Place }

func (v *Version) reads(table *Table) bool { return slices.Contains(v.Reads, table) }

func (t *Table) reads(other *Table) bool { return t.versionThatReads(other) != nil }

func (t *Table) versionThatReads(other *Table) *Version {
	for _, version := range t.Versions {
		if version.reads(other) {
			return version
		}
	}
	return nil
}

// readsAnother reports whether it depends on any other table of the pipeline.
func (t *Table) readsAnother() bool {
	for _, version := range t.Versions {
		if slices.ContainsFunc(version.Reads, func(read *Table) bool { return read != t }) {
			return true
		}
	}
	return false
}

// Link groups the jobs by their table, and finds which of those tables each reads.
func Link(members []Member) []*Table {
	tables := groupByTable(members)
	for _, table := range tables {
		slices.SortStableFunc(table.Versions, byValidity)
		for _, version := range table.Versions {
			version.linkTo(tables)
		}
	}
	return tables
}

func groupByTable(members []Member) []*Table {
	var tables []*Table
	for _, member := range members {
		version := &Version{Member: member}
		names := member.spellings(member.Job.Table)
		i := slices.IndexFunc(tables, func(t *Table) bool {
			return t.place() == member.Place && t.is(names...) && t.mayMeet(jobmodel.ScopeOf(member.Job))
		})
		if i < 0 {
			tables = append(tables, &Table{Versions: []*Version{version}})
		} else {
			tables[i].Versions = append(tables[i].Versions, version)
		}
	}
	return tables
}

func (v *Version) linkTo(tables []*Table) {
	for _, name := range TablesRead(v.Job, v.Dialect) {
		for _, table := range tablesNamed(tables, v.spellings(name), v.Place) {
			if slices.Contains(table.Versions, v) && !NeedsOrder(v.Job, v.Dialect) {
				continue
			}
			if !v.reads(table) {
				v.Reads = append(v.Reads, table)
			}
		}
	}
}

// tablesNamed prefers those on the reader's own connection. It looks on the others too, since two engines may share a catalog.
func tablesNamed(tables []*Table, names []sqlgen.TableName, place string) []*Table {
	var here, elsewhere []*Table
	for _, table := range tables {
		switch {
		case !table.is(names...):
		case table.place() == place:
			here = append(here, table)
		default:
			elsewhere = append(elsewhere, table)
		}
	}
	if len(here) > 0 {
		return here
	}
	return elsewhere
}

// withDependents gives some tables, and then all that depend on them.
func withDependents(some, all []*Table) []*Table {
	reached := slices.Clone(some)
	for i := 0; i < len(reached); i++ {
		for _, table := range all {
			if table.reads(reached[i]) && !slices.Contains(reached, table) {
				reached = append(reached, table)
			}
		}
	}
	return reached
}

// inRunningOrder puts each table after those that it reads. It refuses a cycle, and versions that do not fit together.
func inRunningOrder(tables []*Table) ([]*Table, error) {
	var ordered []*Table
	// The path holds the tables that wait for this one.
	var visit func(table *Table, path []*Table) error
	visit = func(table *Table, path []*Table) error {
		if at := slices.Index(path, table); at >= 0 {
			return cycleError(path[at:])
		}
		if slices.Contains(ordered, table) {
			return nil
		}
		for _, source := range tables {
			if source == table || !table.reads(source) {
				continue
			}
			if err := visit(source, append(path, table)); err != nil {
				return err
			}
		}
		ordered = append(ordered, table)
		return table.checkVersions()
	}
	for _, table := range tables {
		if err := visit(table, nil); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// cycleError takes tables of which each reads the next, and the last the first. It shows them in the direction in which rows flow.
func cycleError(cycle []*Table) error {
	names := []string{cycle[0].Name()}
	var files []string
	for i, table := range slices.Backward(cycle) {
		source := cycle[(i+1)%len(cycle)]
		names = append(names, table.Name())
		files = append(files, table.versionThatReads(source).Job.Path)
	}
	return &sqlgen.InputError{
		Cause:  "the jobs form a cycle, so none can go first: " + strings.Join(names, " -> "),
		Remedy: fmt.Sprintf("Each table is read by the next. Remove one of those reads, in %s.", strings.Join(files, " or ")),
	}
}
