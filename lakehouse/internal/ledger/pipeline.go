package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

const (
	pipelineVersion   = engine.SelectionVersion // the newest that can be read
	pipelinesFolder   = "pipelines"
	pipelineExtension = ".json"
)

// Pipeline is the record of a pipeline's run. Each of its jobs is a run too, with a journal of its own.
type Pipeline struct {
	Version int           `json:"version"`
	ID      string        `json:"run"`
	Key     string        `json:"key,omitempty"`    // stands for what was asked for; the same again resumes it
	Status  string        `json:"status,omitempty"` // as the last attempt ended; empty if it did not
	Started time.Time     `json:"started"`
	By      string        `json:"by"`
	Undoes  string        `json:"undoes,omitempty"`
	Command string        `json:"command,omitempty"`
	Jobs    []PipelineJob `json:"steps"`

	revision string
}

// PipelineJob is one job of a pipeline's run.
type PipelineJob struct {
	Run        string         `json:"run"`
	Connection string         `json:"connection"`
	Location   string         `json:"location"`
	Table      string         `json:"table"`
	ValidFrom  time.Time      `json:"valid_from,omitzero"` // tells the versions of a job apart
	Job        string         `json:"job"`
	Range      string         `json:"range"`
	Where      jobmodel.Scope `json:"where,omitempty"`   // tells apart the jobs that share a table
	Problem    string         `json:"problem,omitempty"` // why it did not start, or what stopped it
}

// Enter records a job, and gives its run's id: the one that it had in an earlier attempt, or else the next.
func (p *Pipeline) Enter(job PipelineJob) string {
	i := slices.IndexFunc(p.Jobs, func(known PipelineJob) bool {
		isSameTable := known.Location == job.Location && known.Table == job.Table
		return isSameTable && known.ValidFrom.Equal(job.ValidFrom) && known.Where.OverlapsAsSpelled(job.Where)
	})
	if i < 0 {
		return p.Append(job)
	}
	job.Run = JobID(p.ID, i+1)
	p.Jobs[i] = job
	return job.Run
}

// Append records a job under the next id, and gives that.
func (p *Pipeline) Append(job PipelineJob) string {
	job.Run = JobID(p.ID, len(p.Jobs)+1)
	p.Jobs = append(p.Jobs, job)
	return job.Run
}

// Job gives the entry of a job that has been recorded under this id.
func (p *Pipeline) Job(id string) *PipelineJob {
	return &p.Jobs[slices.IndexFunc(p.Jobs, func(job PipelineJob) bool { return job.Run == id })]
}

func pipelineKey(id string) string { return pipelinesFolder + "/" + id + pipelineExtension }

// ReadPipeline gives nil if there is no such record.
func ReadPipeline(ctx context.Context, store state.Store, id string) (*Pipeline, error) {
	data, revision, err := store.Read(ctx, pipelineKey(id))
	if err != nil || revision == "" {
		return nil, err
	}
	record := &Pipeline{revision: revision}
	isWhole := json.Unmarshal(data, record) == nil && record.ID == id
	if record.Version > pipelineVersion {
		return nil, newerFormatError(store.Path(pipelineKey(id)), "record", record.Version)
	}
	if !isWhole {
		return nil, nil // as if the state were lost: the pipeline starts afresh, and its tables still tell of the run
	}
	return record, nil
}

// AllPipelines gives every record, in the order of their ids.
func AllPipelines(ctx context.Context, store state.Store) ([]*Pipeline, error) {
	names, err := store.List(ctx, pipelinesFolder)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	var records []*Pipeline
	for _, name := range names {
		record, err := ReadPipeline(ctx, store, strings.TrimSuffix(name, pipelineExtension))
		if err != nil {
			return nil, err
		}
		if record != nil {
			records = append(records, record)
		}
	}
	return records, nil
}

// LastPipeline gives the newest record with this key, or nil.
func LastPipeline(ctx context.Context, store state.Store, key string) (*Pipeline, error) {
	names, err := store.List(ctx, pipelinesFolder)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	var last *Pipeline
	for _, name := range slices.Backward(names) {
		id, isRecord := strings.CutSuffix(name, pipelineExtension)
		if !isRecord {
			continue
		}
		// An id starts with its time, but only to the second, so the search goes on through the second of the first match.
		if last != nil && id < last.Started.Format(idTime) {
			break
		}
		record, err := ReadPipeline(ctx, store, id)
		if err != nil {
			return nil, err
		}
		if record == nil || record.Key != key {
			continue
		}
		if last == nil || record.Started.After(last.Started) {
			last = record
		}
	}
	return last, nil
}

// Save fails with state.ErrChanged if another process has written the record since it was read.
func (p *Pipeline) Save(ctx context.Context, store state.Store) error {
	p.Version = engine.PlainVersion
	if slices.ContainsFunc(p.Jobs, func(job PipelineJob) bool { return len(job.Where) > 0 }) {
		p.Version = engine.SelectionVersion
	}
	data, err := json.Marshal(p)
	if err == nil {
		p.revision, err = store.Swap(ctx, pipelineKey(p.ID), p.revision, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing the pipeline's record: %w", err)
	}
	return nil
}
