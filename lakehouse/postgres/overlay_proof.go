package postgres

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file refuses a job that could read an upstream table past its overlay, and so would miss the staged rows.
// The server tells which tables and views a text reads, by the locks that it takes to parse it. It does not look into
// functions, so their sources are searched by name, and one that builds its SQL as it runs is taken to read anything.

// assessOverlay needs the table's columns, which the checks have.
func (f *format) assessOverlay(ctx context.Context, compute engine.Compute, description *engine.Description) error {
	if len(f.upstreams) == 0 {
		return nil
	}
	texts := f.textsOf(compute)
	var standIns overlay // which read no table, so that any read of an upstream one is past the overlay
	var relatives []relative
	err := f.pool.reading(ctx, func(s *session) (err error) {
		if standIns, err = f.overlayFor(ctx, s, texts, upstream.withNoRows); err != nil {
			return err
		}
		if relatives, err = relativesOf(ctx, s, f.upstreams); err != nil {
			return err
		}
		return f.warnOfUpstreamHooks(ctx, s, description)
	})
	if err != nil {
		return err
	}
	for _, text := range texts {
		var detour string
		err := f.pool.reading(ctx, func(s *session) (err error) {
			search := detourSearch{session: s, relatives: relatives, isSeen: map[string]bool{}}
			detour, err = search.inQuery(ctx, standIns.apply(f.asItRuns(text)), f.defaultsInUse())
			return err
		})
		if err != nil {
			return fmt.Errorf("%s:%d: %w", f.request.Job.Path, text.line, err)
		}
		if detour != "" {
			return f.cannotReadStaged(text, "this job would miss the rows that an earlier job has only staged, since it "+detour)
		}
	}
	return nil
}

func (u upstream) withNoRows() string {
	var list []string
	for _, column := range u.allAttributes() {
		list = append(list, named(nullOf(column.Type), column.Name))
	}
	return "SELECT " + strings.Join(list, ", ")
}

func (f *format) asItRuns(text jobText) string {
	if text.isCheck {
		return rowcheck.Subject{New: f.table.noRows(), Old: f.table.noRows()}.Around(text.sql)
	}
	return "SELECT * FROM (" + text.sql + "\n) AS lakefill_query"
}

// defaultsInUse gives the expressions that fill the columns which the query leaves out.
func (f *format) defaultsInUse() string {
	var expressions []string
	for _, name := range f.fitted.leftOut {
		column, _ := findAttribute(f.table.attributes, name)
		expressions = append(expressions, column.expression)
	}
	return strings.Join(expressions, ", ")
}

func (f *format) warnOfUpstreamHooks(ctx context.Context, s *session, description *engine.Description) error {
	for _, staged := range f.upstreams {
		mayChangeValues, err := hasHooks(ctx, s, staged.holder.sql)
		if err != nil {
			return err
		}
		if mayChangeValues {
			description.Warn("trigger-values", staged.sql+" has triggers or rules, which fire only as its staged rows are published. "+
				"This job does not see what they would write.")
		}
	}
	return nil
}

// relative is a table or a view that shows rows of an upstream table: itself, a partition or heir of it, or a parent.
type relative struct {
	relation
	oid string
}

func relativesOf(ctx context.Context, s *session, upstreams []upstream) ([]relative, error) {
	var relatives []relative
	for _, staged := range upstreams {
		rows, err := s.query(ctx, withFamily+`, ancestors (member) AS (
				SELECT $1::regclass::oid UNION SELECT inhparent FROM pg_inherits JOIN ancestors ON inhrelid = member)
			SELECT `+relationColumns+", c.oid"+fromRelations+`
			WHERE c.oid IN (TABLE family UNION TABLE ancestors UNION SELECT $2::regclass::oid) ORDER BY 3`, staged.holder.sql, staged.sql)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			relatives = append(relatives, relative{relation: relationOf(row), oid: row.Text(4)})
		}
	}
	return relatives, nil
}

// detourSearch looks for a way from one text to an upstream table. Its methods word the first that they find, or give "".
type detourSearch struct {
	session   *session
	relatives []relative
	isSeen    map[string]bool // by the kind and the oid of each definition that has been searched
}

