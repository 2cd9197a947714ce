package script

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/references"
)

// A script's queries are run in a session of lakefill's, with no USE and no DELETE before them.
// This file rewrites the names of their tables, so that they read the same rows all the same.

// qualifiers gives the catalog and schema that a name leaves out, and that a USE has chosen.
func (r *reader) qualifiers(name []string) []string {
	isPath := len(name) == 2 && strings.Contains(name[1], "/")
	switch {
	case len(name) == 1 && !r.isView(name):
		return slices.Concat(r.catalog, r.schema)
	case len(name) == 2 && !isPath && !strings.EqualFold(name[0], "global_temp"):
		return r.catalog
	}
	return nil
}

func (r *reader) qualify(name []string) []string { return slices.Concat(r.qualifiers(name), name) }

func (r *reader) rewriteTables(query Fragment, replacement func(references.Reference) string) Fragment {
	tables := references.Tables(query.Text, r.Dialect)
	query.Text, _ = references.Rewrite(query.Text, tables, func(table references.Reference) (string, error) {
		return replacement(table), nil
	})
	return query
}

// withFullNames qualifies a query's tables as the statements before it would have.
func (r *reader) withFullNames(query Fragment) Fragment {
	if r.schema == nil {
		return query
	}
	return r.rewriteTables(query, func(table references.Reference) string {
		text := table.Text
		for _, part := range slices.Backward(r.qualifiers(table.Name())) {
			text = r.Dialect.QuoteName(r.Dialect.FoldName(part)) + "." + text
		}
		return text
	})
}

// hideDeletedRows makes the queries that run after the DELETE read their own table without the deleted rows.
func (r *reader) hideDeletedRows() {
	if r.deletion == nil {
		return
	}
	write := &r.script.Write
	withoutDeleted := func(table references.Reference) string {
		name := table.Name()
		shared := min(len(name), len(write.Table))
		if r.isView(name) || !sameTable(name[len(name)-shared:], write.Table[len(write.Table)-shared:]) {
			return table.Text
		}
		write.HidesDeleted = true
		rows := "(SELECT * FROM " + table.Text + r.deletion.alias + " WHERE (" + write.Condition + ") IS NOT TRUE)"
		if table.HasAlias {
			return rows
		}
		return rows + " AS " + table.Tokens[len(table.Tokens)-1].Text
	}
	for i, view := range r.script.Views {
		if !view.isFixed {
			r.script.Views[i].Query = r.rewriteTables(view.Query, withoutDeleted)
		}
	}
	write.Query = r.rewriteTables(write.Query, withoutDeleted)
}
