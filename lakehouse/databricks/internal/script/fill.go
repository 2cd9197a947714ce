package script

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/fill"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// filledRows joins the values of a fill's query to the rows that the table has when the task runs.
type filledRows struct {
	fittedQuery
}

func (q filledRows) rows(ctx context.Context, tasks []engine.Task) (string, error) {
	if err := q.refuseStaleReads(ctx, engine.SlicesOf(tasks)); err != nil {
		return "", err
	}
	sides, err := q.sides(ctx, engine.SlicesOf(tasks))
	if err != nil {
		return "", err
	}
	table := q.reader.Table
	return table.WithExactValues(table.WithNumberedNames(q.joiner().Rows(sides))), nil
}

func (q filledRows) joiner() fill.Joiner {
	return fill.NewJoiner(q.reader.Fill, token.Spark, q.reader.Slicer().Key, sparksql.Names(q.reader.Table.Columns))
}

func (q filledRows) sides(ctx context.Context, batch []sqlgen.Slice) (replace.FillSides, error) {
	values := q.reader.ValuesAsPlanned(q.Query, batch)
	if q.choosesSources(batch) {
		refitted, err := q.reader.Values(ctx, q.Query, batch)
		switch {
		case err == nil:
			values = refitted
		case !sparksql.IsException(err): // after which its source may be there by the time that its task runs
			return replace.FillSides{}, err
		}
	}
	old, err := q.reader.Stored(ctx, engine.Now, batch)
	return q.joiner().Sides(batch, old.Query, values), err
}

// guards prove, inside the write, that the staged rows are the table's in all but the filled columns.
// That also stops a query that gave a key twice only on the run that was staged.
func (q filledRows) guards(step Step) []guard {
	table := q.reader.Table
	stored := table.SQL + " WHERE " + step.predicate()
	hash := table.HashOf(fill.Others(step.plan.Request.Job, sparksql.Names(table.Columns)))
	hashes := fmt.Sprintf("SELECT %s AS n FROM lakefill_rows UNION ALL SELECT -%[1]s FROM %s", hash, stored)
	differs := fmt.Sprintf("drift = 0 AND (new <> old OR (SELECT coalesce(sum(n), 0) FROM (%s)) <> 0)", hashes)
	return []guard{failsIf(differs, fill.WouldChangeOthers+", so its rows were kept")}
}

// keyGuard is a statement that fails for a key whose values cannot be used. It is apart from the write,
// where what it reads would make the task conflict with others.
func (q filledRows) keyGuard(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	sides, err := q.sides(ctx, batch)
	if err != nil {
		return "", err
	}
	joiner := q.joiner()
	sides.Whole = joiner.Whole(q.reader.Table.SQL, batch)

	// A task's error is read as one line.
	problem := fmt.Sprintf("concat(%s, translate(fault, chr(10), ' '))", token.Spark.QuoteText(LabelOf(batch)+" failed: "))
	result := "CASE WHEN fault IS NULL THEN 'the keys match' ELSE " + raise(problem) + " END"
	return "SELECT " + result + " AS result\nFROM (SELECT min(lakefill_fault) AS fault FROM " + joiner.Faults(sides) + ")", nil
}

// keyGuards gives the statements that come before a fill stages a batch. Any other job has none.
func (p *Plan) keyGuards(ctx context.Context, batch []sqlgen.Slice) ([]string, error) {
	filled, isFill := p.Producer.(filledRows)
	if !isFill {
		return nil, nil
	}
	statement, err := filled.keyGuard(ctx, batch)
	return []string{statement}, err
}

// CountUnfilled counts each slice's rows that a fill gives no value. It gives nil for any other job.
func CountUnfilled(ctx context.Context, producer Producer, session fill.Runner, batch []sqlgen.Slice) ([]int64, error) {
	filled, isFill := producer.(filledRows)
	if !isFill {
		return nil, nil
	}
	sides, err := filled.sides(ctx, batch)
	if err != nil {
		return nil, err
	}
	return filled.joiner().Count(ctx, session, batch, sides)
}
