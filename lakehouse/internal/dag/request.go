package dag

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Request is the part of a pipeline that the user asks to rebuild.
type Request struct {
	// Table is the one whose slices the selection gives. If it is nil, that is for every table, widened to its whole slices.
	Table sqlgen.TableName
	job.Selection
	// Scope is for that table or, with none, for those that read no other. The rest are rebuilt within their own scopes alone.
	Scope      job.Scope
	Downstream bool // with Table, also rebuild what the change reaches
}

// Ranges holds slices of each of some tables, oldest first.
type Ranges map[*Table][]sqlgen.Slice

// Ranges gives the slices that the request names.
func (r Request) Ranges(tables []*Table) (Ranges, error) {
	asked := Ranges{}
	var names []string
	for _, table := range tables {
		names = append(names, table.Name())
		var err error
		switch {
		case r.passesOver(table, tables):
		case r.Table == nil:
			asked[table], err = job.SelectAround(table.Job(), r.Selection)
		case table.is(r.Table):
			asked[table], err = job.Select(table.Job().ForAllDates(), r.Selection)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(asked) == 0 {
		name := r.Table.String()
		return nil, &sqlgen.InputError{Cause: fmt.Sprintf("no job of the pipeline writes %q", name), Remedy: sqlgen.Suggest(name, names)}
	}
	return asked, nil
}

// passesOver reports whether a table cannot take the request, while another that is meant by it can.
// If none can, its own error says why.
func (r Request) passesOver(table *Table, all []*Table) bool {
	takesRequest := func(t *Table) bool {
		isMeant := r.Table == nil || t.is(r.Table)
		return isMeant && t.hasDates() == (r.Values == nil) && t.mayMeet(r.Scope)
	}
	return !takesRequest(table) && slices.ContainsFunc(all, takesRequest)
}

// Narrow puts the request's scope on the jobs that it is for, and gives each that it has replaced with its replacement.
func (r Request) Narrow(asked Ranges) (map[*sqlgen.Job]*sqlgen.Job, error) {
	replaced := map[*sqlgen.Job]*sqlgen.Job{}
	for table := range asked {
		if r.Table == nil && table.readsAnother() {
			continue
		}
		for _, version := range table.Versions {
			narrowed, err := job.Narrowed(version.Job, r.Scope)
			if err != nil {
				return nil, err
			}
			replaced[version.Job] = narrowed
			version.Job = narrowed
		}
	}
	return replaced, nil
}

// CheckVersions refuses a range for which a table has no version of its job.
func (r Request) CheckVersions(tables []*Table, asked Ranges) error {
	for _, table := range tables {
		// When a whole folder is run, a table in the middle of it may well have begun later than its sources.
		isExempt := r.Table == nil && table.readsAnother()
		if asked[table] == nil || isExempt {
			continue
		}
		if err := table.checkCovers(asked[table]); err != nil {
			return err
		}
	}
	return nil
}

// LeavesStale reports whether the request may change a table without rebuilding those that read it.
func (r Request) LeavesStale() bool { return r.Table != nil && !r.Downstream }

// Key stands for the request in the record of its run, so that the same request finds that run again.
func (r Request) Key(asked Ranges) string {
	var parts []string
	for table, slices := range asked {
		selection := sqlgen.Range(slices).String() + job.Digest(slices, job.ScopeOf(table.Job()))
		parts = append(parts, fmt.Sprintf("%q %q %s", table.place(), strings.ToLower(table.Name()), selection))
	}
	slices.Sort(parts)
	return Digest(append(parts, fmt.Sprint(!r.LeavesStale())))
}

// Digest gives a short text that stands for these. It is stored.
func Digest(parts []string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return fmt.Sprintf("%x", sum[:8])
}
