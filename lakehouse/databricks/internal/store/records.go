package store

import (
	"cmp"
	"time"

	"github.com/databricks/databricks-sdk-go/service/jobs"
	"github.com/databricks/databricks-sdk-go/service/pipelines"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// Version is that of every record but an attempt's or an end's, which have the one that [VersionOf] gives.
const Version = engine.PlainVersion

// stagedVersion is for both halves of a staged run. An older lakefill would take a staging's tasks for writes to the table,
// and would finish a publishing by computing its rows.
const stagedVersion = 3

// newestVersion is the last that this release can read.
const newestVersion = stagedVersion

// VersionOf gives the version under which an attempt and its end are stored.
func VersionOf(attempt engine.Attempt) int {
	if attempt.Phase != "" {
		return stagedVersion
	}
	return attempt.FormatVersion()
}

// Attempt holds all that another machine needs to follow a run, or to send its request again.
type Attempt struct {
	Version int `json:"version"`
	engine.Attempt
	AttemptID string    `json:"attempt"`
	Created   time.Time `json:"created"`
	// Owner is the workspace's name for the identity that submits it. Early releases stored none.
	Owner string `json:"owner,omitempty"`
	// From and Until bound the range that it leases.
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Part is set if it leases less than all rows of that range, and Range then says which, for people.
	Part  *engine.Part `json:"part,omitempty"`
	Range string       `json:"range,omitempty"`
	// BaseVersion is the table's version that the plan saw, or "" if it has none that can be read.
	BaseVersion string   `json:"prior_version,omitempty"`
	Source      string   `json:"source"` // the job file, without what options have changed
	Partition   []string `json:"partition"`
	Tasks       []Task   `json:"tasks"`
	// TasksVerify means that a task succeeds only after it has found its staged rows in the table.
	TasksVerify bool `json:"tasks_verify,omitempty"`
	// CheckedRows counts, by a slice's name, the rows of the job's query that were checked before an update, or were staged.
	CheckedRows map[string]int64 `json:"checked_rows,omitempty"`
	// Shelving is set if its tasks put their rows on a shelf, and leave the table alone.
	Shelving *Shelving `json:"shelving,omitempty"`

	// The request. Exactly one of these is set.
	Submit *jobs.SubmitRun `json:"submit,omitempty"`
	Create *jobs.CreateJob `json:"create,omitempty"`
	Update *Update         `json:"update,omitempty"`
}

// Task says which slices a task replaces.
type Task struct {
	Key     string     `json:"key"`
	Steps   [][]string `json:"steps"`             // the names of each step's slices, in the order of running
	Staging []string   `json:"staging,omitempty"` // its staging tables
}

// Update is one update of a declarative pipeline, for all of a run's slices. It is never a full refresh.
type Update struct {
	PipelineID string                `json:"pipeline_id"`
	Request    pipelines.StartUpdate `json:"request"`
	After      string                `json:"after,omitempty"` // the id of the latest update before this one
}

// Started names the remote run that an attempt became.
type Started struct {
	Version int    `json:"version"`
	ID      string `json:"id"` // of the job's run, or of the update
	URL     string `json:"url"`
	JobID   int64  `json:"job_id,omitempty"` // of a job that was made for this run
}

// Ended says how an attempt ended.
type Ended struct {
	Version int `json:"version"`
	engine.Attempt
	Created time.Time `json:"created"`
	At      time.Time `json:"at"`
	Status  string    `json:"status"`
	URL     string    `json:"url,omitempty"`
	// Commits has, by a slice's name, the commit that wrote it. Early releases stored none.
	Commits map[string]Commit `json:"commits,omitempty"`
}

// Commit names one of the table's. Its time tells it from one of the same number in a table that was made again.
type Commit struct {
	Version string    `json:"version"`
	Time    time.Time `json:"time,omitzero"`
}

// pointer leads from a run's id to its latest attempt.
type pointer struct {
	Version int  `json:"version"`
	Attempt Stem `json:"attempt"`
}

// Lease makes the attempt the holder of a claim.
func (a *Attempt) Lease(claim engine.Holder) {
	a.From = claim.From
	a.Until = claim.Until
	if claim.Part != nil {
		a.Part = claim.Part
		a.Range = claim.Range
	}
}

// Holder describes the attempt's lease.
func (a *Attempt) Holder() engine.Holder {
	holder := engine.Holder{
		Run:   a.ID,
		By:    a.By,
		Range: cmp.Or(a.Range, a.Slices[0].Name+".."+a.Slices[len(a.Slices)-1].Name),
		From:  a.From,
		Until: a.Until,
		Since: a.Created,
		Part:  a.Part,
	}
	if holder.By == "" {
		holder.By = "an earlier release"
	}
	return holder
}

// firstFile is the path of what the attempt's first task runs. It is "" for an update, which has no tasks.
func (a *Attempt) firstFile() string {
	var file *jobs.SqlTask
	var notebook *jobs.NotebookTask
	switch {
	case a.Submit != nil && len(a.Submit.Tasks) > 0:
		file, notebook = a.Submit.Tasks[0].SqlTask, a.Submit.Tasks[0].NotebookTask
	case a.Create != nil && len(a.Create.Tasks) > 0:
		file, notebook = a.Create.Tasks[0].SqlTask, a.Create.Tasks[0].NotebookTask
	}
	switch {
	case file != nil && file.File != nil:
		return file.File.Path
	case notebook != nil:
		return notebook.NotebookPath
	}
	return ""
}
