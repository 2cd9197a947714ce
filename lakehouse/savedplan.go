package lakehouse

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/savedplan"
	"github.com/lakefill/lakefill/sqlgen"
)

// SavedPlan is a backfill that was frozen in a file: its jobs' text, its flags, and the tables that it was checked against.
//
// To run one, call [LoadPlan], prepare its [SavedPlan.Jobs] for the range in its Flags, and pass the new plan to
// [SavedPlan.Check] or [SavedPlan.CheckPipeline] before the run.
type SavedPlan struct {
	// Flags are the values that it was planned with, by the command line's names without dashes.
	// Either "from" and "to" are there, or "dates" or "values". "table", "partition", "var" and "where" are applied by [SavedPlan.Jobs].
	Flags map[string][]string
	// Connection and Location say where it writes. They are empty for a pipeline that has several connections.
	Connection string
	Location   string
	// Sealed means that whoever runs it may add only options of pace and output.
	Sealed bool

	path     string
	document *savedplan.Document
}

// PlannedJobs are what a plan is for: one job, one job in its pipeline, or a whole pipeline.
type PlannedJobs struct {
	Dir      string        // the jobs' folder
	Named    *sqlgen.Job   // nil if the whole folder is meant
	Pipeline []*sqlgen.Job // all the folder's jobs, with the named one; nil for one job alone
}

// Path is that of the named job, or else of the folder.
func (j PlannedJobs) Path() string {
	if j.Named != nil {
		return j.Named.Path
	}
	return j.Dir
}

// SavePlan writes one job's plan to a file. It replaces an earlier plan there, and no other file.
// The flags are as in [SavedPlan].
func SavePlan(path string, job *sqlgen.Job, plan Plan, flags map[string][]string) error {
	document := savedplan.Document{
		Job:   savedJobOf(path, job),
		Flags: flags,
		Table: savedTableOf(plan),
	}
	return document.Write(path)
}

// SavePipelinePlan is [SavePlan] for a pipeline.
func SavePipelinePlan(path string, jobs PlannedJobs, plan PipelinePlan, flags map[string][]string) error {
	document := savedplan.Document{
		Job:   savedplan.Job{Path: savedplan.RelativePath(path, jobs.Path())},
		Flags: flags,
		Table: savedplan.Table{Fingerprint: plan.Fingerprint, Columns: []string{}},
	}
	for _, job := range jobs.Pipeline {
		document.Jobs = append(document.Jobs, savedJobOf(path, job))
	}
	var connections []string
	for _, job := range plan.Jobs {
		table := savedTableOf(job.Plan)
		table.Range = job.Range
		document.Steps = append(document.Steps, table)
		connections = append(connections, job.Connection)
	}
	if len(slices.Compact(connections)) == 1 {
		document.Connection = plan.Jobs[0].Connection
		document.Location = plan.Jobs[0].Location
	}
	return document.Write(path)
}

// SealPlan marks a saved plan as in [SavedPlan].Sealed.
func SealPlan(path string) error {
	document, err := savedplan.Read(path)
	if err != nil {
		return err
	}
	document.Sealed = true
	return document.Write(path)
}

func savedJobOf(planPath string, job *sqlgen.Job) savedplan.Job {
	return savedplan.Job{Path: savedplan.RelativePath(planPath, job.Path), Source: job.Source()}
}

func savedTableOf(plan Plan) savedplan.Table {
	return savedplan.Table{
		Connection:  plan.Connection,
		Location:    plan.Location,
		Name:        plan.Table,
		Exists:      plan.TableExists,
		Fingerprint: plan.Fingerprint,
		Columns:     plan.Columns,
	}
}

// LoadPlan reads a plan that this release or an earlier one saved. Any other file is a [*sqlgen.InputError].
func LoadPlan(path string) (*SavedPlan, error) {
	document, err := savedplan.Read(path)
	if err != nil {
		return nil, err
	}
	return &SavedPlan{
		Flags:      document.Flags,
		Connection: document.Connection,
		Location:   document.Location,
		Sealed:     document.Sealed,
		path:       path,
		document:   document,
	}, nil
}

// Jobs parses the plan's own copies of its jobs. A job whose file has changed since gives a [*RefusalError].
// The files need not be there.
func (p *SavedPlan) Jobs() (PlannedJobs, error) {
	if !p.document.IsPipeline() {
		job, err := p.parseJob(p.document.Job)
		if err != nil {
			return PlannedJobs{}, err
		}
		return PlannedJobs{Dir: filepath.Dir(job.Path), Named: job}, nil
	}
	var jobs PlannedJobs
	for _, saved := range p.document.Jobs {
		job, err := p.parseJob(saved)
		if err != nil {
			return PlannedJobs{}, err
		}
		if saved.Path == p.document.Path {
			jobs.Named = job
		}
		jobs.Dir = filepath.Dir(job.Path)
		jobs.Pipeline = append(jobs.Pipeline, job)
	}
	return jobs, nil
}

func (p *SavedPlan) parseJob(saved savedplan.Job) (*sqlgen.Job, error) {
	file := saved.File(p.path)
	changed, err := saved.HasChanged(p.path)
	if err != nil {
		return nil, err
	}
	if changed {
		return nil, p.refuseAsStale("the job " + file + " has changed")
	}

	options := sqlgen.JobOptions{Bind: p.Flags["bind"], Vars: map[string]string{}}
	for _, assignment := range p.Flags["var"] {
		name, value, hasValue := strings.Cut(assignment, "=")
		if !hasValue {
			return nil, &sqlgen.InputError{Path: p.path, Cause: option.Var + " needs a name and a value", Remedy: "Plan again."}
		}
		options.Vars[name] = value
	}
	isNamed := saved.Path == p.document.Path
	if isNamed {
		options.Table = p.flag("table")
		options.Partition = p.flag("partition")
		options.Where = p.Flags["where"]
		options.Grain = p.flag("grain")
	}
	return sqlgen.ParseJob(file, []byte(saved.Source), options)
}

// flag gives a flag's last value, which is the one that counts on a command line.
func (p *SavedPlan) flag(name string) string {
	values := p.Flags[name]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}
