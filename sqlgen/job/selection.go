package job

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

// Selection says which slices are meant: a range, a list of dates, or a list of values. The job's [Scope] picks among their rows.
type Selection struct {
	From, To string   // both included
	Dates    []string // each DATE or DATE..DATE, in any order; they may overlap
	Values   []string // for grain: value
}

// Select gives the slices of a selection, oldest first and each once. Every error is an [*InputError].
func Select(j *Job, selection Selection) ([]Slice, error) {
	if err := selection.checkOneKind(); err != nil {
		return nil, err
	}
	switch {
	case selection.Values != nil:
		return j.slicesOfValues(selection.Values)
	case selection.Dates != nil:
		return j.slicesOfList(selection.Dates, j.cutWritten)
	}
	return j.Slices(selection.From, selection.To)
}

// SelectAround is like [Select], but takes dates of any grain, and gives the whole slices that hold them.
func SelectAround(j *Job, selection Selection) ([]Slice, error) {
	if err := selection.checkOneKind(); err != nil {
		return nil, err
	}
	switch {
	case selection.Values != nil:
		return j.slicesOfValues(selection.Values)
	case selection.Dates != nil:
		return j.slicesOfList(selection.Dates, j.cutAround)
	}
	return j.SlicesAround(selection.From, selection.To)
}

// SelectionOf gives the selection of exactly these slices, which are given oldest first.
func SelectionOf(some []Slice) Selection {
	if some[0].grain == Value {
		return Selection{Values: valuesOf(some)}
	}
	var selection Selection
	for _, neighbours := range Neighbours(some, len(some)) {
		selection.Dates = append(selection.Dates, Range(neighbours).String())
	}
	return selection
}

func (s Selection) checkOneKind() error {
	hasRange := s.From != "" || s.To != ""
	hasDates := s.Dates != nil
	hasValues := s.Values != nil
	if hasRange && (hasDates || hasValues) || hasDates && hasValues {
		return &InputError{
			Cause: "the slices are chosen in more than one way",
			Remedy: "Give --from and --to, or --dates, or --values. " +
				"A list of dates may hold ranges, as in --dates 2025-03-01..2025-03-07,2025-04-02.",
		}
	}
	return nil
}

// slicesOfList cuts each entry of a list of dates, and merges their slices.
func (j *Job) slicesOfList(dates []string, cut func(writtenRange) ([]Slice, error)) ([]Slice, error) {
	if len(dates) == 0 {
		return nil, &InputError{
			Cause:  "--dates: the list is empty",
			Remedy: "Give dates and ranges, as in 2025-03-01,2025-03-07..2025-03-09.",
		}
	}
	var all []Slice
	seen := map[[2]int64]bool{}
	for _, entry := range dates {
		some, err := cut(rangeOfEntry(entry, "--dates"))
		if err != nil {
			return nil, err
		}
		for _, s := range some {
			// A day that the clocks skip starts at the same instant as the next.
			identity := [2]int64{s.Start.Unix(), s.wallStart.Unix()}
			if !seen[identity] {
				seen[identity] = true
				all = append(all, s)
			}
		}
		if len(all) > MaxSlices {
			return nil, tooManySlices("--dates")
		}
	}
	slices.SortFunc(all, compareSlices)
	return j.align(all)
}

func compareSlices(a, b Slice) int {
	if order := a.Start.Compare(b.Start); order != 0 {
		return order
	}
	return a.wallStart.Compare(b.wallStart)
}

func tooManySlices(option string) error {
	return &InputError{Cause: option + ": the list has over 100,000 slices, which is the limit", Remedy: "Split it over several runs."}
}

// slicesOfValues makes a slice of each value, in the order of their texts. Their times are one second each, and only order them.
func (j *Job) slicesOfValues(values []string) ([]Slice, error) {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	switch {
	case j.Grain != Value:
		return nil, j.KeyError("grain", fmt.Sprintf("--values is for grain: value, and this job's grain is %s", j.Grain),
			"Choose its slices with --from and --to, or --dates. To keep to some values of another column, add --where COLUMN=VALUE.")
	case len(values) == 0:
		return nil, &InputError{Cause: "--values: the list is empty", Remedy: valuesRemedy}
	case len(values) > MaxSlices:
		return nil, tooManySlices("--values")
	}
	all := make([]Slice, len(values))
	for i, value := range values {
		if err := CheckValue(value); err != nil {
			return nil, &InputError{Cause: "--values: " + err.Error(), Remedy: valuesRemedy}
		}
		start := time.Unix(int64(i), 0).UTC()
		end := start.Add(time.Second)
		all[i] = Slice{Start: start, End: end, grain: Value, wallStart: start, wallEnd: end, value: value}
	}
	return all, nil
}

const valuesRemedy = "Give the values of the partition column, as in --values DE,FR, or a file with one a line, as in --values @values.txt."

// checkHasDates refuses dates for a job whose slices are values.
func (j *Job) checkHasDates() error {
	if j.Grain == Value {
		return j.KeyError("grain", "the slices of this job are values of "+j.Partition[0]+", and not dates", valuesRemedy)
	}
	return nil
}

// Digest tells a selection from every other with the same first and last slice. It is "" for an unbroken range of whole hours,
// days or months, which those two say all about. Runs store it, so what it hashes must not change.
func Digest(all []Slice, scope Scope) string {
	ranges := Neighbours(all, len(all))
	grain := all[0].grain
	if len(ranges) == 1 && len(scope) == 0 && (grain == Hour || grain == Day || grain == Month) {
		return ""
	}
	hash := sha256.New()
	for _, s := range all {
		fmt.Fprintf(hash, "%q", s.String())
	}
	for _, column := range scope.Columns() {
		fmt.Fprintf(hash, "\n%q=%q", column, scope[column])
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
