package sparksql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// Inspect reads a table's description. It returns nil for a table that does not exist.
func Inspect(ctx context.Context, session Session, name sqlgen.TableName) (*Table, error) {
	t := TableNamed(name)
	// AS JSON would be easier to read, but it is for file tables on Spark 4 alone.
	described, err := session.Rows(ctx, "DESCRIBE TABLE EXTENDED "+t.SQL)
	if IsMissingTable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	t.Columns, err = t.PresentColumns(ctx, session)
	if err != nil {
		return nil, err
	}

	// The description has a row for each column, and then its sections.
	columnRows := min(len(t.Columns), len(described))
	t.readDeclaredTypes(described[:columnRows])
	t.readSections(described[columnRows:])
	t.Provider = strings.ToLower(t.Details["Provider"])
	if fullName := fullNameIn(t.Details); fullName != nil {
		t.FullName = fullName
	}
	return t, nil
}

func (t *Table) readDeclaredTypes(rows []Row) {
	for i, row := range rows {
		declared := t.Columns[i].Declared
		if declared == "" {
			declared = row.Text(1)
		}
		t.Columns[i].Type.takeLengths(ParseType(declared))
		if collation := ParseType(row.Text(1)).Collation; collation != "" { // which not every session gives with a query's columns
			t.Columns[i].Type.Collation = collation
		}
	}
}

func (t *Table) readSections(rows []Row) {
	section := ""
	for _, row := range rows {
		label, value := row.Text(0), row.Text(1)
		switch {
		case label == "" || label == "# col_name":
			continue
		case strings.HasPrefix(label, "# ") && value == "":
			section = label
		case label == "Row Filter" && strings.Contains(value, " ON "): // a function and its columns, and not a column's type
			t.Policies.FiltersRows = true
		case section == "# Partition Information":
			t.Partitions = append(t.Partitions, t.parsePartitionField(label))
		case section == "# Partitioning" && value != "":
			t.Partitions = append(t.Partitions, t.parsePartitionField(value))
		case section == "# Clustering Information":
			t.clusteredBy = append(t.clusteredBy, t.parsePartitionField(label).Column)
		case section == "# Column Default Values":
			t.definitions[label] = definition{Default: row.Text(2)}
		case section == "# Column Masks":
			t.Policies.MasksColumns = true
			t.Policies.MaskedColumns = append(t.Policies.MaskedColumns, label)
		case section == "# Detailed Table Information":
			t.Details[label] = value
		}
	}
}

// fullNameIn gives nil if the details do not tell. Some catalogs give the parts of the name, and others the whole.
func fullNameIn(details map[string]string) sqlgen.TableName {
	if details["Table"] != "" {
		return sqlgen.TableName{details["Catalog"], details["Database"], details["Table"]}
	}
	return parseQualifiedName(details["Name"])
}

// transformCall matches days(ts), bucket(4, id) and truncate(id, 3).
var transformCall = regexp.MustCompile(`^(\w+)\((?:\d+, )?(.*?)(?:, \d+)?\)$`)

// parsePartitionField reads a column, which may be quoted or not, or a transform of one.
func (t *Table) parsePartitionField(text string) PartitionField {
	if slices.Contains(Names(t.Columns), text) {
		return PartitionField{Column: text}
	}
	if call := transformCall.FindStringSubmatch(text); call != nil {
		return PartitionField{Column: t.parsePartitionField(call[2]).Column, Transform: call[1]}
	}
	return PartitionField{Column: parseQualifiedName(text).String()}
}
