package layout

import (
	"errors"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
)

// ErrReshaped is for a table that no longer has the layout that the plan saw.
var ErrReshaped = errors.New("the table's columns or partitioning changed during the run\n  Run again to plan against it as it is now")

// WithColumnsOf adds the columns that only the query has. The table gets them with the first commit.
func (l Layout) WithColumnsOf(returned []duck.Column, tbl *table.Table) (Layout, error) {
	extra, err := l.missingColumns(returned)
	if err != nil || len(extra) == 0 {
		return l, err
	}
	added, err := schemaOf(extra)
	if err != nil {
		return l, err
	}
	return l.WithFields(added.Fields(), tbl)
}

// WithFields adds these columns, which get new ids.
func (l Layout) WithFields(added []ice.NestedField, tbl *table.Table) (_ Layout, err error) {
	if len(added) == 0 {
		return l, nil
	}
	l.schemaBefore = l.Schema
	l.added = added
	l.Schema, err = l.addition(tbl).Apply()
	if err != nil {
		return l, &duck.Error{Message: "the columns cannot be added: " + err.Error(), Remedy: "Give them other names."}
	}
	return l, nil
}

func (l Layout) missingColumns(returned []duck.Column) ([]duck.Column, error) {
	names := make([]string, len(returned))
	for i, column := range returned {
		names[i] = column.Name
	}
	var missing []duck.Column
	for _, i := range columnfit.ColumnsToAdd(names, columns.Names(l.Schema.Fields())) {
		if returned[i].IsUntyped() {
			return nil, &duck.Error{Message: "the new column " + names[i] + " has no type", Remedy: "Cast it, as in CAST(NULL AS VARCHAR)."}
		}
		missing = append(missing, returned[i])
	}
	return missing, nil
}

// addition is the change that adds the run's columns to the table. It can be applied only once.
func (l Layout) addition(tbl *table.Table) *table.UpdateSchema {
	const caseSensitive, allowsIncompatible = true, false
	const noComment, isRequired = "", false
	update := tbl.NewTransaction().UpdateSchema(caseSensitive, allowsIncompatible)
	for _, field := range l.added {
		update.AddColumn([]string{field.Name}, field.Type, noComment, isRequired, nil)
	}
	return update
}

// Suits reports whether the table has the layout, or still lacks only the added columns.
func (l Layout) Suits(tbl *table.Table) bool {
	if !tbl.Spec().Equals(l.Spec) {
		return false
	}
	awaitsColumns := l.schemaBefore != nil && tbl.Schema().Equals(l.schemaBefore)
	return awaitsColumns || tbl.Schema().Equals(l.Schema)
}

// Evolve gives the updates that add the run's columns, unless an earlier commit has, and the schema that the table then has.
func (l Layout) Evolve(tbl *table.Table) (*ice.Schema, []table.Update, error) {
	if tbl.Schema().Equals(l.Schema) {
		return tbl.Schema(), nil, nil
	}
	// The new files name their columns by id, and another writer may have used those ids up.
	evolved, err := l.addition(tbl).Apply()
	if err != nil || !evolved.Equals(l.Schema) {
		return nil, nil, ErrReshaped
	}
	updates, _, err := l.addition(tbl).BuildUpdates()
	return evolved, updates, err
}
