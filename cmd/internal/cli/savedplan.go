package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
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
	savedPlanVersion  = 1
	maxSavedPlanBytes = 8 * sqlgen.MaxJobBytes
)

// savedPlan freezes a backfill: its code, its flags, and the table that it was checked against.
type savedPlan struct {
	Version     int                 `json:"version"`
	Job         string              `json:"job"` // relative to the plan's folder, so that the two can be moved together
	Source      string              `json:"source"`
	Flags       map[string][]string `json:"flags"`
	Connection  string              `json:"connection"`
	Location    string              `json:"location"`
	Table       string              `json:"table"`
	TableExists bool                `json:"table_exists"`
	Fingerprint string              `json:"fingerprint"`
	Columns     []string            `json:"columns"`

	path string
}

// frozenFlags decide which rows are written, so run --plan takes them from the plan alone.
var frozenFlags = []string{"from", "to", "table", "partition", "var", "only-missing"}

func savePlan(path string, command *cobra.Command, job *sqlgen.Job, plan lakehouse.Plan) error {
	if existing, err := os.ReadFile(path); err == nil && len(existing) > 0 && !strings.Contains(token.Decode(existing), `"fingerprint"`) {
		return &sqlgen.InputError{Path: path, Cause: "this file exists and is not a saved plan, so it was left as it is", Remedy: "Pass --out with another name."}
	}
	jobPath, err := filepath.Rel(filepath.Dir(absolute(path)), absolute(job.Path))
	if err != nil {
		jobPath = absolute(job.Path)
	}
	var document bytes.Buffer
	err = frame.WriteJSON(&document, savedPlan{
		Version: savedPlanVersion, Job: filepath.ToSlash(jobPath), Source: job.Source(), Flags: repeatedFlags(command),
		Connection: plan.Connection, Location: plan.Location, Table: plan.Table, TableExists: plan.TableExists, Fingerprint: plan.Fingerprint, Columns: plan.Columns,
	})
	if err = errors.Join(err, os.WriteFile(path, document.Bytes(), 0o644)); err != nil {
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
	case p.Version > savedPlanVersion:
		bad.Cause, bad.Remedy = fmt.Sprintf("this plan has version %d, from a newer lakefill", p.Version), "Upgrade, or write it again with this one."
	case err != nil:
		bad.Cause = "this is not a saved plan: " + err.Error()
	case p.Version < 1 || p.Job == "" || p.Source == "" || p.Fingerprint == "" || p.Flags["from"] == nil || p.Flags["to"] == nil:
		bad.Cause = "this is not a saved plan, or a part of it is missing"
	default:
		return p, nil
	}
	return nil, bad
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

func (p *savedPlan) jobPath() string {
	if filepath.IsAbs(p.Job) {
		return p.Job
	}
	return filepath.Join(filepath.Dir(p.path), filepath.FromSlash(p.Job))
}

var lineEnds = regexp.MustCompile(`[ \t]*\n\s*`)

// checkJob lets the job's file be absent, since the plan holds its text.
func (p *savedPlan) checkJob() error {
	if _, err := os.Stat(p.jobPath()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data, err := frame.ReadFile(p.jobPath(), sqlgen.MaxJobBytes)
	plain := func(text string) string { return lineEnds.ReplaceAllString(strings.TrimSpace(text), "\n") }
	if err == nil && plain(token.Decode(data)) != plain(p.Source) {
		return p.stale("the job " + p.jobPath() + " has changed")
	}
	return err
}

func (p *savedPlan) checkTable(now lakehouse.Plan) error {
	switch {
	case now.Location != p.Location || now.Table != p.Table:
		return p.stale(fmt.Sprintf("the target was %s at %s, and is now %s at %s: it has changed", p.Table, p.Location, now.Table, now.Location))
	case p.TableExists && !now.TableExists:
		return p.stale("the table has been dropped")
	case now.Fingerprint != p.Fingerprint:
		return p.stale("the plan's own copy of the job or of its variables has changed")
	case !slices.Equal(now.Columns, p.Columns):
		return p.stale(fmt.Sprintf("the table's schema was (%s), and is now (%s): it has changed", strings.Join(p.Columns, ", "), strings.Join(now.Columns, ", ")))
	}
	return nil
}

func (p *savedPlan) stale(what string) error {
	return &lakehouse.RefusalError{Reasons: []string{fmt.Sprintf("%s since %s was saved.\n  Plan again, and review the new plan.", what, p.path)}}
}

// explain tells why a query that fitted its table when it was planned no longer does.
func (p *savedPlan) explain(err error) error {
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok && bad.Path == p.jobPath() {
		return p.stale(bad.Cause + ": the schema of the table or of a source has changed")
	}
	return err
}
