package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// The marks of a calendar. Each of the latest runs has a letter.
const (
	runLetters   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	gapMark      = "."
	othersMark   = "+"
	olderRunMark = "*"
	unknownMark  = "?"
)

var meaningOfMarks = []struct{ mark, meaning string }{
	{olderRunMark, "an earlier run"},
	{othersMark, "rows that no run of lakefill wrote"},
	{unknownMark, "no run of lakefill wrote it, and the table cannot be read"},
	{gapMark, "a gap: no rows"},
}

// TableCalendar draws a table's slices, each with the mark of the run that built it, and then says what the marks mean.
func TableCalendar(calendar lakehouse.Calendar) string {
	runs := latestBuilders(calendar)
	var marks []string
	for _, slice := range calendar.Slices {
		marks = append(marks, markOf(slice, runs))
	}
	legend := newTable("Mark", "Run", "Code", "Started", "By")
	for i, run := range runs {
		code := cmp.Or(prefixed("undo of ", run.Undoes), run.Fingerprint) + prefixed(" where ", job.Scope(run.Where).String())
		legend.add(runLetters[i:i+1], run.ID, code, timestamp(run.Started), cmp.Or(run.By, unknown))
	}
	var others []string
	for _, other := range meaningOfMarks {
		if slices.Contains(marks, other.mark) {
			others = append(others, other.mark+" "+other.meaning+"\n")
		}
	}
	return calendarGrid(calendar, marks) + "\n" + legend.text() + strings.Join(others, "")
}

// latestBuilders gives the runs that get a letter, newest first.
func latestBuilders(calendar lakehouse.Calendar) []*lakehouse.Run {
	var runs []*lakehouse.Run
	for _, slice := range calendar.Slices {
		if slice.Run != nil && letterOf(slice.Run, runs) < 0 {
			runs = append(runs, slice.Run)
		}
	}
	slices.SortStableFunc(runs, func(a, b *lakehouse.Run) int { return b.Started.Compare(a.Started) })
	return runs[:min(len(runs), len(runLetters))]
}

func letterOf(run *lakehouse.Run, runs []*lakehouse.Run) int {
	return slices.IndexFunc(runs, func(other *lakehouse.Run) bool { return other.ID == run.ID })
}

func markOf(slice lakehouse.BuiltSlice, runs []*lakehouse.Run) string {
	switch {
	case slice.Rows != nil && *slice.Rows == 0:
		return gapMark
	case slice.Run == nil && slice.Rows == nil:
		return unknownMark
	case slice.Run == nil:
		return othersMark
	}
	if letter := letterOf(slice.Run, runs); letter >= 0 {
		return runLetters[letter : letter+1]
	}
	return olderRunMark
}

// calendarGrid has a line for each month of days or day of hours. Longer slices, and values, have a line each.
func calendarGrid(calendar lakehouse.Calendar, marks []string) string {
	const monthLength, dayLength = len("2006-01"), len("2006-01-02")
	switch calendar.Grain {
	case sqlgen.Day:
		return gridOf(calendar, marks, monthLength, 1, 31)
	case sqlgen.Hour:
		return gridOf(calendar, marks, dayLength, 0, 23)
	}
	list := newTable("Slice", "Mark", "Rows")
	for i, slice := range calendar.Slices {
		list.add(slice.Name, marks[i], optionalCount(slice.Rows))
	}
	return list.text()
}

// gridOf labels each line with the start of its slices' names. The two digits after that are a slice's column.
func gridOf(calendar lakehouse.Calendar, marks []string, labelLength, first, last int) string {
	const cellWidth = 3
	var out strings.Builder
	out.WriteString(strings.Repeat(" ", labelLength))
	for column := first; column <= last; column++ {
		fmt.Fprintf(&out, "%*d", cellWidth, column)
	}
	label := ""
	next := first
	for i, slice := range calendar.Slices {
		if slice.Name[:labelLength] != label {
			label = slice.Name[:labelLength]
			next = first
			out.WriteString("\n" + label)
		}
		column, _ := strconv.Atoi(slice.Name[labelLength+1 : labelLength+3])
		if column < next {
			continue // the second pass of a repeated hour
		}
		fmt.Fprintf(&out, "%*s", cellWidth*(column-next+1), marks[i])
		next = column + 1
	}
	return out.String() + "\n"
}
