package journal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/state"
)

const (
	pipelineVersion = 1
	pipelinesFolder = "pipelines"
)

// Pipeline is the record of a pipeline's run. Each of its steps is a run, with a journal of its own.
type Pipeline struct {
	Version int       `json:"version"`
	ID      string    `json:"run"`
	Key     string    `json:"key,omitempty"`    // stands for what was asked for; the same again resumes it
	Status  string    `json:"status,omitempty"` // as the last attempt ended; empty if it did not
	Started time.Time `json:"started"`
	By      string    `json:"by"`
	Undoes  string    `json:"undoes,omitempty"`
	Command string    `json:"command,omitempty"`
	Steps   []Step    `json:"steps"`

	revision string
}

// Step is one job of a pipeline's run.
type Step struct {
	Run        string    `json:"run"`
	Connection string    `json:"connection"`
	Location   string    `json:"location"`
	Table      string    `json:"table"`
	ValidFrom  time.Time `json:"valid_from,omitzero"` // tells the versions of a job apart
	Job        string    `json:"job"`
	Range      string    `json:"range"`
	Problem    string    `json:"problem,omitempty"` // why it did not start, or what stopped it
}

func pipelineKey(id string) string { return pipelinesFolder + "/" + id + ".json" }

// ReadPipeline gives nil if there is no such record.
func ReadPipeline(ctx context.Context, store state.Store, id string) (*Pipeline, error) {
	data, revision, err := store.Read(ctx, pipelineKey(id))
	if err != nil || revision == "" {
		return nil, err
	}
	p := &Pipeline{revision: revision}
	switch damaged := json.Unmarshal(data, p) != nil || p.ID != id; {
	case p.Version > pipelineVersion:
		return nil, fmt.Errorf("%s is a record of version %d, from a newer lakefill: upgrade, or use another --state folder", store.Path(pipelineKey(id)), p.Version)
	case damaged:
		return nil, nil // as if the state were lost: the pipeline starts afresh, and its tables still tell of the run
	}
	return p, nil
}

// LastPipeline gives the newest record with this key, or nil.
func LastPipeline(ctx context.Context, store state.Store, key string) (last *Pipeline, err error) {
	names, err := store.List(ctx, pipelinesFolder)
	slices.Sort(names) // an id starts with its time, to the second
	for _, name := range slices.Backward(names) {
		id, isRecord := strings.CutSuffix(name, ".json")
		if last != nil && id < last.Started.Format("20060102-150405") {
			break
		} else if !isRecord {
			continue
		}
		p, err := ReadPipeline(ctx, store, id)
		if err != nil {
			return nil, err
		} else if p != nil && p.Key == key && (last == nil || p.Started.After(last.Started)) {
			last = p
		}
	}
	return last, err
}

// Save fails with state.ErrChanged if another process has written the record since it was read.
func (p *Pipeline) Save(ctx context.Context, store state.Store) error {
	p.Version = pipelineVersion
	data, err := json.Marshal(p)
	if err == nil {
		p.revision, err = store.Swap(ctx, pipelineKey(p.ID), p.revision, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("writing the pipeline's record: %w", err)
	}
	return nil
}
