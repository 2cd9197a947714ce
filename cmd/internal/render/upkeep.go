package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
)

// Holders says who holds a table.
func Holders(table string, holders []lakehouse.Holder) string {
	if len(holders) == 0 {
		return table + " is free.\n"
	}
	var out strings.Builder
	for _, holder := range holders {
		out.WriteString(table + " is locked: " + holder.String() + ".\n")
	}
	return out.String()
}

// Leftovers lists what clean found.
func Leftovers(leftovers []lakehouse.Leftover, connection string) string {
	if len(leftovers) == 0 {
		return "Nothing to clean on " + connection + ".\n"
	}
	text := listOfLeftovers(leftovers).text()
	isKept := func(leftover lakehouse.Leftover) bool { return !leftover.Due && leftover.Obstacle == "" }
	if slices.ContainsFunc(leftovers, isKept) {
		text += "To release what is kept, name its run or pass --all.\n"
	}
	isReleasedUndo := func(leftover lakehouse.Leftover) bool {
		return leftover.Removed && leftover.Run != "" && !leftover.ForPage && !leftover.Staged
	}
	if slices.ContainsFunc(leftovers, isReleasedUndo) {
		text += "Released data goes with the table's next snapshot expiry.\n"
	}
	return text
}

// LeftoversMarkdown is the same for a job summary.
func LeftoversMarkdown(leftovers []lakehouse.Leftover) string {
	return listOfLeftovers(leftovers).markdown()
}

func listOfLeftovers(leftovers []lakehouse.Leftover) *table {
	list := newTable("Table", "What", "State")
	for _, leftover := range leftovers {
		list.add(leftover.Table, leftover.What, stateOfLeftover(leftover))
	}
	return list
}

func stateOfLeftover(leftover lakehouse.Leftover) string {
	switch {
	case leftover.Removed:
		return "removed"
	case leftover.Due:
		return "to be removed"
	case leftover.Obstacle != "":
		return "left alone: " + leftover.Obstacle
	case leftover.Staged:
		return "kept to be published until " + timestamp(leftover.KeptUntil)
	case leftover.ForPage:
		return "kept for its run's page until " + timestamp(leftover.KeptUntil)
	}
	return "kept for an undo until " + timestamp(leftover.KeptUntil)
}

// Checks lists what doctor found, with each remedy under its detail.
func Checks(checks []lakehouse.Check) string {
	const line = "%-4s  %-9s  %s\n"
	var out strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&out, line, verdict(check), check.Name, check.Detail)
		if check.Remedy != "" {
			fmt.Fprintf(&out, line, "", "", check.Remedy)
		}
	}
	return out.String()
}

// ChecksMarkdown is the same for a job summary.
func ChecksMarkdown(checks []lakehouse.Check) string {
	list := newTable("Check", "Result", "Detail", "Remedy")
	for _, check := range checks {
		list.add(check.Name, verdict(check), check.Detail, check.Remedy)
	}
	return list.markdown()
}

func verdict(check lakehouse.Check) string {
	if check.OK {
		return "ok"
	}
	return "FAIL"
}
