package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// loop is the writes of many batches as one text with placeholders, and a value of each placeholder for every batch.
// In the Python that it writes, STEPS is a list with a dictionary of those values for each batch.
type loop struct {
	batches [][]job.Slice
	text    replace.BatchText
	fields  []field
}

// field is one placeholder.
type field struct {
	name   string
	values []string // for each batch
}

func newLoop(w *replace.Writer, batches [][]job.Slice) *loop {
	l := &loop{batches: batches}
	l.text.Name = l.addField("name", nameOf)
	if w.Job.Grain == job.Value { // a value cannot stand in a message's string as it is
		l.text.Name = l.addField("label", w.Label)
	}
	l.text.Predicate = l.addField("where", w.Predicate)
	l.text.Query = job.BindWith(w.Query, func(marker job.SliceMarker) string {
		return l.addField(marker.Name, func(batch []job.Slice) string { return marker.Literal(batch...) })
	})

	// The guards are written once if they differ only in the name and the predicate. Otherwise they are a field too.
	guardsOf := func(batch []job.Slice) string { return w.SliceGuards(batch, l.text.Name, l.text.Predicate) }
	l.text.SliceGuards = guardsOf(batches[0])
	if slices.ContainsFunc(batches, func(batch []job.Slice) bool { return guardsOf(batch) != l.text.SliceGuards }) {
		l.text.SliceGuards = l.addField("guards", func(batch []job.Slice) string {
			return w.SliceGuards(batch, w.Label(batch), w.Predicate(batch))
		})
	}
	return l
}

func nameOf(batch []job.Slice) string { return job.Range(batch).String() }

// addField gives the placeholder for a value that depends on the batch. A marker that is spelled in two ways,
// as in :day and DATE :day, gets a second field: day_2.
func (l *loop) addField(name string, valueOf func(batch []job.Slice) string) string {
	added := field{name: name}
	for _, batch := range l.batches {
		added.values = append(added.values, valueOf(batch))
	}
	for number := 2; ; number++ {
		at := slices.IndexFunc(l.fields, func(known field) bool { return known.name == added.name })
		if at < 0 {
			l.fields = append(l.fields, added)
			return placeholder(added.name)
		}
		if slices.Equal(l.fields[at].values, added.values) {
			return placeholder(added.name)
		}
		added.name = fmt.Sprint(name, "_", number)
	}
}

// python defines STEPS: by counting days if the batches differ only in those, or else with a line each.
func (l *loop) python() (code string, countsDays bool) {
	patterns, countsDays := l.dayPatterns()
	if !countsDays {
		return l.listedSteps(), false
	}
	days := fmt.Sprintf("DAYS = [date.fromisoformat(%q) + timedelta(days=n) for n in range(%d)]", nameOf(l.batches[0]), len(l.batches)+1)
	return days + "\n" + l.stepsOfDays(patterns), true
}

// listedSteps defines STEPS with a line for each batch.
func (l *loop) listedSteps() string {
	var lines strings.Builder
	for i := range l.batches {
		var pairs []string
		for _, f := range l.fields {
			pairs = append(pairs, pythonString(f.name)+": "+pythonString(f.values[i]))
		}
		lines.WriteString("    {" + strings.Join(pairs, ", ") + "},\n")
	}
	return "STEPS = [\n" + lines.String() + "]"
}

// stepsOfDays defines STEPS from a list DAYS, which ends with the day after the last.
func (l *loop) stepsOfDays(patterns []string) string {
	var lines strings.Builder
	for i, f := range l.fields {
		fmt.Fprintf(&lines, "        %q: f%s,\n", f.name, pythonString(asPythonFormat(patterns[i])))
	}
	return "STEPS = [\n    {\n" + lines.String() + "    }\n    for day, next_day in zip(DAYS, DAYS[1:])\n]"
}

// dayPatterns gives each field's value with placeholders for its dates.
// It gives false unless the batches are single days in a row, which all have the same patterns.
func (l *loop) dayPatterns() ([]string, bool) {
	day, _ := l.batches[0][0].Wall()
	first := l.patternsOf(0, day)
	for i, batch := range l.batches {
		if nameOf(batch) != day.Format(time.DateOnly) || !slices.Equal(l.patternsOf(i, day), first) {
			return nil, false
		}
		day = day.AddDate(0, 0, 1)
	}
	return first, true
}

// patternsOf gives the values of the batch at a position, with placeholders for a day and the next.
func (l *loop) patternsOf(position int, day time.Time) []string {
	withoutDates := strings.NewReplacer(
		day.Format(time.DateOnly), placeholder("day"),
		day.AddDate(0, 0, 1).Format(time.DateOnly), placeholder("next_day"),
		day.Format("20060102"), placeholder("day:%Y%m%d"),
	)
	patterns := make([]string, len(l.fields))
	for i, f := range l.fields {
		patterns[i] = withoutDates.Replace(f.values[position])
	}
	return patterns
}
