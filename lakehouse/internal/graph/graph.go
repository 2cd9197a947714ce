// Package graph finds how the jobs of a pipeline depend on one another, and how far a change spreads among them.
package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Member is a job, and where it runs.
type Member struct {
	Job     *sqlgen.Job
	Place   string // tells its connection from others
	Dialect token.Dialect
}

// Table is written by one job, or by several versions of one.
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

// Is reports whether a name stands for this table.
func (t *Table) Is(name []string) bool { return SameTable(t.Job().Table, name) }

// ReadsItself reports whether a slice depends on those before it.
func (t *Table) ReadsItself() bool { return t.reads(t) }

// ReadsAnother reports whether it depends on any other table of the pipeline.
func (t *Table) ReadsAnother() bool {
	return slices.ContainsFunc(t.Versions, func(v *Version) bool {
		return slices.ContainsFunc(v.Reads, func(read *Table) bool { return read != t })
	})
}

func (t *Table) reads(other *Table) bool {
	return slices.ContainsFunc(t.Versions, func(v *Version) bool { return slices.Contains(v.Reads, other) })
}

func (t *Table) place() string { return t.Versions[0].Place }

// Link groups the jobs by their table, and finds which of those tables each reads.
func Link(members []Member) (tables []*Table) {
	for _, m := range members {
		i := slices.IndexFunc(tables, func(t *Table) bool { return t.place() == m.Place && t.Is(m.Job.Table) })
		if i < 0 {
			i, tables = len(tables), append(tables, &Table{})
		}
		tables[i].Versions = append(tables[i].Versions, &Version{Member: m})
	}
	for _, t := range tables {
		slices.SortStableFunc(t.Versions, byValidity)
		for _, v := range t.Versions {
			for _, name := range TablesRead(v.Job, v.Dialect) {
				for _, read := range resolve(tables, name, v.Place) {
					if !slices.Contains(v.Reads, read) {
						v.Reads = append(v.Reads, read)
					}
				}
			}
		}
	}
	return tables
}

// resolve looks on other connections too, since two engines may share a catalog.
func resolve(tables []*Table, name []string, place string) []*Table {
	named := slices.DeleteFunc(slices.Clone(tables), func(t *Table) bool { return !t.Is(name) })
	if i := slices.IndexFunc(named, func(t *Table) bool { return t.place() == place }); i >= 0 {
		return named[i : i+1]
	}
	return named
}

// Reach gives these tables and all that depend on them, each after those that it reads.
func Reach(all, from []*Table) (ordered []*Table, err error) {
	reached := slices.Clone(from)
	for i := 0; i < len(reached); i++ {
		for _, t := range all {
			if t.reads(reached[i]) && !slices.Contains(reached, t) {
				reached = append(reached, t)
			}
		}
	}
	var visit func(t *Table, readers []*Table) error
	visit = func(t *Table, readers []*Table) error {
		if at := slices.Index(readers, t); at >= 0 {
			return cycleError(readers[at:])
		} else if slices.Contains(ordered, t) {
			return nil
		}
		for _, read := range reached {
			if read != t && t.reads(read) {
				if err := visit(read, append(readers, t)); err != nil {
					return err
				}
			}
		}
		ordered = append(ordered, t)
		return t.checkVersions()
	}
	for _, t := range reached {
		if err := visit(t, nil); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

// cycleError takes tables of which each reads the next, and the last the first.
func cycleError(cycle []*Table) error {
	names, files := []string{cycle[0].Name()}, []string{}
	for i, t := range slices.Backward(cycle) {
		reader := slices.IndexFunc(t.Versions, func(v *Version) bool { return slices.Contains(v.Reads, cycle[(i+1)%len(cycle)]) })
		names, files = append(names, t.Name()), append(files, t.Versions[reader].Job.Path)
	}
	return &sqlgen.InputError{
		Cause:  "the jobs form a cycle, so none can go first: " + strings.Join(names, " -> "),
		Remedy: fmt.Sprintf("Each table is read by the next. Remove one of those reads, in %s.", strings.Join(files, " or ")),
	}
}