// inQuery needs a transaction that has taken no lock yet.
func (d detourSearch) inQuery(ctx context.Context, query, defaults string) (string, error) {
	if _, err := d.session.conn.Prepare(ctx, "", query, nil); err != nil {
		return "", err
	}
	locked, err := d.session.query(ctx, `SELECT c.oid, CASE relkind WHEN 'v' THEN pg_get_viewdef(c.oid) END`+fromRelations+`
		WHERE c.oid IN (SELECT relation FROM pg_locks WHERE pid = pg_backend_pid()) AND `+isOfUser)
	if err != nil {
		return "", err
	}
	texts := []string{query, defaults}
	for _, row := range locked {
		if at := slices.IndexFunc(d.relatives, func(r relative) bool { return r.oid == row.Text(0) }); at >= 0 {
			return "reads " + d.relatives[at].sql + " through a view, with ONLY, or as another part of the staged table", nil
		}
		texts = append(texts, row.Text(1))
	}
	const namesViews = false // the locks have told of those
	return d.inWhatIsUsedBy(ctx, strings.Join(texts, "\n"), namesViews)
}

// isOfUser is a condition on a schema n.
const isOfUser = "n.nspname NOT IN ('pg_catalog', 'information_schema')"

// runsText matches the functions of the server and of its own extensions that take a query, or a table's name, as text.
var runsText = regexp.MustCompile(`^(\w+_to_xml\w*|ts_stat|ts_rewrite|dblink\w*|crosstab\d*|connectby|xpath_table)$`)

// definitionsQuery gives what a text $3 may use: functions and aggregates named in $1, views named in $2, operators and casts.
// It goes by bare names, and so may give too much. A function in C has no source, and counts only if runsText matches it.
const definitionsQuery = `WITH called (oid) AS (
		SELECT oid FROM pg_proc WHERE $1::jsonb ? proname
		UNION SELECT unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn])::oid
			FROM pg_aggregate JOIN pg_proc ON oid = aggfnoid WHERE $1::jsonb ? proname
		UNION SELECT oprcode::oid FROM pg_operator WHERE strpos($3, oprname) > 0
		UNION SELECT castfunc FROM pg_cast)
	SELECT 'function', p.oid, format('%I.%I', nspname, proname), lanname,
		concat_ws(E'\n', pg_get_function_arguments(p.oid), prosrc, pg_get_function_sqlbody(p.oid))
	FROM called JOIN pg_proc p USING (oid) JOIN pg_namespace n ON n.oid = pronamespace JOIN pg_language l ON l.oid = prolang
	WHERE lanname NOT IN ('c', 'internal') AND ` + isOfUser + `
	UNION ALL SELECT 'view', c.oid, format('%I.%I', nspname, relname), 'sql', pg_get_viewdef(c.oid)` + fromRelations + `
	WHERE relkind = 'v' AND $2::jsonb ? relname AND ` + isOfUser + " ORDER BY 1, 3"

func (d detourSearch) inWhatIsUsedBy(ctx context.Context, text string, namesViews bool) (string, error) {
	tokens := slices.Concat(token.Statements(token.Scan(text, token.Postgres))...)
	called := calledIn(tokens)
	if at := slices.IndexFunc(called, runsText.MatchString); at >= 0 {
		return "calls " + called[at] + ", which may read any table", nil
	}
	var views []string
	if namesViews {
		views = namesIn(tokens)
	}
	definitions, err := d.session.query(ctx, definitionsQuery, encodeTexts(called), encodeTexts(views), text)
	if err != nil {
		return "", err
	}
	for _, row := range definitions {
		kind, oid := row.Text(0), row.Text(1)
		name := row.Text(2)
		language, source := row.Text(3), row.Text(4)
		if d.isSeen[kind+oid] {
			continue
		}
		d.isSeen[kind+oid] = true
		detour, err := d.inSource(ctx, language, source)
		if err != nil {
			return "", err
		}
		if detour != "" {
			return fmt.Sprintf("uses the %s %s, which %s", kind, name, detour), nil
		}
	}
	return "", nil
}

// calledIn lists the names that may be those of functions. One that takes a row can be written as its field.
func calledIn(tokens []token.Token) []string {
	var names []string
	for i, t := range tokens {
		hasArguments := i+1 < len(tokens) && tokens[i+1].Is("(")
		isField := i > 0 && tokens[i-1].Is(".")
		if t.IsName() && (hasArguments || isField) {
			names = append(names, nameOf(t))
		}
	}
	return names
}

func (d detourSearch) inSource(ctx context.Context, language, source string) (string, error) {
	if language != "sql" && language != "plpgsql" {
		return "is written in " + language + " and may read any table", nil
	}
	tokens := token.Scan(source, token.Postgres)
	if slices.ContainsFunc(tokens, func(t token.Token) bool { return t.Is("EXECUTE") }) {
		return "builds its SQL as it runs and may read any table", nil
	}
	names := namesIn(tokens)
	if at := slices.IndexFunc(d.relatives, func(r relative) bool { return slices.Contains(names, r.name) }); at >= 0 {
		return "names " + d.relatives[at].sql, nil
	}
	const namesViews = true
	return d.inWhatIsUsedBy(ctx, source, namesViews)
}
