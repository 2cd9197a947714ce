package sparksql

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A scope, and the slices of grain: value, pick rows by comparing a column with the user's values.
// The same comparison must pick the new rows and the old, or a write would delete rows that it does not replace.

// ValuesIn lists the values by which a request picks rows, in any column.
func ValuesIn(request engine.Request) []string {
	scope := job.ScopeOf(request.Job)
	var values []string
	for _, column := range scope.Columns() {
		values = append(values, scope[column]...)
	}
	if request.Job.Grain == sqlgen.Value {
		for _, slice := range request.Slices {
			values = append(values, job.ValueOf(slice))
		}
	}
	return values
}

// fitScope gives a key's values the types of the table's columns.
func (t *Table) fitScope(key *sqlgen.Key) (*sqlgen.Key, error) {
	var columns []job.Column
	for _, column := range t.OriginalColumns() {
		columns = append(columns, job.Column{Name: column.Name, Type: column.Type.String()})
	}
	return job.FitScope(key, columns)
}

// pickedValues gives the values by which rows are picked, under the table's names for their columns.
func (r *TableReader) pickedValues() job.Scope {
	picked := job.Scope{}
	maps.Copy(picked, job.ScopeOfKey(r.slicer.Key))
	if r.request.Job.Grain == sqlgen.Value {
		column := r.KeyColumns[0].Name
		for _, slice := range r.request.Slices {
			picked[column] = append(picked[column], job.ValueOf(slice))
		}
	}
	return picked
}

// comparedAsStored makes a text by which rows are picked compare as it will in the table, whatever its source's collation.
func (t *Table) comparedAsStored(column Field, value string) string {
	if !isText(column) || !slices.Contains(t.pickedBy, column.Name) {
		return value
	}
	if column.Type.IsPadded { // whose write would cut the blanks that do not fit
		value = "rtrim(" + value + ")"
	}
	return fmt.Sprintf("CAST(%s AS %s)", value, column.Type.withCollations())
}

// assessSelection refuses the columns by which rows cannot be picked safely.
func (r *TableReader) assessSelection(ctx context.Context, d *engine.Description) error {
	picked := r.pickedValues()
	for _, name := range picked.Columns() {
		column, _ := findField(r.Table.Columns, name)
		switch {
		case slices.Contains(r.Table.identities, name):
			d.Refuse("rows are picked by "+name+", which the query leaves for the table to number", "Pick them by another column.")
		case slices.Contains(r.Table.Policies.MaskedColumns, name):
			d.Refuse("rows are picked by "+name+", whose mask may show other values than the rows have", "Pick them by another column.")
		case column.Type.IsPadded:
			r.Table.assessPadded(column, picked[name], d)
		}
	}
	if r.request.Job.Grain != sqlgen.Value {
		return nil
	}
	column := r.KeyColumns[0]
	return r.assessEqualValues(ctx, column, picked[column.Name], d)
}

// assessPadded is for a CHAR. Reads pad its values and REPLACE WHERE does not, so they agree only on one that needs no padding.
func (t *Table) assessPadded(column Field, values []string, d *engine.Description) {
	const remedy = "Pick rows by another column, or make this one a STRING."
	if t.NeedsMerge() {
		d.Refuse("rows are picked by the CHAR column "+column.Name+", which Delta cannot compare in a MERGE", remedy)
		return
	}
	for _, value := range values {
		if utf8.RuneCountInString(strings.TrimRight(value, " ")) < column.Type.Width {
			tooShort := fmt.Sprintf("%s is shorter than the column %s, a CHAR(%d)", job.ShowValue(value), column.Name, column.Type.Width)
			d.Refuse(tooShort+", and Spark's writes do not match padded values as its reads do", remedy)
			return
		}
	}
}

// assessEqualValues refuses two slices that a column's collation takes for one value. Each would replace the other's rows.
func (r *TableReader) assessEqualValues(ctx context.Context, column Field, values []string, d *engine.Description) error {
	if column.Type.Collation == "" || len(values) < 2 {
		return nil
	}
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = token.Spark.QuoteText(value)
	}
	const query = "SELECT min(v), max(v) FROM (SELECT explode(array(%s)) AS v) GROUP BY CAST(v AS %s) HAVING count(*) > 1 LIMIT 1"
	equal, err := r.session.Rows(ctx, fmt.Sprintf(query, strings.Join(literals, ", "), column.Type.withCollations()))
	if len(equal) > 0 {
		d.Refuse(fmt.Sprintf("%s and %s are one value in the collation of %s, so their slices would overwrite one another",
			job.ShowValue(equal[0].Text(0)), job.ShowValue(equal[0].Text(1)), column.Name), "Leave one of them out.")
	}
	return err
}

// RowsInScope gives those of a query's rows that are in a key's scope.
// If the table's columns are known, both queries have them in order, under numbered names.
func (t *Table) RowsInScope(key *sqlgen.Key, query string) string {
	if len(job.ScopeOfKey(key)) == 0 {
		return query
	}
	if len(t.Columns) == 0 {
		return job.FilterToScope(key, token.Spark, query)
	}
	named := "SELECT * FROM " + t.WithColumnNames("("+query+")")
	return t.WithNumberedNames(job.FilterToScope(key, token.Spark, named))
}
