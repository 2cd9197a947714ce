package spark

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// table is what the catalog says of a table. Its format is taken from there, never from a flag.
type table struct {
	session    *connect.Session
	sql        string   // its name, quoted
	fullName   []string // with its catalog, where Spark gives that
	provider   string   // in lower case
	columns    []connect.Field
	partitions []partitionField
	details    map[string]string // by DESCRIBE's labels
}

type partitionField struct {
	column    string
	transform string // such as days; "" for the column's own value
}

var noSuchTable = regexp.MustCompile(`TABLE_OR_VIEW_NOT_FOUND|SCHEMA_NOT_FOUND|REQUIRES_SINGLE_PART_NAMESPACE`)

// inspect returns nil for a table that does not exist.
func inspect(ctx context.Context, session *connect.Session, name []string) (*table, error) {
	t := &table{session: session, sql: token.Spark.QuoteName(name...), details: map[string]string{}}
	// AS JSON would be easier to read, but it is for file tables on Spark 4 alone.
	rows, err := session.Rows(ctx, "DESCRIBE TABLE EXTENDED "+t.sql)
	if connect.Mentions(err, noSuchTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if t.columns, err = t.presentColumns(ctx); err != nil {
		return nil, err
	}
	section := ""
	for _, row := range rows[min(len(t.columns), len(rows)):] {
		switch label, value := row.Text(0), row.Text(1); {
		case label == "" || label == "# col_name":
		case strings.HasPrefix(label, "# ") && value == "":
			section = label
		case section == "# Partition Information":
			t.partitions = append(t.partitions, t.partitionOf(label))
		case section == "# Partitioning" && value != "":
			t.partitions = append(t.partitions, t.partitionOf(value))
		case section == "# Detailed Table Information":
			t.details[label] = value
		}
	}
	t.provider = strings.ToLower(t.details["Provider"])
	if t.fullName = parseName(t.details["Name"]); t.details["Table"] != "" {
		t.fullName = []string{t.details["Catalog"], t.details["Database"], t.details["Table"]}
	} else if t.fullName == nil {
		t.fullName = strings.Split(t.details["Name"], ".")
	}
	return t, nil
}

func (t *table) presentColumns(ctx context.Context) ([]connect.Field, error) {
	return t.session.Columns(ctx, "SELECT * FROM "+t.sql)
}

var transformCall = regexp.MustCompile(`^(\w+)\((?:\d+, )?(.*)\)$`)

func (t *table) partitionOf(text string) partitionField {
	if slices.Contains(connect.Names(t.columns), text) {
		return partitionField{column: text}
	}
	if call := transformCall.FindStringSubmatch(text); call != nil {
		return partitionField{column: t.partitionOf(call[2]).column, transform: call[1]}
	}
	return partitionField{column: strings.Join(parseName(text), ".")}
}

// property reads one of a list such as [a=1,b=2], in lower case.
func (t *table) property(list, key string) string {
	match := regexp.MustCompile(`(?i)[\[,] ?` + regexp.QuoteMeta(key) + `=([^,\]]*)`).FindStringSubmatch(t.details[list])
	if match == nil {
		return ""
	}
	return strings.ToLower(match[1])
}

// refresh drops what the session has cached of the table, which would hide other writers.
func (t *table) refresh(ctx context.Context) error {
	return t.session.Exec(ctx, "REFRESH TABLE "+t.sql)
}
