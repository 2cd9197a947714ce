package lakehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/dag"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// selectIn gives the job within the options' scope, and the slices that they choose.
func (o Options) selectIn(whole *sqlgen.Job) (*sqlgen.Job, []sqlgen.Slice, error) {
	scope, err := job.ParseScope(o.Where)
	if err != nil {
		return nil, nil, err
	}
	scoped, err := job.Narrowed(whole, scope)
	if err != nil {
		return nil, nil, err
	}
	chosen, err := job.Select(scoped, o.selection())
	return scoped, chosen, err
}

func (o Options) selection() job.Selection {
	return job.Selection{From: o.From, To: o.To, Dates: o.Dates, Values: o.Values}
}

// choosing gives the options for exactly these slices, of a job that has its scope already.
func (o Options) choosing(some []sqlgen.Slice) Options {
	selection := job.SelectionOf(some)
	o.From = selection.From
	o.To = selection.To
	o.Dates = selection.Dates
	o.Values = selection.Values
	o.Where = nil
	return o
}

// judgeSelection refuses one that would leave the table at odds with itself, or that is probably mistyped.
func (p planner) judgeSelection(ctx context.Context) error {
	if p.table.Describe().ReadsItself {
		p.draft.refuse(refusalsOfHoles(p.compute.Query, p.draft.allSlices())...)
	}
	// What an earlier attempt or an earlier job writes may be the only rows with a value.
	if len(p.draft.summary.Refusals) > 0 || p.draft.start.Resumes != "" || p.role.awaitsOthers() {
		return nil
	}
	search := inspect.TypoSearch{Table: p.table, Driver: engine.DriverOf(p.conn), Limits: p.pace, Notice: p.options.Notice}
	typos, err := search.Run(ctx, p.draft.tasks())
	p.draft.note(typos)
	return err
}

// refusalsOfHoles is for a query that reads its own table, in which each slice may be built on the one before it.
// The query is nil for a program.
func refusalsOfHoles(query *sqlgen.Query, all []sqlgen.Slice) []string {
	ranges := sqlgen.Neighbours(all, len(all))
	if len(ranges) == 1 || query != nil && job.ReadsNoEarlierSlice(query) {
		return nil
	}
	beforeHole := ranges[0][len(ranges[0])-1]
	afterHole := ranges[1][0]
	return []string{fmt.Sprintf("the query reads its own table, and the list has a hole between %s and %s. "+
		"The slices in it would go stale, and the later ones would be built on them.\n  Run the whole range: %s %s %s %s.",
		beforeHole, afterHole, option.From, all[0], option.To, all[len(all)-1])}
}

// namesOwnTable is all that can be told with no connection of whether a job reads the table that it writes.
func namesOwnTable(j *sqlgen.Job, dialect token.Dialect) bool {
	return slices.ContainsFunc(dag.TablesRead(j, dialect), sqlgen.TableName(j.Table).MayMatch) && dag.NeedsOrder(j, dialect)
}

// warnIfNothingChanged is for what the search for typos lets pass: a scope whose values each have rows somewhere
// and that has none in these slices, or a few empty values in a long list.
func (e *execution) warnIfNothingChanged() {
	if e.work.Origin.Undoes != "" || e.draft.summary.Unread {
		return
	}
	var empty []sqlgen.Slice
	for i, slice := range e.slices {
		if slice.IsComputed() && slice.RowsBefore == 0 && slice.RowsAfter != nil && *slice.RowsAfter == 0 {
			empty = append(empty, e.draft.slices[i].slice)
		}
	}
	scope := e.work.Origin.Scope()
	isAllOfScope := len(scope) > 0 && len(empty) == len(e.slices)
	isSomeValue := e.table.Job.Grain == sqlgen.Value && len(empty) > 0
	if !isAllOfScope && !isSomeValue {
		return
	}
	selection := job.Describe(empty)
	if len(scope) > 0 {
		selection += " where " + scope.String()
	}
	message := selection + ": neither the table nor the query's result has such a row, so nothing has changed there. Check for a typo."
	e.warnings.add(engine.Warning{Name: "empty-selection", Message: message})
}
