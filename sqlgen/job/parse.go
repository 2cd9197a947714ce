package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// MaxBytes is the size of the largest job file.
const MaxBytes = 4 << 20

// Options holds what the command line adds to a job file.
type Options struct {
	Table     string // replaces the header's table
	Partition string // replaces the header's partition; several columns are separated by commas
	Vars      map[string]string
	Where     []string // each COLUMN=VALUE; narrows the header's where
	Bind      []string // each NAME=SPELLING, as the header's bind has them
	Grain     string   // replaces the header's grain
}

// Parse reads a job file. The path is used in messages and to find the files that the query
// names. Every error is an [*InputError].
func Parse(path string, data []byte, options Options) (*Job, error) {
	if err := checkKindOfFile(path, data); err != nil && !IsProgramFile(path) {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, &InputError{
			Path:   path,
			Cause:  "the file is over 4 MiB, the limit for a job",
			Remedy: "Move data out of the query, into a file or table that it reads.",
		}
	}
	j := &Job{
		Path:      path,
		Grain:     Day,
		Timezone:  time.UTC,
		weekStart: time.Monday,
		Batch:     1,
		Checks:    Checks{MaxShrink: 0.5},
		source:    token.Decode(data),
		keyLines:  map[string]int{},
		vars:      maps.Clone(options.Vars),
	}
	if err := j.checkEncoding(); err != nil {
		return nil, err
	}
	if err := j.readHeader(); err != nil {
		return nil, err
	}
	if err := j.applyOptions(options); err != nil {
		return nil, err
	}
	if err := j.takeScript(); err != nil {
		return nil, err
	}
	if err := j.checkKeysAgree(); err != nil {
		return nil, err
	}
	if err := j.checkVars(); err != nil {
		return nil, err
	}
	scope, err := ParseScope(options.Where)
	if err != nil {
		return nil, err
	}
	return Narrowed(j, scope)
}

func (j *Job) checkEncoding() error {
	for offset, r := range j.source {
		// A broken byte is read as U+FFFD, which a file may also hold as a character of its own.
		isBroken := r == utf8.RuneError && !strings.HasPrefix(j.source[offset:], "\uFFFD")
		if isBroken || r == 0 {
			return j.errorAt(offset, fmt.Sprintf("byte 0x%02X is not UTF-8 text", j.source[offset]), "Save the file as UTF-8.")
		}
	}
	return nil
}

// applyOptions puts the command line's table, partition, grain and bindings in the place of the header's.
// Their keys lose their lines, since a later mistake in them is not the header's.
func (j *Job) applyOptions(options Options) error {
	if options.Table != "" {
		table, err := ParseTableOption(options.Table)
		if err != nil {
			return err
		}
		j.Table = table
		delete(j.keyLines, "table")
	}
	if options.Partition != "" {
		columns, err := parseColumnNames(strings.Split(strings.Trim(options.Partition, "[]"), ","))
		if err != nil {
			return &InputError{Cause: "--partition: " + err.Error(), Remedy: partitionRemedy}
		}
		j.Partition = columns
		delete(j.keyLines, "partition")
	}
	j.hasGivenGrain = j.Declares("grain") || options.Grain != ""
	if options.Grain != "" {
		grain, err := parseGrain(options.Grain)
		if err != nil {
			return &InputError{Cause: "--grain: " + err.Error(), Remedy: headerKeys["grain"].remedy}
		}
		j.Grain = grain
		delete(j.keyLines, "grain")
	}
	return j.applyBindOptions(options.Bind)
}

// checkKeysAgree finds keys that are missing or that contradict one another.
func (j *Job) checkKeysAgree() error {
	if len(j.Table) == 0 {
		return j.missingKey("table", "sales.orders")
	}
	if len(j.Partition) == 0 {
		return j.missingKey("partition", "order_date")
	}
	for _, column := range j.Partition {
		if sqltext.HasName(j.Audit, column) {
			return j.KeyError("audit", "the partition column "+column+" cannot be an audit column",
				"Fill it from the data or from :day, and take it out of audit.")
		}
		if len(j.Columns) > 0 && !sqltext.HasName(j.Columns, column) {
			return j.KeyError("columns", "columns leaves out the partition column "+column,
				"List every column of the table, in the table's order.")
		}
	}
	if err := j.checkGrain(); err != nil {
		return err
	}
	if err := j.checkScope(); err != nil {
		return err
	}
	if _, _, err := j.validRange(); err != nil {
		return err
	}
	_, err := j.Key()
	return err
}

func (j *Job) missingKey(key, example string) error {
	place := "a /* lakefill ... */ header"
	if j.program != nil {
		place = "the file"
	}
	return &InputError{
		Path:   j.Path,
		Line:   1,
		Cause:  "the job names no " + key,
		Remedy: fmt.Sprintf(`Put "%s: %s" in %s, or pass --%s.`, key, example, place, key),
	}
}

func (j *Job) checkVars() error {
	for _, name := range slices.Sorted(maps.Keys(j.vars)) {
		switch {
		case (j.script != nil || j.program != nil) && utf8.ValidString(j.vars[name]):
			// A script or a program has its own names, such as ${day} and ${db.name}.
		case !canNameMarker(name):
			return &InputError{
				Cause:  fmt.Sprintf("--var: %q cannot name a marker", name),
				Remedy: "Use letters, digits and underscores, as in --var region=EU.",
			}
		case sqltext.HasName(sliceMarkers, name):
			return &InputError{Cause: fmt.Sprintf("--var: :%s always comes from the slice", name), Remedy: "Choose another name."}
		case !utf8.ValidString(j.vars[name]):
			return &InputError{Cause: fmt.Sprintf("--var: the value of %s is not UTF-8 text", name), Remedy: "Pass it as UTF-8."}
		}
	}
	return nil
}

func canNameMarker(name string) bool {
	tokens := token.Scan(":"+name, token.Spark)
	return len(tokens) == 1 && tokens[0].Kind == token.Marker
}
