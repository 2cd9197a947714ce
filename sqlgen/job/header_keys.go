package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// headerKey is one key that a header may have.
type headerKey struct {
	read   keyReader
	remedy string // goes with any error that read returns
}

// keyReader puts a key's value into the job.
type keyReader func(j *Job, value *yaml.Node) error

const (
	durationRemedy  = "Give hours, days or weeks, such as 12h, 3d or 2w."
	tableRemedy     = "Write it as schema.table, with double quotes around a part that holds a dot."
	partitionRemedy = "Name one column, or several as in [year, month, day]."
)

var headerKeys = map[string]headerKey{
	"table": {
		read:   oneValue(ParseTableName, func(j *Job, name TableName) { j.Table = name }),
		remedy: tableRemedy,
	},
	"partition": {
		read:   columnList(func(j *Job, names []string) { j.Partition = names }),
		remedy: partitionRemedy,
	},
	"grain": {
		read:   oneValue(parseGrain, func(j *Job, grain Grain) { j.Grain = grain }),
		remedy: "Use hour, day, week, month, quarter, year or value.",
	},
	"week_start": {
		read:   oneValue(parseWeekday, func(j *Job, day time.Weekday) { j.weekStart = day }),
		remedy: "Name a day, such as monday or sunday.",
	},
	"where": {read: readScope, remedy: whereKeyRemedy},
	"timezone": {
		read:   oneValue(parseZone, func(j *Job, zone *time.Location) { j.Timezone = zone }),
		remedy: "Use an IANA name, such as UTC, Europe/Berlin or America/New_York.",
	},
	"partition_format": {
		read:   oneValue(fromStrftime, func(j *Job, format string) { j.format = format }),
		remedy: formatRemedy,
	},
	"columns": {
		read:   columnList(func(j *Job, names []string) { j.Columns = names }),
		remedy: "List the table's columns in order, as in [id, amount, order_date].",
	},
	"audit": {
		read:   columnList(func(j *Job, names []string) { j.Audit = names }),
		remedy: "List columns, as in [loaded_at].",
	},
	"key": {
		read:   someColumns(func(j *Job, names []string) { j.fill.Key = names }),
		remedy: "List the columns that identify a row, as in [order_id, line].",
	},
	"fill": {
		read:   someColumns(func(j *Job, names []string) { j.fill.Columns = names }),
		remedy: "List the columns that the query gives values for, as in [tax].",
	},
	"connection": {
		read:   oneValue(asText, func(j *Job, name string) { j.Connection = name }),
		remedy: "Name a connection of lakefill.yaml.",
	},
	"batch": {
		read:   oneValue(countOfAtLeast(1), func(j *Job, size int64) { j.Batch = int(size) }),
		remedy: "Give a number of slices, such as 30.",
	},
	"late": {
		read:   oneValue(parseDuration, func(j *Job, late time.Duration) { j.Late = late }),
		remedy: durationRemedy,
	},
	"retention": {
		read:   oneValue(parseDuration, func(j *Job, retention time.Duration) { j.Retention = retention }),
		remedy: durationRemedy,
	},
	"lookback": {
		read:   oneValue(parseLookback, func(j *Job, lookback time.Duration) { j.Lookback = lookback }),
		remedy: "Give hours, days, weeks or months, such as 12h, 6d, 2w or 3mo, or all.",
	},
	"reads": {
		read:   readTables,
		remedy: "List tables, as in [sales.orders, sales.refunds].",
	},
	"bind": {read: readBindings, remedy: bindKeyRemedy},
	"templates": {
		read:   oneValue(parseSwitch, func(j *Job, isOn bool) { j.literalStrings = !isOn }),
		remedy: "Write off if text such as '{{ name }}' or '${name}' is meant as it stands.",
	},
	"checks": {read: nestedKeys(checkKeys)},
	"valid":  {read: nestedKeys(validKeys)},
}

var validKeys = map[string]headerKey{
	"from": {read: oneValue(asText, func(j *Job, date string) { j.valid.from = date }), remedy: dateRemedy},
	"to":   {read: oneValue(asText, func(j *Job, date string) { j.valid.to = date }), remedy: dateRemedy},
}

