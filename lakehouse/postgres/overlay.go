package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file lets a job of a staged pipeline read the tables of earlier jobs as if their shelves were published.
// It puts a subquery wherever the job names such a table. overlay_proof.go makes sure that the job has no other way to it.

// upstream is a table for which earlier jobs have staged rows.
type upstream struct {
	*table
	rows string // a query for all that it would hold once those are published
}

// overlay holds the queries that stand for tables, by each spelling of their names. See [spellingOf].
type overlay map[string]string

// spellingOf gives a reference's name without the differences that Postgres ignores.
func spellingOf(reference references.Reference) string {
	var parts []string
	for part := range slices.Chunk(reference.Tokens, 2) { // a name, and its dot
		parts = append(parts, nameOf(part[0]))
	}
	return quote(parts...)
}

// nameOf gives a name as the catalog has it.
func nameOf(name token.Token) string {
	if name.Kind == token.QuotedName {
		return name.Value()
	}
	return token.Postgres.FoldName(name.Text)
}

// edit replaces a part of a query's text.
type edit struct {
	from, to int
	text     string
}

// apply gives a query that reads the overlay's rows in the place of their tables.
func (o overlay) apply(query string) string {
	if len(o) == 0 {
		return query
	}
	tokens := slices.Concat(token.Statements(token.Scan(query, token.Postgres))...)
	var edits []edit
	for _, reference := range references.Tables(query, token.Postgres) {
		rows, isCovered := o[spellingOf(reference)]
		if !isCovered {
			continue
		}
		edits = append(edits, asSubqueryEdit(tokens, reference, rows))
		if !reference.HasAlias {
			edits = append(edits, unqualifyColumns(tokens, nameOf(reference.Tokens[len(reference.Tokens)-1]), o)...)
		}
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(b.from, a.from) })
	for _, each := range slices.Compact(edits) {
		query = query[:each.from] + each.text + query[each.to:]
	}
	return query
}

// asSubqueryEdit keeps the table's name as the subquery's.
func asSubqueryEdit(tokens []token.Token, reference references.Reference, rows string) edit {
	bare := reference.Tokens[len(reference.Tokens)-1]
	replacement := edit{from: reference.Tokens[0].Offset, to: bare.End(), text: " (" + rows + ") "}
	if !reference.HasAlias {
		replacement.text += "AS " + quote(nameOf(bare))
	}
	at := slices.IndexFunc(tokens, func(t token.Token) bool { return t.Offset == replacement.from })
	if at > 0 && tokens[at-1].Is("TABLE") {
		replacement.from = tokens[at-1].Offset
		replacement.text = "SELECT * FROM" + replacement.text
	}
	return replacement
}

// unqualifyColumns takes the schema out of each schema.table.column of a covered table, since a subquery is in none.
func unqualifyColumns(tokens []token.Token, table string, covered overlay) []edit {
	var edits []edit
	for i := 1; i+3 < len(tokens); i++ {
		schema, name := tokens[i], tokens[i+2]
		isColumn := schema.IsName() && tokens[i+1].Is(".") && name.IsName() && tokens[i+3].Is(".") && !tokens[i-1].Is(".")
		if isColumn && nameOf(name) == table && covered[quote(nameOf(schema), table)] != "" {
			edits = append(edits, edit{from: schema.Offset, to: name.Offset})
		}
	}
	return edits
}

// readShelves opens the tables of the earlier jobs, and has the format's sessions read those as if they were published.
func (f *format) readShelves(ctx context.Context, compute engine.Compute) error {
	for _, shelf := range compute.Shelves {
		if len(shelf.Shelved) == 0 {
			continue
		}
		staged, err := f.driver.openUpstream(ctx, shelf)
		if err != nil {
			return err
		}
		// Two jobs may write one table. The second one's rows then lie over those of the first.
		if at := slices.IndexFunc(f.upstreams, func(other upstream) bool { return other.sql == staged.sql }); at >= 0 {
			staged.rows = overlay{quote(staged.schema, staged.name): f.upstreams[at].rows}.apply(staged.rows)
			f.upstreams = slices.Delete(f.upstreams, at, at+1)
		}
		f.upstreams = append(f.upstreams, staged)
	}
	if len(f.upstreams) == 0 {
		return nil
	}
	return f.pool.reading(ctx, func(s *session) (err error) {
		f.pool.overlay, err = f.overlayFor(ctx, s, f.textsOf(compute), func(staged upstream) string { return staged.rows })
		return err
	})
}

