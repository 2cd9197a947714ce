package sqlgen

import (
	"cmp"
	"fmt"
	"time"
)

// AirflowOptions say how a DAG calls lakefill.
type AirflowOptions struct {
	Schedule
	// Folder is where a worker runs lakefill. The job's path, and those in Flags, may be relative to it.
	Folder string
	// Flags are passed to each lakefill run.
	Flags []string
	// Concurrency is how many slices may run at once. The default, 1, keeps them in order.
	Concurrency int
}

var crons = map[Grain]string{Hour: "0 * * * *", Day: "0 0 * * *", Month: "0 0 1 * *"}

// Airflow writes a DAG for Airflow 2 and 3 that calls lakefill run on the job's file for each data interval.
// It does not lint the job. Every error is an [*InputError].
func Airflow(job *Job, options AirflowOptions) (*Project, error) {
	first, last, err := options.ends(job)
	if err != nil {
		return nil, err
	}
	name, err := options.name(append([]string{"lakefill"}, job.Table...)...)
	if err != nil {
		return nil, err
	}
	concurrency := cmp.Or(options.Concurrency, 1)
	switch {
	case concurrency < 1:
		return nil, &InputError{Cause: fmt.Sprintf("a concurrency of %d is out of range", concurrency), Remedy: "Use 1 or more."}
	case concurrency > 1 && options.ReadsTarget:
		return nil, &InputError{Path: job.Path, Cause: "the query reads its own table, so slices must go one at a time", Remedy: "Leave out --concurrency."}
	case concurrency > 1 && job.Late > 0:
		return nil, job.KeyError("late", "with late, each run redoes slices of the runs before it, so runs must go one at a time", "Leave out --concurrency. For a fast backfill, call lakefill run.")
	}
	data := map[string]any{
		"Job": job, "Name": name, "Folder": options.Folder, "Flags": options.Flags, "Concurrency": concurrency, "Cron": crons[job.Grain],
		"First": first.Start.Format(time.RFC3339), "Last": "", "LateSeconds": int64((job.Late + time.Second - 1) / time.Second),
	}
	if last != nil {
		data["Last"] = last.Start.Format(time.RFC3339)
	}
	project := &Project{Files: []File{{name + ".py", fill("airflow", data) + "\n"}}}
	project.Notice = []string{fmt.Sprintf("The DAG %s runs lakefill in %s. Once unpaused, it catches up from %s.", name, options.Folder, first)}
	if options.ReadsTarget {
		project.Notice = append(project.Notice, "The query reads its own table, so a backfill must go on to the latest slice, or those after it go stale.")
	}
	return project, nil
}
