package sqlgen

import "fmt"

var deltaForm = form{
	notice:     []string{"lakefill: for Delta tables on Spark 3.4 or later."},
	positional: true,
	statements: replaceWhere,
}

// replaceWhere ignores the overwrite mode, so it needs no pin.
func replaceWhere(w write) []string {
	return []string{
		w.setTimeZone(),
		fmt.Sprintf("INSERT INTO %s\nREPLACE WHERE %s\n%s", w.table(), w.predicate(), w.guardedRows()),
	}
}