func (d *driver) openUpstream(ctx context.Context, shelf engine.Shelf) (upstream, error) {
	request, err := sqlengine.RequestToRead(shelf)
	if err != nil {
		return upstream{}, err
	}
	f := d.newFormat(request)
	defer f.pool.close()
	reader, description, err := sqlengine.OpenToRead(ctx, request, f.pool, f)
	if err != nil {
		return upstream{}, err
	}
	rows, err := reader.AsPublished(ctx, description)
	if err != nil {
		return upstream{}, err
	}
	return upstream{table: f.table, rows: f.table.asSelectStar(rows)}, nil
}

// unknownID starts the message of a query that uses an id which is yet to be drawn.
const unknownID = "the staged rows have no values yet of "

// asSelectStar gives rows in all the columns that a SELECT * of the table has, with the generated ones.
func (t *table) asSelectStar(rows sqlengine.Rows) string {
	var list []string
	for _, column := range t.allAttributes() {
		value := quote(column.Name)
		switch {
		case column.generated:
			value = "(" + column.expression + ")::" + column.Type + column.collateClause()
		case slices.Contains(rows.LeftOut, column.Name):
			// This fails, as in [exactCast], but only for a query that uses the column.
			value = "concat(" + literal(unknownID+t.sql+"."+column.Name) + ", left(" + value + "::text, 0))::" + column.Type
		}
		list = append(list, named(value, column.Name))
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (" + rows.Query + ") AS lakefill_published"
}

// allAttributes lists the table's columns, and then those that the run adds.
func (t *table) allAttributes() []attribute {
	all := slices.Clone(t.attributes)
	for _, column := range t.added {
		all = append(all, attribute{Column: column})
	}
	return all
}

// jobText is the job's query or one of its checks, bound to a slice.
type jobText struct {
	sql     string
	line    int
	isCheck bool
}

// textsOf gives each once, or more often if a template makes it name other things for other slices.
func (f *format) textsOf(compute engine.Compute) []jobText {
	queries := []*sqlgen.Query{compute.Query}
	for _, check := range compute.Checks.Written {
		queries = append(queries, check.Offenders)
	}
	var texts []jobText
	for i, query := range queries {
		isSeen := map[string]bool{}
		for _, slice := range f.request.Slices {
			text := query.Bind(slice)
			if names := fmt.Sprint(namesIn(token.Scan(text, token.Postgres))); !isSeen[names] {
				isSeen[names] = true
				texts = append(texts, jobText{sql: text, line: query.Line(), isCheck: i > 0})
			}
		}
	}
	return texts
}

func namesIn(tokens []token.Token) []string {
	var names []string
	for _, t := range tokens {
		if t.IsName() {
			names = append(names, nameOf(t))
		}
	}
	return names
}

// overlayFor has the server say which of the texts' references mean an upstream table, and covers each with its rowsOf.
func (f *format) overlayFor(ctx context.Context, s *session, texts []jobText, rowsOf func(upstream) string) (overlay, error) {
	own, err := resolve(ctx, s, f.request.Job.Table)
	if err != nil {
		return nil, err
	}
	covered := overlay{}
	for _, text := range texts {
		for _, reference := range references.Tables(text.sql, token.Postgres) {
			spelling := spellingOf(reference)
			meant, err := s.texts(ctx, "SELECT format('%I.%I', nspname, relname)"+fromRelations+"WHERE c.oid = to_regclass($1)", spelling)
			if err != nil {
				return nil, err
			}
			at := slices.IndexFunc(f.upstreams, func(staged upstream) bool { return slices.Contains(meant, staged.sql) })
			if at < 0 {
				continue
			}
			staged := f.upstreams[at]
			if staged.sql == own.sql { // whose rows lakefill itself must go on reading as they are
				return nil, f.cannotReadStaged(text, "this job reads its own table, for which an earlier job has only staged its rows")
			}
			covered[spelling] = rowsOf(staged)
			covered[quote(staged.schema, staged.name)] = rowsOf(staged)
		}
	}
	return covered, nil
}

const stageOneByOne = "Stage and publish the jobs one after another"

func (f *format) cannotReadStaged(text jobText, cause string) error {
	return &sqlgen.InputError{
		Path:   f.request.Job.Path,
		Line:   text.line,
		Cause:  option.Stage + ": " + cause,
		Remedy: stageOneByOne + ", or leave out " + option.Stage + ".",
	}
}
