package sparksql

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A job of a staged pipeline reads the tables of the jobs before it as if those were published. Where its SQL names such a table,
// a subquery takes the name's place. Spark's plan then shows whether it also reaches the table in any other way, which is refused.

// stagedSource is a table that has shelves.
type stagedSource struct {
	table     *Table
	givenName sqlgen.TableName // as its job spells it
	// asPublished is a query for the rows that it will have. StandIn has the same columns, and does not read the table.
	asPublished, standIn string
}

// stagedSources holds the tables that have shelves, and the texts by which the job's SQL names them.
type stagedSources struct {
	all     []*stagedSource
	namedBy map[string]*stagedSource
}

const publishOneByOne = "stage and publish the jobs one after another."

// ShelfOpener fits a reader to an earlier job's table and its shelf. It also gives a query for all of the staged rows,
// under the table's column names.
type ShelfOpener func(ctx context.Context, request engine.Request, shelf engine.Shelf) (earlier *TableReader, rows string, err error)

// ReadShelves has the query, and [TableReader.AsPublished], see the tables of earlier jobs with their staged rows.
// It comes before the query is fitted.
func (r *TableReader) ReadShelves(ctx context.Context, compute engine.Compute) error {
	return r.ReadShelvesBy(ctx, compute, r.openShelf)
}

// ReadShelvesBy is ReadShelves for an engine that lays its shelves out in a way of its own.
func (r *TableReader) ReadShelvesBy(ctx context.Context, compute engine.Compute, open ShelfOpener) error {
	r.staged = stagedSources{namedBy: map[string]*stagedSource{}}
	for _, shelf := range compute.Shelves {
		if err := r.addShelf(ctx, shelf, open); err != nil {
			return fmt.Errorf("reading the rows that run %s has staged: %w", shelf.ID, err)
		}
	}
	if len(r.staged.all) == 0 {
		return nil
	}
	first := r.request.Slices[0]
	if err := r.findStagedSources(ctx, compute.Query.Bind(first)); err != nil {
		return r.inJob(err, compute.Query)
	}
	for _, check := range compute.Checks.Written {
		if err := r.findStagedSources(ctx, check.Offenders.Bind(first)); err != nil {
			return r.inJob(err, check.Offenders)
		}
	}
	return nil
}

func (r *TableReader) openShelf(ctx context.Context, request engine.Request, shelf engine.Shelf) (*TableReader, string, error) {
	earlier := NewTableReader(r.session, request, r.location, nil)
	const mayCreate = false
	if err := earlier.Inspect(ctx, mayCreate); err != nil {
		return nil, "", err
	}
	if err := earlier.FitShelf(ctx, shelf); err != nil {
		return nil, "", err
	}
	rows, err := earlier.Shelved(ctx, shelf, earlier.SlicesOn(shelf))
	return earlier, rows.Query, err
}

// SlicesOn gives those of the request's slices that a shelf has, oldest first.
func (r *TableReader) SlicesOn(shelf engine.Shelf) []sqlgen.Slice {
	isNotShelved := func(slice sqlgen.Slice) bool { return shelf.Of(slice).Parcel == nil }
	return slices.DeleteFunc(r.slicer.Key.Align(slices.Clone(r.request.Slices)), isNotShelved)
}

// addShelf lays a shelf over its table, and over that table's earlier shelves.
func (r *TableReader) addShelf(ctx context.Context, shelf engine.Shelf, open ShelfOpener) error {
	if len(shelf.Shelved) == 0 {
		return nil
	}
	request, err := sqlengine.RequestToRead(shelf)
	if err != nil {
		return err
	}
	earlier, rows, err := open(ctx, request, shelf)
	if err != nil {
		return err
	}
	table := earlier.Table
	isAsStaged := func(column Field, described string) bool { return described == column.Name+" "+column.Type.String() }
	if !slices.EqualFunc(table.Columns, shelf.Columns, isAsStaged) {
		return fmt.Errorf("the columns of %s have changed since", request.Job.TableName())
	}

	source := r.staged.find(table.FullName)
	switch {
	case source == nil:
		source = &stagedSource{table: table, givenName: shelf.Table, asPublished: earlier.selectPresentColumns() + " FROM " + table.SQL}
		r.staged.all = append(r.staged.all, source)
	case !SameFields(source.table.Columns, table.Columns):
		return fmt.Errorf("two jobs give %s different columns: %s", request.Job.TableName(), publishOneByOne)
	case len(table.identities) > 0:
		source.table = table
	}
	source.standIn = table.selectAsStored(rows)
	source.asPublished = fmt.Sprintf("SELECT * FROM (%s) WHERE NOT coalesce(%s, false) UNION ALL %s",
		source.asPublished, earlier.slicer.Predicate(earlier.SlicesOn(shelf)...), source.standIn)
	return nil
}

// selectAsStored gives staged rows the types and the padding that the table will. A shelf's format may have neither.
func (t *Table) selectAsStored(rows string) string {
	list := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		name := quoteName(column.Name)
		spelled := column.Type.withCollations()
		value := name
		if column.Type.IsPadded {
			value = fmt.Sprintf("rpad(%s, %d)", value, column.Type.Width)
		}
		if lostOnAShelf.MatchString(spelled) {
			value = fmt.Sprintf("CAST(%s AS %s)", value, spelled)
		}
		list[i] = value + " AS " + name
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (" + rows + ")"
}

var lostOnAShelf = regexp.MustCompile(`TINYINT|SMALLINT| COLLATE `)

func (s stagedSources) find(fullName sqlgen.TableName) *stagedSource {
	for _, source := range s.all {
		if source.table.FullName.EqualFold(fullName) {
			return source
		}
	}
	return nil
}

