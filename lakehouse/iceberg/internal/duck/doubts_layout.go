package duck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// doubtQuotes is for apostrophes, which would join the lines between 'tis and boys' into one value.
func doubtQuotes(r *reading) *doubt {
	quoted := r.dialect.quote == "'" && !strings.HasPrefix(r.sniff(`quote = ''`, "header = true").names[0], "'")
	if r.dialect.quote == "" && !r.sampled && r.ask("SELECT count(*) >= %d FROM %s", sampleRows/2, r.table) == "true" {
		// Later rows may have changed DuckDB's mind. Only a field that opens with an apostrophe is worth a second look at them all.
		const opens = `SELECT bool_or(contains(concat_ws(chr(31), '', *COLUMNS(*)), chr(31) || chr(39))) FROM read_csv(%s, all_varchar = true, quote = '', ignore_errors = true)`
		quoted = r.ask(opens, Text(r.firstFile)) == "true" && r.sniff("sample_size = -1").quote == "'"
	}
	if !quoted {
		return nil
	}
	return &doubt{cause: `its apostrophes may be text or quotes. If they are quotes, use quote = ''''`, options: []string{`quote = '"'`}}
}

func doubtDelimiter(r *reading) *doubt {
	d := r.dialect
	if d.delimiter != "," || len(r.columns) < 2 {
		return nil
	}
	if !d.hasHeader && d.skipped == 1 && len(r.columns) == 2 && len(namesOfType(r.columns, duckdb.TYPE_DATE)) == 0 &&
		r.ask(`SELECT bool_and(regexp_full_match(concat_ws(',', *COLUMNS(*)), '-?\d+,\d+')) FROM %s`, r.firstRows()) == "true" {
		return &doubt{cause: "it may be one column with decimal commas, or two under a title", options: []string{"delim = ';'", "decimal_separator = ','"}}
	}
	for _, other := range []string{";", "\t"} {
		if first := r.columns[0]; strings.Contains(first.Name, other) && r.ask("SELECT bool_and(contains(%s::VARCHAR, %s)) FROM %s", Name(first.Name), Text(other), r.firstRows()) == "true" {
			return &doubt{cause: fmt.Sprintf("its fields may be separated by %q or by commas", other), options: []string{delimiter(other)}}
		}
	}
	return nil
}

func delimiter(text string) string { return "delim = " + Text(strings.ReplaceAll(text, "\t", `\t`)) }

// doubtFieldCount is for uneven lines. DuckDB reads each as one field, or drops those before the longest run of even ones.
func doubtFieldCount(r *reading) *doubt {
	d, name := r.dialect, r.columns[0].Name
	if len(r.columns) == 1 && strings.HasPrefix(name, "```") {
		r.err = &Error{Message: "it starts with a Markdown fence", Remedy: "Remove the lines of ``` from " + r.source.barePath + "."}
	}
	cause := "its lines do not all have the same number of fields"
	switch at := strings.IndexAny(name, ",;\t|"); {
	case len(r.columns) == 1 && at >= 0:
		d.delimiter = name[at : at+1]
	case d.skipped == 0 || d.hasHeader:
		return nil
	default:
		cause += fmt.Sprintf(", so those before line %d would be dropped. If they are no data, use skip = %d", d.skipped+1, d.skipped)
	}
	return &doubt{cause: cause, options: []string{delimiter(d.delimiter), "header = true", "null_padding = true"}}
}

var madeUpName = regexp.MustCompile(`^(column|C)\d+$`)

func countNamed(names []string) int {
	return len(slices.DeleteFunc(slices.Clone(names), madeUpName.MatchString))
}

func doubtTitle(r *reading) *doubt {
	const mostTitleLines = 10
	d := r.dialect
	named, allText := countNamed(d.names), len(namesOfType(r.columns, duckdb.TYPE_VARCHAR)) == len(r.columns)
	if named*2 > len(d.names) || !allText {
		return nil
	}
	for skip := d.skipped + 1; skip <= d.skipped+mostTitleLines; skip++ {
		option := fmt.Sprint("skip = ", skip)
		below := r.sniff(option, "comment = ''")
		if below.hasHeader && countNamed(below.names) > max(named, len(d.names)/2) && (below.typed || named*2 < len(d.names)) {
			return &doubt{cause: "its first line names few of the columns, so it may be a title above the header", options: []string{option}}
		}
	}
	return nil
}

