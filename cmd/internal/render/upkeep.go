package render

import (
	"slices"

	"github.com/lakefill/lakefill/lakehouse"
)

// Holders says who holds a table.
func Holders(table string, holders []lakehouse.Holder) (text string) {
	for _, holder := range holders {
		text += table + " is locked: " + holder.String() + ".\n"
	}
	if text == "" {
		return table + " is free.\n"
	}
	return text
}

var leftoverHeading = []string{"Table", "What", "State"}

func leftoverCells(left lakehouse.Leftover) []string {
	state := "kept for an undo until " + left.KeptUntil.Format(timeLayout)
	if left.Removed {
		state = "removed"
	} else if left.Due {
		state = "to be removed"
	}
	return []string{left.Table, left.What, state}
}

// Leftovers lists what clean found.
func Leftovers(all []lakehouse.Leftover, connection string) string {
	if len(all) == 0 {
		return "Nothing to clean on " + connection + ".\n"
	}
	text := grid(leftoverHeading, all, leftoverCells)
	if slices.ContainsFunc(all, func(left lakehouse.Leftover) bool { return !left.Due }) {
		text += "To release what is kept, name its run or pass --all.\n"
	}
	if slices.ContainsFunc(all, func(left lakehouse.Leftover) bool { return left.Removed && left.Run != "" }) {
		text += "Released data goes with the table's next snapshot expiry.\n"
	}
	return text
}

// LeftoversMarkdown is the same for a job summary.
func LeftoversMarkdown(all []lakehouse.Leftover) string {
	return markdownTable(leftoverHeading, all, leftoverCells)
}
