package sqlgen

import (
	"github.com/lakefill/lakefill/sqlgen/internal/render"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Schedule says how an orchestrator is to run a job, one slice after another.
type Schedule struct {
	// Name is the DAG's or the model's. The default comes from the table's.
	Name string
	// From is the first scheduled slice. To, if given, is the last.
	From, To string
	// Rolling makes the slices from From to To the window of the first run, and each later run move it on by one.
	Rolling bool
	// List has dates or values in the place of From and To. They are run once.
	List *job.Selection
	// ReadsTarget is set if the query reads the job's own table.
	ReadsTarget bool
}

// Project is the files that an orchestrator needs, with what their user should know.
type Project struct {
	Files  []File // the first is the DAG or the model
	Notice []string
	// Unchecked lists the job's checks that the files do not run.
	Unchecked []string
	// Pins are filters that may lose the rows of other values, where the files do not guard against that.
	Pins []Pin
}

// File is a generated file. Its path has slashes, and is relative to the project.
type File struct{ Path, Text string }

// AirflowOptions say how a DAG calls lakefill.
type AirflowOptions struct {
	Schedule
	// Folder is where a worker runs lakefill. The job's path, and those in Flags, may be relative to it.
	Folder string
	// Flags are passed to each lakefill run. It reads the job's file anew, so they must repeat any --var and --where.
	Flags []string
	// Concurrency is how many slices may run at once. The default, 1, keeps them in order.
	Concurrency int
}

// Airflow writes a DAG for Airflow 2 and 3 that calls lakefill run on the job's file for each data interval.
// It does not lint the job. Every error is an [*InputError].
func Airflow(job *Job, options AirflowOptions) (*Project, error) {
	project, err := render.Airflow(job, render.AirflowOptions{
		Schedule:    render.Schedule(options.Schedule),
		Folder:      options.Folder,
		Flags:       options.Flags,
		Concurrency: options.Concurrency,
	})
	if err != nil {
		return nil, err
	}
	return projectOf(project), nil
}

// DBTOptions say which engine a dbt model is for.
type DBTOptions struct {
	Schedule
	Dialect token.Dialect
}

// DBT writes the job as a dbt microbatch model, with tests for its checks. It does not lint the job.
// Every error is an [*InputError].
func DBT(job *Job, options DBTOptions) (*Project, error) {
	project, err := render.DBT(job, render.Schedule(options.Schedule), options.Dialect)
	if err != nil {
		return nil, err
	}
	return projectOf(project), nil
}

func projectOf(rendered *render.Project) *Project {
	project := &Project{Notice: rendered.Notice, Unchecked: rendered.Unchecked, Pins: rendered.Pins}
	for _, file := range rendered.Files {
		project.Files = append(project.Files, File(file))
	}
	return project
}
