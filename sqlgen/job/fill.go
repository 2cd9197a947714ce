package job

import (
	"errors"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
)

// Fill is the part of a job that sets some columns of the rows that a table has, and leaves the rest as it is.
type Fill struct {
	Key     []string // the columns that identify a row
	Columns []string // the columns that the query's values go into
}

// FillOf gives a job's fill, and false for a job that replaces whole rows.
func FillOf(j *Job) (Fill, bool) { return j.fill, len(j.fill.Columns) > 0 }

// RowKeyOf gives the header's key, which a job may have without a fill.
func RowKeyOf(j *Job) []string { return j.fill.Key }

// IsFill reports whether a job has the key fill.
func IsFill(j *Job) bool { return len(j.fill.Columns) > 0 }

// Given lists the columns that the query returns: the key's, and then the filled ones.
func (f Fill) Given() []string { return slices.Concat(f.Key, f.Columns) }

// Sets reports whether a column is among the filled ones, in any letter case.
func (f Fill) Sets(column string) bool { return sqltext.HasName(f.Columns, column) }

// TellsScope reports whether the key has all of a scope's columns, so that each value shows whether it is in the scope.
func (f Fill) TellsScope(scope Scope) bool {
	return !slices.ContainsFunc(scope.Columns(), func(column string) bool { return !sqltext.HasName(f.Key, column) })
}

// someColumns reads a list of at least one column.
func someColumns(store func(*Job, []string)) keyReader {
	return func(j *Job, value *yaml.Node) error {
		names, err := columnsOf(value)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			return errors.New("the list is empty")
		}
		store(j, names)
		return nil
	}
}

// checkFill refuses a fill that has no key, or that would change what a row is found by.
func (j *Job) checkFill() error {
	if !IsFill(j) {
		return nil
	}
	if len(j.fill.Key) == 0 {
		return j.KeyError("fill", "fill needs a key, by which each value finds its row",
			"Name the columns that identify a row, as in key: [order_id].")
	}
	for _, column := range j.fill.Columns {
		switch {
		case sqltext.HasName(j.fill.Key, column):
			return j.KeyError("fill", column+" is under both key and fill", "Take it out of one of them.")
		case sqltext.HasName(j.Partition, column):
			return j.KeyError("fill", "the partition column "+column+" cannot be filled, because its rows would leave their slice",
				"Take it out of fill. To match rows by it, list it under key.")
		case j.scope.ValuesOf(column) != nil:
			return j.KeyError("fill", "the scope's column "+column+" cannot be filled, because its rows would leave the scope",
				"Choose the rows by another column, or filter them in the query.")
		}
	}
	return nil
}
