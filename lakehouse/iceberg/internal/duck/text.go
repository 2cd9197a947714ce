package duck

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// asUTF8 returns the path of a plain UTF-8 copy if the file starts with a byte order mark.
func (s *Session) asUTF8(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", &Error{Message: err.Error(), Remedy: "Check the file's permissions."}
	}
	defer file.Close()
	head := make([]byte, 3)
	_, _ = file.ReadAt(head, 0)
	isWide := bytes.HasPrefix(head, []byte{0xFF, 0xFE}) || bytes.HasPrefix(head, []byte{0xFE, 0xFF})
	if !isWide && (string(head) != "\uFEFF" || formatOf(path) == csvFile) { // the CSV reader skips that mark itself
		return path, nil
	}
	copied, err := os.Create(s.TempFile(filepath.Ext(path)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	return copied.Name(), errors.Join(err, copied.Close())
}

// checkGuesses refuses a CSV file that DuckDB could read only by guessing. Relation holds its rows.
func (s *Session) checkGuesses(ctx context.Context, f fileSource, relation string) error {
	if f.format != csvFile || f.barePath == "" {
		return nil
	}
	var first string
	if err := s.Row(ctx, "SELECT min(file) FROM glob("+f.paths+")", &first); err != nil {
		return err
	}
	var delimiter string
	var hasHeader bool
	var dateFormat, timestampFormat sql.NullString
	if err := s.Row(ctx, "SELECT Delimiter, HasHeader, DateFormat, TimestampFormat FROM sniff_csv("+Text(first)+", comment = '')", &delimiter, &hasHeader, &dateFormat, &timestampFormat); err != nil {
		return err
	}
	columns, err := s.Describe(ctx, "FROM "+relation)
	if err != nil {
		return err
	}
	settle := func(cause, option string) error {
		return &Error{Message: f.barePath + ": " + cause, Remedy: fmt.Sprintf("Say how to read it, as in read_csv(%s, %s).", Text(f.barePath), option)}
	}
	if len(columns) == 1 && strings.ContainsAny(columns[0].Name, ",;\t|") {
		return settle("its lines do not all have the same number of fields, or one holds only spaces", "delim = ',', header = true, null_padding = true")
	}
	if hasHeader && mostlyUnnamed(columns) {
		return settle("its first line names few of the columns, so it may be a title above the header", "skip = 1")
	}

	for _, guess := range []struct {
		option, format string
		kind           duckdb.Type
	}{{"dateformat", dateFormat.String, duckdb.TYPE_DATE}, {"timestampformat", timestampFormat.String, duckdb.TYPE_TIMESTAMP}} {
		names := namesOfType(columns, guess.kind)
		if guess.format == "" || strings.HasPrefix(guess.format, "%Y") || len(names) == 0 {
			continue
		}
		// One day past the 12th settles the order. Nothing settles a year of two digits.
		var settled bool
		if err := s.Row(ctx, fmt.Sprintf("SELECT count(*) > 0 FROM %s WHERE day(%s) > 12", relation, strings.Join(names, ") > 12 OR day(")), &settled); err != nil {
			return err
		}
		if !settled || strings.Contains(guess.format, "%y") {
			return settle(fmt.Sprintf("the dates in %s are ambiguous: the day or the month may come first", names[0]), guess.option+" = "+Text(guess.format))
		}
	}

	for _, name := range namesOfType(columns, duckdb.TYPE_VARCHAR) {
		var example sql.NullString
		const numeric = `'[-+]?\d+([.,]\d+)*'`
		err := s.Row(ctx, fmt.Sprintf(`SELECT CASE WHEN bool_and(regexp_full_match(v, %s)) THEN first(v) FILTER (contains(v, ',')) END
			FROM (SELECT %s AS v FROM %s LIMIT 20000)`, numeric, name, relation), &example)
		if err != nil {
			return err
		}
		if example.Valid {
			return settle(fmt.Sprintf("%s holds %s, where the comma may mark decimals or thousands", name, example.String), "delim = "+Text(delimiter)+", decimal_separator = ','")
		}
	}
	return nil
}

var madeUpName = regexp.MustCompile(`^column\d+$`)

func mostlyUnnamed(columns []Column) bool {
	named := slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return madeUpName.MatchString(c.Name) })
	return len(named) > 0 && len(named)*2 < len(columns)
}

func namesOfType(columns []Column, kind duckdb.Type) []string {
	var names []string
	for _, column := range columns {
		if column.Type.InternalType() == kind {
			names = append(names, Name(column.Name))
		}
	}
	return names
}
