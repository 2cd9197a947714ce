package sparksql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Table is what the catalog says of a table. Its format is taken from there, never from a flag.
type Table struct {
	SQL        string   // its name, quoted
	FullName   []string // with its catalog, where Spark gives that
	Provider   string   // in lower case
	Columns    []Field  // with those that the run adds
	Added      []Field
	Partitions []PartitionField
	Details    map[string]string // by DESCRIBE's labels
}

// PartitionField is one level of a table's partitioning.
type PartitionField struct {
	Column    string
	Transform string // such as days; "" for the column's own value
}

// NoSuchTable matches the errors for a table or schema that does not exist.
var NoSuchTable = regexp.MustCompile(`TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|REQUIRES_SINGLE_PART_NAMESPACE`)

// Inspect returns nil for a table that does not exist.
func Inspect(ctx context.Context, session Session, name []string) (*Table, error) {
	t := &Table{SQL: token.Spark.QuoteName(name...), Details: map[string]string{}}
	// AS JSON would be easier to read, but it is for file tables on Spark 4 alone.
	rows, err := session.Rows(ctx, "DESCRIBE TABLE EXTENDED "+t.SQL)
	if Mentions(err, NoSuchTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if t.Columns, err = session.Columns(ctx, "SELECT * FROM "+t.SQL); err != nil {
		return nil, err
	}
	section := ""
	for _, row := range rows[min(len(t.Columns), len(rows)):] {
		switch label, value := row.Text(0), row.Text(1); {
		case label == "" || label == "# col_name":
		case strings.HasPrefix(label, "# ") && value == "":
			section = label
		case section == "# Partition Information":
			t.Partitions = append(t.Partitions, t.partitionOf(label))
		case section == "# Partitioning" && value != "":
			t.Partitions = append(t.Partitions, t.partitionOf(value))
		case section == "# Detailed Table Information":
			t.Details[label] = value
		}
	}
	t.Provider = strings.ToLower(t.Details["Provider"])
	if t.FullName = ParseName(t.Details["Name"]); t.Details["Table"] != "" {
		t.FullName = []string{t.Details["Catalog"], t.Details["Database"], t.Details["Table"]}
	} else if t.FullName == nil {
		t.FullName = name
	}
	return t, nil
}

var transformCall = regexp.MustCompile(`^(\w+)\((?:\d+, )?(.*)\)$`)

func (t *Table) partitionOf(text string) PartitionField {
	if slices.Contains(Names(t.Columns), text) {
		return PartitionField{Column: text}
	}
	if call := transformCall.FindStringSubmatch(text); call != nil {
		return PartitionField{Column: t.partitionOf(call[2]).Column, Transform: call[1]}
	}
	return PartitionField{Column: strings.Join(ParseName(text), ".")}
}

// PartitionColumns lists the columns that the table is partitioned by.
func (t *Table) PartitionColumns() (names []string) {
	for _, field := range t.Partitions {
		names = append(names, field.Column)
	}
	return names
}

// property reads one of a list such as [a=1,b=2], in lower case.
func (t *Table) property(list, key string) string {
	match := regexp.MustCompile(`(?i)[\[,] ?` + regexp.QuoteMeta(key) + `=([^,\]]*)`).FindStringSubmatch(t.Details[list])
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

// AsOf names the table at a version.
func (t *Table) AsOf(version string) string { return t.SQL + " VERSION AS OF " + version }

// ColumnsKeptSince lists the columns that the table also had at a version.
func (t *Table) ColumnsKeptSince(ctx context.Context, session Session, version string) ([]string, error) {
	old, err := session.Columns(ctx, "SELECT * FROM "+t.AsOf(version))
	return slices.DeleteFunc(Names(t.Columns), func(name string) bool { return !slices.Contains(Names(old), name) }), err
}

// IsReadBy looks for the table in a query's analysed plan, where views have given way to their tables.
func (t *Table) IsReadBy(ctx context.Context, session Session, query string) (bool, error) {
	rows, err := session.Rows(ctx, "EXPLAIN EXTENDED "+query)
	return slices.ContainsFunc(rows, func(row Row) bool { return t.IsNamedIn(row.Text(0)) }), err
}

// IsNamedIn reports whether a text holds the table's name, with its own catalog or with none.
func (t *Table) IsNamedIn(text string) bool {
	start := `(^|\W)`
	if len(t.FullName) > 2 {
		start = `(^|[^\w.])(` + regexp.QuoteMeta(strings.Join(t.FullName[:len(t.FullName)-2], ".")) + `\.)?`
	}
	name := strings.Join(t.FullName[max(0, len(t.FullName)-2):], ".")
	return regexp.MustCompile(`(?i)` + start + regexp.QuoteMeta(name) + `(\W|$)`).MatchString(strings.ReplaceAll(text, "`", ""))
}
