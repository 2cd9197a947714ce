package sparksql

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/replace"
)

// NeedsMerge reports whether the query leaves an identity column out. REPLACE WHERE must give every column, and a MERGE need not.
func (t *Table) NeedsMerge() bool { return len(t.identities) > 0 }

// HasIdentity reports whether the table has an identity column, whoever fills it.
func (t *Table) HasIdentity() bool {
	return slices.ContainsFunc(t.Columns, func(column Field) bool { return t.definitions[column.Name].IsIdentity })
}

// WrittenColumns names the columns whose values a write gives. The table numbers the others itself.
func (t *Table) WrittenColumns() []string {
	return slices.DeleteFunc(Names(t.Columns), func(name string) bool { return slices.Contains(t.identities, name) })
}

// Merge gives the MERGE that replaces the table's rows which meet a predicate.
func (t *Table) Merge(predicate string) replace.Merge {
	merge := replace.Merge{Table: t.SQL, Predicate: predicate}
	for _, column := range t.Columns {
		// Delta cannot resolve a CHAR in a MERGE's condition, and its DESCRIBE shows one as a STRING.
		// A column by which rows are picked is in the condition anyway, and may be the only one that can be hashed.
		mayBeChar := t.Provider == Delta && isText(column) && !slices.Contains(t.pickedBy, column.Name)
		merge.Columns = append(merge.Columns, replace.MergedColumn{
			Name:        column.Name,
			Hashed:      column.Type.isSimple() && !mayBeChar,
			LeftToTable: slices.Contains(t.identities, column.Name),
		})
	}
	return merge
}