// findStagedSources asks Spark what each name in a query means that could be that of a table with a shelf.
func (r *TableReader) findStagedSources(ctx context.Context, query string) error {
	for _, reference := range sourcesOf(query) {
		name := sqlgen.TableName(reference.Name())
		mayBeIt := func(source *stagedSource) bool { return strings.EqualFold(source.givenName.Bare(), name.Bare()) }
		if r.staged.namedBy[reference.Text] != nil || !slices.ContainsFunc(r.staged.all, mayBeIt) || !namesPlainly(query, reference) {
			continue
		}
		table, err := Inspect(ctx, r.session, name)
		if err != nil {
			return err
		}
		if table == nil {
			continue
		}
		source := r.staged.find(table.FullName)
		if source != nil && len(source.table.identities) > 0 {
			return &sqlgen.InputError{
				Cause: fmt.Sprintf("%s: this job reads %s, whose staged rows get their %s only when they are published",
					option.Stage, name, strings.Join(source.table.identities, " and ")),
				Remedy: "Leave out " + option.Stage + ", or " + publishOneByOne,
			}
		}
		r.staged.namedBy[reference.Text] = source
	}
	return nil
}

// namesPlainly is false for a reference that chooses a version, or that may mean a WITH clause of the query's or of a check's.
func namesPlainly(query string, reference references.Reference) bool {
	if choosesItsVersion(reference) {
		return false
	}
	if len(reference.Tokens) > 1 {
		return true
	}
	name := reference.Tokens[0].Value()
	if strings.EqualFold(name, "new") || strings.EqualFold(name, "old") {
		return false
	}
	code := token.Statements(token.Scan(query, token.Spark))[0]
	for i := 0; i+2 < len(code); i++ {
		opensDefinition := code[i+1].Is("(") || code[i+1].Is("AS") && code[i+2].Is("(")
		if code[i].IsName() && strings.EqualFold(code[i].Value(), name) && opensDefinition {
			return false
		}
	}
	return true
}

// replace puts one of its queries in the place of each name of a table that has a shelf.
func (s stagedSources) replace(query string, rowsOf func(*stagedSource) string) string {
	if len(s.all) == 0 {
		return query
	}
	replacement := func(reference references.Reference) (string, error) {
		source := s.namedBy[reference.Text]
		switch {
		case source == nil || !namesPlainly(query, reference):
			return reference.Text, nil
		case reference.HasAlias || reference.Next.Is("TABLESAMPLE"):
			return "(" + rowsOf(source) + ")", nil
		}
		return "(" + rowsOf(source) + ") AS " + quoteName(sqlgen.TableName(reference.Name()).Bare()), nil
	}
	replaced, _ := references.Rewrite(query, sourcesOf(query), replacement) // which fails only if the replacement does
	return replaced
}

// AsPublished makes the job's query, or one of its checks, read the staged rows of earlier jobs.
func (r *TableReader) AsPublished(query string) string {
	return r.staged.replace(query, func(source *stagedSource) string { return source.asPublished })
}

// RefuseStaleBatch looks for stale reads in the query and the checks of one batch.
func (r *TableReader) RefuseStaleBatch(ctx context.Context, batch []sqlgen.Slice) error {
	compute, _ := r.request.Producer.(engine.Compute)
	if len(compute.Shelves) == 0 {
		return nil
	}
	path := r.request.Job.Path
	if err := r.RefuseStaleReads(ctx, compute.Query.Bind(batch...), Subquery); err != nil {
		return InFile(err, path, compute.Query.Line())
	}
	subject := rowcheck.Subject{New: r.Table.ShapeOfRows(), Old: r.Table.ShapeOfRows()}
	for _, check := range compute.Checks.Written {
		for _, slice := range batch {
			if err := r.RefuseStaleReads(ctx, check.Offenders.Bind(slice), subject.Around); err != nil {
				return InFile(err, path, check.Offenders.Line())
			}
		}
	}
	return nil
}

// RefuseStaleReads fails if a query would read a table that has a shelf, and miss its staged rows.
// Around makes a whole query of it.
func (r *TableReader) RefuseStaleReads(ctx context.Context, query string, around func(string) string) error {
	if len(r.staged.all) == 0 {
		return nil
	}
	probe := around(r.staged.replace(query, func(source *stagedSource) string { return source.standIn }))
	if _, err := r.session.Columns(ctx, probe); err != nil { // which EXPLAIN would only print
		return err
	}
	plan, err := r.session.Rows(ctx, "EXPLAIN EXTENDED "+probe)
	if err != nil {
		return err
	}
	for _, source := range r.staged.all {
		if slices.ContainsFunc(plan, func(row Row) bool { return source.isIn(row.Text(0)) }) {
			return &sqlgen.InputError{
				Cause: fmt.Sprintf("%s: this job reads %s through a view, a path or a version, and so would miss its staged rows",
					option.Stage, source.givenName),
				Remedy: "Name the table itself, or " + publishOneByOne,
			}
		}
	}
	return nil
}

// isIn looks in a plan for the table's name and for its folder.
func (s *stagedSource) isIn(plan string) bool {
	if s.table.IsNamedIn(plan) {
		return true
	}
	location, err := url.Parse(s.table.Details["Location"])
	if err != nil || location.Path == "" {
		return false
	}
	for _, path := range []string{location.Path, location.EscapedPath()} {
		folder := regexp.MustCompile(regexp.QuoteMeta(location.Host+strings.TrimSuffix(path, "/")) + `([^\w.-]|$)`)
		if folder.MatchString(plan) {
			return true
		}
	}
	return false
}

// ShapeOfRows is a query with the table's columns that reads no table.
func (t *Table) ShapeOfRows() string {
	list := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		list[i] = column.Type.null() + " AS " + quoteName(column.Name)
	}
	return "SELECT " + strings.Join(list, ", ")
}
