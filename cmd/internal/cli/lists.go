package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// maxListBytes is the size of the largest file of dates or values.
const maxListBytes = 16 << 20

// listSyntax says how one kind of list is written.
type listSyntax struct {
	flag   string
	remedy string
	// split and join go between a flag's text and its entries.
	split func(text string) ([]string, error)
	join  func(entries []string) string
	// splitLine takes a file's line that is not blank.
	splitLine func(line string) []string
}

var dateList = listSyntax{
	flag:      "--dates",
	remedy:    "Write one date or range a line, such as 2025-03-01 or 2025-03-07..2025-03-09.",
	split:     func(text string) ([]string, error) { return splitDates(text), nil },
	join:      func(entries []string) string { return strings.Join(entries, ",") },
	splitLine: splitDates,
}

// valueList is one CSV record on the command line. In a file each line is a value as it stands, with its commas and quotes.
var valueList = listSyntax{
	flag:      "--values",
	remedy:    "Write one value a line.",
	split:     splitValues,
	join:      joinValues,
	splitLine: func(line string) []string { return []string{line} },
}

// splitDates drops a comment, and the quotes of a spreadsheet's export.
func splitDates(text string) []string {
	var entries []string
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		for entry := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",;\t", r) }) {
			if entry = strings.Trim(strings.TrimSpace(entry), `"`); entry != "" {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

func splitValues(text string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.TrimLeadingSpace = true
	reader.FieldsPerRecord = -1
	records, err := reader.ReadAll()
	if err != nil {
		return nil, &sqlgen.InputError{
			Cause: fmt.Sprintf("--values: the double quotes in %s do not pair up", text),
			Remedy: `Put a value that holds a comma or a double quote in double quotes, and double its own, ` +
				`as in "a,b","5"" disk". Or use @FILE.`,
		}
	}
	var values []string
	for _, record := range records {
		values = append(values, record...)
	}
	return values, nil
}

// joinValues quotes more than a CSV writer would, since a first value that starts with @ would name a file.
func joinValues(values []string) string {
	fields := make([]string, len(values))
	for i, value := range values {
		fields[i] = value
		if strings.ContainsAny(value, "@,\"\r\n") || value != strings.TrimSpace(value) {
			fields[i] = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
	}
	return strings.Join(fields, ",")
}

// listValue is that of --dates or --values, which may be repeated.
type listValue struct {
	syntax  listSyntax
	given   []string
	entries []string // once they have been read
}

func (v *listValue) Type() string { return "list" }

// String spells out a file's entries, so that a stored command or a saved plan does not change with the file.
func (v *listValue) String() string {
	if v.entries == nil {
		return strings.Join(v.given, ",")
	}
	return v.syntax.join(v.entries)
}

func (v *listValue) Set(text string) error {
	v.given = append(v.given, text)
	return nil
}

func (v *listValue) isGiven() bool { return v.given != nil }

// read gives nil if the flag was not given, and checks each entry that comes from a file.
func (v *listValue) read(check func(entry string) error) ([]string, error) {
	var all []string
	for _, text := range v.given {
		entries, err := v.readOne(text, check)
		if err != nil {
			return nil, err
		}
		all = append(all, entries...)
	}
	v.entries = all
	return all, nil
}

func (v *listValue) readOne(text string, check func(entry string) error) ([]string, error) {
	if path, isFile := strings.CutPrefix(text, "@"); isFile {
		return v.readFile(path, check)
	}
	entries, err := v.syntax.split(text)
	if err == nil && len(entries) == 0 {
		return nil, &sqlgen.InputError{
			Cause:  v.syntax.flag + ": the list is empty",
			Remedy: "Give its entries with commas between them, or @FILE.",
		}
	}
	return entries, err
}

// lineEnds makes those of every system alike.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func (v *listValue) readFile(path string, check func(entry string) error) ([]string, error) {
	data, err := frame.ReadFile(path, maxListBytes)
	if err != nil {
		return nil, err
	}
	var entries []string
	for i, line := range strings.Split(lineEnds.Replace(token.Decode(data)), "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		for _, entry := range v.syntax.splitLine(line) {
			if err := check(entry); err != nil {
				return nil, v.errorOnLine(path, i+1, err)
			}
			entries = append(entries, entry)
		}
		if len(entries) > sqlgen.MaxSlices {
			return nil, &sqlgen.InputError{
				Path:   path,
				Cause:  "the list has over 100,000 entries, which is the limit",
				Remedy: "Split it over several runs.",
			}
		}
	}
	if len(entries) == 0 {
		return nil, &sqlgen.InputError{Path: path, Line: 1, Cause: "the list for " + v.syntax.flag + " is empty", Remedy: v.syntax.remedy}
	}
	return entries, nil
}

func (v *listValue) errorOnLine(path string, line int, err error) error {
	cause := err.Error()
	if mistake, isInput := errors.AsType[*sqlgen.InputError](err); isInput {
		cause = mistake.Cause
	}
	return &sqlgen.InputError{Path: path, Line: line, Cause: cause, Remedy: v.syntax.remedy}
}
