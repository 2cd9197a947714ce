package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

const (
	// A plan for one job keeps version 1, which every release can run.
	backfillPlanVersion, pipelinePlanVersion = 1, 2

	maxSavedPlanBytes = 8 * sqlgen.MaxJobBytes
)

// savedPlan freezes a backfill: its code, its flags, and the tables that it was checked against.
type savedPlan struct {
	Version int `json:"version"`
	savedJob
	Flags map[string][]string `json:"flags"`
	savedTable

	// For a pipeline, Job is its folder or the job that was named, and Source is empty.
	Jobs  []savedJob   `json:"jobs,omitempty"`
	Steps []savedTable `json:"steps,omitempty"`

	path string
}

type savedJob struct {
	Job    string `json:"job"` // relative to the plan's folder, so that the two can be moved together
	Source string `json:"source,omitempty"`
}

type savedTable struct {
	Connection  string   `json:"connection,omitempty"`
	Location    string   `json:"location,omitempty"`
	Table       string   `json:"table,omitempty"`
	TableExists bool     `json:"table_exists"`
	Fingerprint string   `json:"fingerprint"`
	Columns     []string `json:"columns"`
	Range       string   `json:"range,omitempty"` // of a step
}

// frozenFlags decide which rows are written, so run --plan takes them from the plan alone.
var frozenFlags = []string{"from", "to", "table", "partition", "var", "only-missing", "downstream"}

func relativeTo(planPath, path string) string {
	relative, err := filepath.Rel(filepath.Dir(absolute(planPath)), absolute(path))
	if err != nil {
		relative = absolute(path)
	}
	return filepath.ToSlash(relative)
}

func savedTableOf(plan lakehouse.Plan) savedTable {
	return savedTable{Connection: plan.Connection, Location: plan.Location, Table: plan.Table, TableExists: plan.TableExists, Fingerprint: plan.Fingerprint, Columns: plan.Columns}
}

func savedBackfill(path string, job *sqlgen.Job, plan lakehouse.Plan) savedPlan {
	return savedPlan{Version: backfillPlanVersion, savedJob: savedJob{relativeTo(path, job.Path), job.Source()}, savedTable: savedTableOf(plan)}
}

func savedPipeline(path string, named subject, plan lakehouse.PipelinePlan) savedPlan {
	saved := savedPlan{Version: pipelinePlanVersion, savedJob: savedJob{Job: relativeTo(path, named.path())}, savedTable: savedTable{Fingerprint: plan.Fingerprint, Columns: []string{}}}
	for _, job := range named.jobs {
		saved.Jobs = append(saved.Jobs, savedJob{relativeTo(path, job.Path), job.Source()})
	}
	for _, job := range plan.Jobs {
		step := savedTableOf(job.Plan)
		step.Range = job.Range
		saved.Steps = append(saved.Steps, step)
	}
	if first := saved.Steps[0]; !slices.ContainsFunc(saved.Steps, func(step savedTable) bool { return step.Connection != first.Connection }) {
		saved.Connection, saved.Location = first.Connection, first.Location
	}
	return saved
}

func (p *savedPlan) save(path string, command *cobra.Command) error {
	if existing, err := os.ReadFile(path); err == nil && len(existing) > 0 && !strings.Contains(token.Decode(existing), `"fingerprint"`) {
		return &sqlgen.InputError{Path: path, Cause: "this file exists and is not a saved plan, so it was left as it is", Remedy: "Pass --out with another name."}
	}
	p.Flags = repeatedFlags(command)
	var document bytes.Buffer
	if err := frame.WriteJSON(&document, p); err != nil {
		return err
	} else if document.Len() > maxSavedPlanBytes {
		return &sqlgen.InputError{Path: path, Cause: "the plan would be over the limit of 32 MiB", Remedy: "Move data out of the jobs, into files or tables that they read."}
	} else if err := os.WriteFile(path, document.Bytes(), 0o644); err != nil {
		return frame.FileError(path, err)
	}
	return nil
}

func loadPlan(path string) (*savedPlan, error) {
	data, err := frame.ReadFile(path, maxSavedPlanBytes)
	if err != nil {
		return nil, err
	}
	p, text := &savedPlan{path: path}, token.Decode(data)
	bad := &sqlgen.InputError{Path: path, Remedy: "Write it again with lakefill plan --out."}
	err = json.Unmarshal([]byte(text), p)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		bad.Line, _ = token.Position(text, min(int(syntax.Offset), len(text)))
	}
	switch {
	case p.Version > pipelinePlanVersion:
		bad.Cause, bad.Remedy = fmt.Sprintf("this plan has version %d, from a newer lakefill", p.Version), "Upgrade, or write it again with this one."
	case err != nil:
		bad.Cause = "this is not a saved plan: " + err.Error()
	case !p.isWhole():
		bad.Cause = "this is not a saved plan, or a part of it is missing"
	default:
		return p, nil
	}
	return nil, bad
}

func (p *savedPlan) isWhole() bool {
	hasJobs := p.Version == backfillPlanVersion && p.Source != "" && p.Jobs == nil || p.Version == pipelinePlanVersion && len(p.Jobs) > 0 && len(p.Steps) > 0
	return hasJobs && p.Job != "" && p.Fingerprint != "" && p.Flags["from"] != nil && p.Flags["to"] != nil
}

// apply sets the flags as they were planned. The command line may add hazards, and change how the run goes.
func (p *savedPlan) apply(command *cobra.Command, g *globals) error {
	flags := command.Flags()
	for _, name := range frozenFlags {
		if flags.Changed(name) {
			return &sqlgen.InputError{Cause: fmt.Sprintf("--%s is part of the saved plan", name), Remedy: "Leave it out, or plan again."}
		}
		frame.NotFromEnvironment(command, name)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Flags)) {
		if flags.Changed(name) && name != "allow" {
			continue
		}
		for _, value := range p.Flags[name] {
			if slices.Contains(notRepeated, name) || flags.Set(name, value) != nil {
				return &sqlgen.InputError{Path: p.path, Cause: fmt.Sprintf("its flag --%s cannot be used", name), Remedy: "Write it again with lakefill plan --out."}
			}
		}
	}
	switch {
	case flags.Changed("connection") || flags.Changed("lake"):
	case p.Connection == iceberg.EmbeddedName:
		g.lake = p.Location
	default:
		g.connection = p.Connection
	}
	return nil
}
