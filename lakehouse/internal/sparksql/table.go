package sparksql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/internal/columnfit"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The providers that have commits and versions.
const (
	Delta   = "delta"
	Iceberg = "iceberg"
)

// Table is what the catalog says of a table, and what a run does to its columns.
// Its format is taken from the catalog, never from an option.
type Table struct {
	SQL        string           // its name, quoted
	FullName   sqlgen.TableName // with its catalog, where Spark gives that
	Provider   string           // in lower case
	Columns    []Field          // with those that the run adds
	Partitions []PartitionField
	Details    map[string]string // by DESCRIBE's labels
	Policies   Policies
	// IsManagedIceberg is set for an Iceberg table that Databricks treats as Delta, which is then its Provider.
	IsManagedIceberg bool

	clusteredBy []string
	definitions map[string]definition // by a column's name

	takesNulls bool        // a column that the run's query leaves out is NULL, as it is for the INSERT of a script
	added      []Field     // the columns that the run adds
	hasAdded   atomic.Bool // the table has gained them
	identities []string    // the identity columns that the run's query leaves out, and only a write can fill
	pickedBy   []string    // the columns of the run's scope, and that of its values
}

// PartitionField is one level of a table's partitioning.
type PartitionField struct {
	Column    string
	Transform string // such as days; "" for the column's own value
}

// TableNamed gives a table of which nothing is known but its name.
func TableNamed(name sqlgen.TableName) *Table {
	return &Table{
		SQL:         name.Quoted(token.Spark),
		FullName:    name,
		Details:     map[string]string{},
		definitions: map[string]definition{},
	}
}

// AsOf names the table at a version.
func (t *Table) AsOf(version string) string { return t.SQL + " VERSION AS OF " + version }

// OldRowsAt says how to read the rows that a commit on top of this version replaced.
func (t *Table) OldRowsAt(version string) string {
	return "The rows from just before the commit are in: SELECT * FROM " + t.AsOf(version)
}

// PresentColumns asks which columns the session now sees in the table.
func (t *Table) PresentColumns(ctx context.Context, session Session) ([]Field, error) {
	return session.Columns(ctx, "SELECT * FROM "+t.SQL)
}

// Refresh drops what the session has cached of the table, which would hide other writers.
func (t *Table) Refresh(ctx context.Context, session Session) error {
	_, err := session.Rows(ctx, "REFRESH TABLE "+t.SQL)
	return err
}

// PartitionColumns lists the columns that the table is partitioned by.
func (t *Table) PartitionColumns() []string {
	var names []string
	for _, field := range t.Partitions {
		names = append(names, field.Column)
	}
	return names
}

// IsPartitionedBy takes a column's name as the table spells it.
func (t *Table) IsPartitionedBy(column string) bool {
	return slices.Contains(t.PartitionColumns(), column)
}

// FindKey fits the job's partition and scope to the table's columns, and gives those of the key too.
func (t *Table) FindKey(job *sqlgen.Job) (*sqlgen.Key, []Field, error) {
	typeOf := func(i int) (fmt.Stringer, sqlgen.ColumnType) {
		return t.Columns[i].Type, t.Columns[i].Type.KeyType()
	}
	key, positions, err := columnfit.FindKey(job, Names(t.Columns), typeOf)
	if err != nil {
		return nil, nil, err
	}
	key, err = t.fitScope(key)
	if err != nil {
		return nil, nil, err
	}
	var columns []Field
	for _, i := range positions {
		columns = append(columns, t.Columns[i])
	}
	return key, columns, nil
}

// Unsupported is the error for a table of a kind that the engine cannot write.
func (t *Table) Unsupported(job *sqlgen.Job, remedy string) error {
	kind := "a table of the format " + t.Provider
	if t.Provider == "" {
		kind = "a view, or a table of no known format"
	}
	cause := fmt.Sprintf("%s is %s, and lakefill knows no safe way to replace part of it here", job.TableName(), kind)
	return job.KeyError("table", cause, remedy)
}

// property reads one of the table's properties, in lower case. A managed Iceberg table may have Delta's under its own prefix.
func (t *Table) property(key string) string {
	value := valueInList(t.properties(), key)
	if name, isDeltas := strings.CutPrefix(key, "delta."); value == "" && isDeltas && t.IsManagedIceberg {
		return valueInList(t.properties(), "iceberg."+name)
	}
	return value
}

func (t *Table) properties() string { return t.Details["Table Properties"] }

// valueInList reads one value of a list such as [a=1,b=2], in lower case.
func valueInList(list, key string) string {
	match := regexp.MustCompile(`(?i)[\[,] ?` + regexp.QuoteMeta(key) + `=([^,\]]*)`).FindStringSubmatch(list)
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

// isReadBy looks for the table in a query's analysed plan, where views have given way to their tables.
func (t *Table) isReadBy(ctx context.Context, session Session, query string) (bool, error) {
	rows, err := session.Rows(ctx, "EXPLAIN EXTENDED "+query)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(rows, func(row Row) bool { return t.IsNamedIn(row.Text(0)) }), nil
}

// IsNamedIn reports whether a text holds the table's name, with its own catalog or with none.
func (t *Table) IsNamedIn(text string) bool {
	schemaAt := max(0, len(t.FullName)-2)
	catalog, schemaAndTable := t.FullName[:schemaAt], t.FullName[schemaAt:]
	before := `(^|\W)`
	if len(catalog) > 0 {
		before = `(^|[^\w.])(` + regexp.QuoteMeta(catalog.String()) + `\.)?`
	}
	mention := regexp.MustCompile(`(?i)` + before + regexp.QuoteMeta(schemaAndTable.String()) + `(\W|$)`)
	return mention.MatchString(strings.ReplaceAll(text, "`", ""))
}
