package duck

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// fileSource is a reference to files, as a reader call with absolute paths.
type fileSource struct {
	format   fileFormat
	function string
	paths    string // an expression
	options  string // each with its leading comma
	alias    string // what DuckDB would have called it
	barePath string // as written, if the user left every choice to DuckDB
	parsed   bool   // the query takes text apart, so it may expect dates as text

	// Files in an object store have no paths until they are fetched into a mirror.
	objects []objects.Object
	written string
	mirror  mirror
}

func (f fileSource) call() string {
	call := f.function + "(" + f.paths + f.options + ")"
	if f.mirror == "" {
		return call
	}
	// The mirror's paths differ from run to run, so no column may show them.
	if column := f.pathColumn(); column != "" {
		return fmt.Sprintf("(SELECT * REPLACE (%s AS %s) FROM %s)", f.mirror.location(column), Name(column), call)
	}
	return "(FROM " + call + ")"
}

// pathColumn names the column that holds each row's file, if there is one.
func (f fileSource) pathColumn() string {
	switch named := f.option("filename"); {
	case strings.EqualFold(f.function, "glob"):
		return "file"
	case named == "true", strings.EqualFold(f.function, "read_text"), strings.EqualFold(f.function, "read_blob"):
		return "filename"
	case named != "false":
		return named
	}
	return ""
}

// option gives the start of an option's value, with one spelling for true and one for false.
func (f fileSource) option(name string) string {
	tokens := token.Scan(f.options, token.DuckDB)
	for i := 1; i+2 < len(tokens); i++ {
		if value := tokens[i+2].Value(); tokens[i-1].Is(",") && tokens[i].Is(name) {
			return cmp.Or(map[string]string{"true": "true", "1": "true", "false": "false", "0": "false"}[strings.ToLower(value)], value)
		}
	}
	return ""
}

// isText is false if the user has said how the files are encoded.
func (f fileSource) isText() bool {
	return (f.format == csvFile || f.format == jsonFile) && f.option("encoding") == ""
}