// doubtSpaces is for a space after each separator, which DuckDB drops from names and numbers but keeps in text.
func doubtSpaces(r *reading) *doubt {
	// A value in quotes may lack the space, so one column in which all have it speaks for the others.
	texts := namesOfType(r.columns[1:], duckdb.TYPE_VARCHAR)
	spaced := r.find(r.firstRows(), texts, `(?s) .*`, `^ \S`)
	if len(spaced) == 0 {
		return nil
	}
	var trimmed []string
	for _, column := range r.find(r.firstRows(), texts, `(?s).*`, `^ `) {
		trimmed = append(trimmed, fmt.Sprintf("ltrim(%[1]s) AS %[1]s", column.name))
	}
	return &doubt{
		cause:   fmt.Sprintf("every value of %s starts with a space, which may belong to the separator", spaced[0].name),
		options: []string{delimiter(r.dialect.delimiter)}, list: "* REPLACE (" + strings.Join(trimmed, ", ") + ")",
	}
}

// doubtBlankRow is for a line of spaces, once it has been padded to a row.
func doubtBlankRow(r *reading) *doubt {
	if !slices.Contains(r.options, "null_padding = true") {
		return nil
	}
	first := Name(r.columns[0].Name)
	if spaces := r.ask("SELECT first(%[1]s) FROM %[2]s WHERE trim(%[1]s::VARCHAR) = ''", first, r.table); spaces != "" {
		return r.without("one line holds only spaces", first, spaces)
	}
	return nil
}

const totalLabel = `(?i)\s*((grand |sub-?)?total(s|e|es)?|totaal|sum(a|me)?|gesamt(summe|ergebnis)?|итого|合计|合計)\s*:?\s*`

// doubtTotalRow is for a last row that is called a total, or has no first field, and that holds the sum of a column.
func doubtTotalRow(r *reading) *doubt {
	last := fmt.Sprintf("(SELECT max(rowid) FROM %s)", r.table)
	lastRow := fmt.Sprintf("(FROM %s WHERE rowid = %s)", r.table, last)
	label := sighting{name: Name(r.columns[0].Name)}
	if labels := r.find(lastRow, namesOfType(r.columns, duckdb.TYPE_VARCHAR), totalLabel, ""); len(labels) > 0 {
		label = labels[0]
	} else if r.filter != "" || r.ask("SELECT %s IS NULL FROM %s", label.name, lastRow) != "true" || r.ask("SELECT count(*) > 2 AND count(%s) = count(*) - 1 FROM %s", label.name, r.table) != "true" {
		return nil
	}
	for _, name := range slices.Concat(namesOfType(r.columns, duckdb.TYPE_BIGINT), namesOfType(r.columns, duckdb.TYPE_DOUBLE)) {
		const isSum = "SELECT total <> 0 AND abs(whole - 2 * total) <= 1e-4 * abs(total) FROM (SELECT sum(%[1]s::DOUBLE) AS whole, sum(%[1]s::DOUBLE) FILTER (rowid = %[2]s) AS total FROM %[3]s)"
		if r.ask(isSum, name, last, r.table) == "true" {
			return r.without(fmt.Sprintf("its last row holds the sum of %s, so it may be a total and no data", name), label.name, label.example)
		}
	}
	return nil
}

// without leaves out the row that has this label. Where it can, it reads the label as NULL, so that the column gets its type.
func (r *reading) without(cause, column, label string) *doubt {
	option := delimiter(r.dialect.delimiter) // any option makes the call the user's own
	if label != "" && r.ask("SELECT count(%s) < count(*) FROM %s", column, r.table) == "true" {
		return &doubt{cause: cause, options: []string{option}, filter: column + " IS DISTINCT FROM " + Text(label)}
	}
	if label != "" {
		option = "nullstr = ['', " + Text(label) + "]"
	}
	return &doubt{cause: cause, options: []string{option}, filter: column + " IS NOT NULL"}
}