var checkKeys = map[string]headerKey{
	"min_rows": {
		read:   oneValue(countOfAtLeast(0), func(j *Job, rows int64) { j.Checks.MinRows = rows }),
		remedy: "Give a number of rows, such as 1000.",
	},
	"max_shrink": {
		read:   oneValue(percentOfAtMost(100), func(j *Job, share float64) { j.Checks.MaxShrink = share }),
		remedy: "Give a percentage from 0% to 100%, with its sign.",
	},
	"not_null": {
		read:   columnList(func(j *Job, names []string) { j.RowChecks.NotNull = names }),
		remedy: "List columns, as in [id, amount].",
	},
	"unique": {
		read:   readUnique,
		remedy: "List the columns of one key, as in [order_id, line], or several keys, as in [[id], [email]].",
	},
	"totals": {
		read:   readTotals,
		remedy: "Give each column the most that its sum may change, as in {revenue: 5%}.",
	},
	"sql": {
		read:   readSQLChecks,
		remedy: `List conditions or queries, in quotes, as in ["amount >= 0"].`,
	},
}

// oneValue reads a key that takes no list.
func oneValue[T any](parse func(string) (T, error), store func(*Job, T)) keyReader {
	return func(j *Job, value *yaml.Node) error {
		if value.Kind != yaml.ScalarNode || value.Value == "" {
			return errors.New("expected one value")
		}
		parsed, err := parse(strings.TrimSpace(value.Value))
		if err != nil {
			return err
		}
		store(j, parsed)
		return nil
	}
}

func columnList(store func(*Job, []string)) keyReader {
	return func(j *Job, value *yaml.Node) error {
		names, err := columnsOf(value)
		if err != nil {
			return err
		}
		store(j, names)
		return nil
	}
}

func nestedKeys(known map[string]headerKey) keyReader {
	return func(j *Job, value *yaml.Node) error { return j.readKeys(value, known) }
}

// textsOf reads a list, or one text that has commas between its entries. It gives false for anything else.
func textsOf(value *yaml.Node) ([]string, bool) {
	if value.Kind == yaml.ScalarNode {
		return strings.Split(value.Value, ","), true
	}
	var texts []string
	err := value.Decode(&texts)
	return texts, err == nil
}

func columnsOf(value *yaml.Node) ([]string, error) {
	texts, isList := textsOf(value)
	if !isList {
		return nil, errors.New("expected a column or a list of columns")
	}
	return parseColumnNames(texts)
}

func readTables(j *Job, value *yaml.Node) error {
	texts, isList := textsOf(value)
	if !isList {
		return errors.New("expected a table or a list of tables")
	}
	for _, text := range texts {
		name, err := ParseTableName(strings.TrimSpace(text))
		if err != nil {
			return err
		}
		j.Reads = append(j.Reads, name)
	}
	return nil
}

// readUnique takes the columns of one key, or a list of keys.
func readUnique(j *Job, value *yaml.Node) error {
	keys := []*yaml.Node{value}
	if slices.ContainsFunc(value.Content, func(item *yaml.Node) bool { return item.Kind == yaml.SequenceNode }) {
		keys = value.Content
	}
	for _, key := range keys {
		columns, err := columnsOf(key)
		if err != nil {
			return err
		}
		if len(columns) > 0 {
			j.RowChecks.Unique = append(j.RowChecks.Unique, columns)
		}
	}
	return nil
}

func readTotals(j *Job, value *yaml.Node) error {
	if value.Kind != yaml.MappingNode {
		return errors.New("expected columns with percentages")
	}
	parseChange := percentOfAtMost(1e6)
	for pair := range slices.Chunk(value.Content, 2) {
		column, err := parseName(pair[0].Value)
		if err != nil {
			return err
		}
		change, err := parseChange(strings.TrimPrefix(strings.TrimSpace(pair[1].Value), "±"))
		if err != nil {
			return fmt.Errorf("%s: %w", column, err)
		}
		j.RowChecks.Totals = append(j.RowChecks.Totals, Total{Column: column, MaxChange: change})
	}
	return nil
}

// readSQLChecks takes one text, or a list of them.
func readSQLChecks(j *Job, value *yaml.Node) error {
	items := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		items = value.Content
	}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode || strings.TrimSpace(item.Value) == "" {
			return errors.New("expected SQL text")
		}
		check := writtenCheck{text: item.Value, line: item.Line}
		if item.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
			check.line++ // the text starts under its | or >
		}
		j.RowChecks.sql = append(j.RowChecks.sql, check)
	}
	return nil
}
