package duck

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// reading is a bare path's files, loaded with the options that have so far been found to settle them.
type reading struct {
	*Session
	ctx     context.Context
	source  fileSource
	options []string // each "name = value"
	filter  string   // keeps out rows that are no data
	list    string   // mends values

	table     string
	columns   []Column
	firstFile string
	dialect   csvDialect
	sampled   bool   // every value is plainly of its column's type
	asWritten string // a table of the values as text, once it is needed
	err       error  // of the first query that failed
}

type csvDialect struct {
	delimiter, quote, escape, comment string
	skipped                           int
	hasHeader, typed                  bool
	dateFormat, timestampFormat       string
	names                             []string
}

func encodes(option string) bool { return strings.HasPrefix(option, "encoding ") }

// with gives the source with the options so far, and these.
func (r *reading) with(more ...string) (fileSource, error) {
	f := r.source
	for _, option := range slices.Concat(r.options, more) {
		f.options += ", " + option
	}
	return r.decoded(r.ctx, f)
}

func (r *reading) load() error {
	r.dropAsWritten()
	f, err := r.with()
	if err != nil {
		return err
	}
	r.sampled, r.err = false, nil
	if f.format == csvFile {
		paths, err := r.filesOf(r.ctx, f)
		if err != nil || len(paths) == 0 {
			return cmp.Or(err, errors.New(f.barePath+" has gone"))
		}
		r.firstFile = paths[0]
		r.dialect = r.sniff(append(slices.DeleteFunc(slices.Clone(r.options), encodes), "comment = ''")...)
		r.sampled = len(r.options) == 0 && r.loadBySample(paths)
	}
	if !r.sampled {
		if err := r.Exec(r.ctx, "CREATE OR REPLACE TABLE "+r.table+" AS FROM "+r.around(f.call())); err != nil {
			return err
		}
	}
	r.columns, err = r.Describe(r.ctx, "FROM "+r.table)
	return err
}

// sniff gives what DuckDB makes of the first file's first rows, or nothing if it cannot read them.
func (r *reading) sniff(options ...string) (d csvDialect) {
	var names string
	_ = r.Row(r.ctx, `SELECT Delimiter, replace(Quote, '(empty)', ''), replace(Escape, '(empty)', ''), replace(Comment, '(empty)', ''), SkipRows, HasHeader,
		coalesce(DateFormat, ''), coalesce(TimestampFormat, ''), array_to_string([c.name FOR c IN Columns], chr(31)), list_bool_or([c.type <> 'VARCHAR' FOR c IN Columns])
		FROM sniff_csv(`+strings.Join(append([]string{Text(r.firstFile)}, options...), ", ")+")",
		&d.delimiter, &d.quote, &d.escape, &d.comment, &d.skipped, &d.hasHeader, &d.dateFormat, &d.timestampFormat, &names, &d.typed)
	d.names = strings.Split(names, "\x1f")
	return d
}

// written is a relation of the values as the file spells them.
func (r *reading) written() string {
	if r.asWritten == "" {
		f, err := r.with("all_varchar = true", fmt.Sprint("header = ", r.dialect.hasHeader))
		if slices.Contains(r.options, "header = true") {
			f, err = r.with("all_varchar = true")
		}
		limit := ""
		if r.sampled {
			f.options, limit = ", comment = '', header = true, all_varchar = true", fmt.Sprint(" LIMIT ", sampleRows)
		}
		r.asWritten = r.uniqueName()
		r.err = cmp.Or(r.err, err, r.Exec(r.ctx, "CREATE TABLE "+r.asWritten+" AS FROM "+r.around(f.call())+limit))
	}
	return r.asWritten
}

func (r *reading) dropAsWritten() {
	if r.asWritten != "" {
		_ = r.Exec(r.ctx, "DROP TABLE IF EXISTS "+r.asWritten) // or it goes with the session
		r.asWritten = ""
	}
}

// firstRows is enough of the table to tell what a column of text holds.
func (r *reading) firstRows() string { return fmt.Sprintf("(FROM %s LIMIT %d)", r.table, sampleRows) }

// ask gives a query's one value as text, or "" for NULL or no row.
func (r *reading) ask(format string, args ...any) string {
	var value sql.NullString
	r.err = cmp.Or(r.err, r.Row(r.ctx, "SELECT CAST(("+fmt.Sprintf(format, args...)+") AS VARCHAR)", &value))
	return value.String
}

// sighting is a column, with one of its values.
type sighting struct{ name, example string }

// find lists the columns whose values all match the first pattern, and some the second.
func (r *reading) find(relation string, names []string, all, some string) (found []sighting) {
	if len(names) == 0 {
		return nil
	}
	tests := make([]string, len(names))
	for i, name := range names {
		tests[i] = fmt.Sprintf("CASE WHEN bool_and(regexp_full_match(%[1]s, %[2]s)) THEN first(%[1]s) FILTER (regexp_matches(%[1]s, %[3]s)) END", name, Text(all), Text(some))
	}
	r.err = cmp.Or(r.err, r.Texts(r.ctx, "SELECT "+strings.Join(tests, ", ")+" FROM "+relation, func(examples []*string) {
		for i, example := range examples {
			if example != nil {
				found = append(found, sighting{names[i], *example})
			}
		}
	}))
	return found
}
