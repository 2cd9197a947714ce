package textfiles

import (
	"context"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lineage"
)

// Casts give parts that are read as text their types back. They are kept by the numbers of the mentions that need them.
type Casts map[int]cast

// cast turns text into a value.
type cast struct {
	typeName    string
	throughJSON bool // the text is that of a nested value
}

// spell takes CAST or TRY_CAST as the function.
func (c cast) spell(function, text string) string {
	if c.throughJSON {
		text = function + "(" + text + " AS JSON)"
	}
	return function + "(" + text + " AS " + c.typeName + ")"
}

// Apply writes the casts into a query.
func (casts Casts) Apply(ctx context.Context, session *duck.Session, query string) (string, error) {
	if len(casts) == 0 {
		return query, nil
	}
	mentions, err := mentionsIn(ctx, session, query)
	if err != nil {
		return "", err
	}
	return lineage.RewriteMentions(query, mentions, func(number int, text string) string {
		if c, isNeeded := casts[number]; isNeeded {
			return c.spell("CAST", text)
		}
		return text
	}), nil
}

func mentionsIn(ctx context.Context, session *duck.Session, query string) ([]lineage.Mention, error) {
	syntaxTree, err := session.SyntaxTree(ctx, query)
	if err != nil {
		return nil, err
	}
	return lineage.Mentions(query, syntaxTree)
}

// TracedQuery is a query with its demands on its sources.
type TracedQuery struct {
	Text    string
	Demands *lineage.Demands
	// Retrace gives the demands of a variant of the query, or nil if DuckDB does not accept that.
	Retrace func(variant string) *lineage.Demands
}

// CastsFor finds the mentions in a query at which parts that have become text need their types back.
// It refuses a change if the query relies on the part's type at a place where no cast can restore it.
func CastsFor(ctx context.Context, session *duck.Session, query TracedQuery, changes []*Change) (Casts, error) {
	var toText []*Change
	var names []string
	for _, change := range changes {
		if change.typeName != "VARCHAR" || change.part.Kind == "VARCHAR" {
			continue
		}
		toText = append(toText, change)
		for _, use := range query.Demands.UsesOf(change.part) {
			names = append(names, use.Names()...)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	demands, err := query.demandsWithMarks(ctx, session, names)
	if err != nil {
		return nil, err
	}
	return castsAtMarks(demands, toText)
}

// demandsWithMarks traces the query again with a mark on each mention of these names, so that each use tells which
// mentions lead to it. If that fails it gives the demands with no marks.
func (q TracedQuery) demandsWithMarks(ctx context.Context, session *duck.Session, names []string) (*lineage.Demands, error) {
	mentions, err := mentionsIn(ctx, session, q.Text)
	if err != nil {
		return nil, err
	}
	marked := lineage.RewriteMentions(q.Text, mentions, func(number int, text string) string {
		if mentions[number].IsOperand && slices.Contains(names, mentions[number].Name) {
			return lineage.Marked(number, text)
		}
		return text
	})
	demands := q.Retrace(marked)
	if demands == nil || demands.IsByName {
		return q.Demands, nil
	}
	return demands, nil
}

func castsAtMarks(demands *lineage.Demands, toText []*Change) (Casts, error) {
	restoredTypes := map[*lineage.Shape]string{}
	for _, change := range toText {
		restoredTypes[change.part] = change.castBack.typeName
	}
	casts := Casts{}
	for _, change := range toText {
		for _, use := range demands.UsesOf(change.part) {
			mark, isMarked := demands.MarkToCast(use, change.part)
			switch {
			case isMarked && change.canCastBack:
				casts[mark.Number] = cast{
					typeName:    mark.Part.TypeNameWith(restoredTypes),
					throughJSON: mark.Part == change.part && change.castBack.throughJSON,
				}
			case !use.IsOptional:
				return nil, change.refusal("the query also needs it as " + change.part.TypeName())
			}
		}
	}
	return casts, nil
}
