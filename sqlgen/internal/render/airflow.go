package render

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// AirflowOptions is sqlgen.AirflowOptions, which describes its fields.
type AirflowOptions struct {
	Schedule
	Folder      string
	Flags       []string
	Concurrency int
}

// dagData is what airflow.tmpl is filled from.
type dagData struct {
	Job         *job.Job
	Name        string
	Folder      string
	Flags       []string
	Concurrency int
	Cron        string
	First, Last string // the starts of slices; Last is "" if the schedule never ends
	LateSeconds int64
	// DaysIntoNext after a slice's start is well inside the next slice, if they are longer than a day.
	DaysIntoNext int
	WeekStart    int // as Python counts, from 0 for Monday
	Window       int // how many slices a run writes at least
	// FirstRun is the start of the first run's own slice, which ends its window.
	FirstRun string
	// Listed holds the flags that choose the slices of a DAG that runs once.
	Listed []string
}

// Airflow writes a DAG that calls lakefill run for each data interval, or once for a list. Every error is a [*job.InputError].
func Airflow(j *job.Job, options AirflowOptions) (*Project, error) {
	scheduled, err := options.period(j)
	if err != nil {
		return nil, err
	}
	name, err := options.name(dagNameParts(j, options.Schedule, scheduled)...)
	if err != nil {
		return nil, err
	}
	data := dagData{Job: j, Name: name, Folder: options.Folder, Flags: options.Flags, Concurrency: cmp.Or(options.Concurrency, 1)}
	if err := checkConcurrency(j, data.Concurrency, options.Schedule); err != nil {
		return nil, err
	}
	if options.List != nil {
		return listDAG(data, scheduled.slices), nil
	}

	firstRun := scheduled.slices[scheduled.window-1]
	data.Cron = cronOf(j)
	data.First = scheduled.first.Start.Format(time.RFC3339)
	data.LateSeconds = countUp(j.Late, time.Second)
	data.DaysIntoNext = daysIntoNext[j.Grain]
	data.WeekStart = int(job.WeekStartOf(j)-time.Monday+7) % 7
	data.Window = scheduled.window
	data.FirstRun = firstRun.Start.Format(time.RFC3339)
	if scheduled.ends {
		data.Last = scheduled.last.Start.Format(time.RFC3339)
	}
	notice := []string{
		fmt.Sprintf("The DAG %s runs lakefill in %s. Once unpaused, it catches up from %s.", name, options.Folder, firstRun),
	}
	if scheduled.window > 1 {
		notice = append(notice, fmt.Sprintf("Each run writes the %d slices that end with its own, whenever it runs.", scheduled.window))
	}
	if options.ReadsTarget {
		notice = append(notice, "The query reads its own table, so a backfill must go on to the latest slice, or those after it go stale.")
	}
	return &Project{Files: []File{{Path: name + ".py", Text: fill("airflow", data) + "\n"}}, Notice: notice}, nil
}

// dagNameParts tells the DAG of a list or of a scope from the table's others, whose files it would otherwise replace.
func dagNameParts(j *job.Job, schedule Schedule, scheduled period) []string {
	parts := append([]string{"lakefill"}, j.Table...)
	var selected strings.Builder
	selected.WriteString(job.ScopeOf(j).String())
	if schedule.List != nil {
		for _, s := range scheduled.slices {
			selected.WriteString(strconv.Quote(s.String()))
		}
	}
	if selected.Len() == 0 {
		return parts
	}
	digest := sha256.Sum256([]byte(selected.String()))
	return append(parts, hex.EncodeToString(digest[:4]))
}

func checkConcurrency(j *job.Job, concurrency int, schedule Schedule) error {
	switch {
	case concurrency < 1:
		return &job.InputError{Cause: fmt.Sprintf("a concurrency of %d is out of range", concurrency), Remedy: "Use 1 or more."}
	case concurrency > 1 && schedule.ReadsTarget:
		return &job.InputError{
			Path:   j.Path,
			Cause:  "the query reads its own table, so slices must go one at a time",
			Remedy: "Leave out --concurrency.",
		}
	case concurrency > 1 && schedule.Rolling:
		return &job.InputError{
			Cause:  "with --last, each run redoes slices of the runs before it, so runs must go one at a time",
			Remedy: "Leave out --concurrency.",
		}
	case concurrency > 1 && j.Late > 0 && schedule.List == nil:
		return j.KeyError("late", "with late, each run redoes slices of the runs before it, so runs must go one at a time",
			"Leave out --concurrency. For a fast backfill, call lakefill run.")
	}
	return nil
}

var daysIntoNext = map[job.Grain]int{job.Week: 10, job.Month: 45, job.Quarter: 135, job.Year: 500}

func cronOf(j *job.Job) string {
	switch j.Grain {
	case job.Hour:
		return "0 * * * *"
	case job.Week:
		return fmt.Sprintf("0 0 * * %d", job.WeekStartOf(j))
	case job.Month:
		return "0 0 1 * *"
	case job.Quarter:
		return "0 0 1 1,4,7,10 *"
	case job.Year:
		return "0 0 1 1 *"
	default:
		return "0 0 * * *"
	}
}
