// Package savedplan is the stored format of a saved plan: its fields, its versions and its limits.
package savedplan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The versions of the format. A plan for one job keeps version 1, which every release can run.
const (
	BackfillVersion = 1
	PipelineVersion = 2
	// SelectionVersion is for either kind, if it is sealed or its flags choose a scope or a list. An older program would ignore those.
	SelectionVersion = 3
)

const maxBytes = 8 * sqlgen.MaxJobBytes

// Document is a saved plan as its file holds it.
type Document struct {
	Version int `json:"version"`
	// For a pipeline, the Job's Path is the folder or the job that was named, and its Source is empty.
	Job
	Flags  map[string][]string `json:"flags"`
	Sealed bool                `json:"sealed,omitempty"`
	// For a pipeline, Table holds only the fingerprint, and the connection if all steps share one.
	Table

	Jobs  []Job   `json:"jobs,omitempty"`
	Steps []Table `json:"steps,omitempty"`
}

// Job is a copy of a job's file.
type Job struct {
	Path   string `json:"job"` // relative to the plan's folder, so that the two can be moved together
	Source string `json:"source,omitempty"`
}

// Table is a table as it was when the plan was made.
type Table struct {
	Connection  string   `json:"connection,omitempty"`
	Location    string   `json:"location,omitempty"`
	Name        string   `json:"table,omitempty"`
	Exists      bool     `json:"table_exists"`
	Fingerprint string   `json:"fingerprint"`
	Columns     []string `json:"columns"`
	Range       string   `json:"range,omitempty"` // only in a pipeline
}

// Read opens a plan of any version up to this release's.
func Read(path string) (*Document, error) {
	data, err := readLimited(path, maxBytes)
	if err != nil {
		return nil, err
	}
	text := token.Decode(data)
	var document Document
	err = json.Unmarshal([]byte(text), &document)

	bad := &sqlgen.InputError{Path: path, Remedy: "Write it again with lakefill plan " + option.Out + "."}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		bad.Line, _ = token.Position(text, min(int(syntax.Offset), len(text)))
	}
	switch {
	case document.Version > SelectionVersion: // comes first, since a later version's fields may not decode
		bad.Cause = fmt.Sprintf("this plan has version %d, from a newer lakefill", document.Version)
		bad.Remedy = "Upgrade, or write it again with this one."
	case err != nil:
		bad.Cause = "this is not a saved plan: " + err.Error()
	case !document.isWhole():
		bad.Cause = "this is not a saved plan, or a part of it is missing"
	default:
		return &document, nil
	}
	return nil, bad
}

// IsPipeline reports whether the plan is for several jobs.
func (d *Document) IsPipeline() bool { return d.Jobs != nil }

func (d *Document) isWhole() bool {
	if d.Path == "" || d.Fingerprint == "" || !d.choosesSlices() || d.Version != d.oldestVersion() {
		return false
	}
	if d.IsPipeline() {
		return len(d.Jobs) > 0 && len(d.Steps) > 0
	}
	return d.Source != ""
}

// oldestVersion gives the first version of the format that can hold the plan.
func (d *Document) oldestVersion() int {
	switch {
	case d.Sealed || d.has("where") || d.has("dates") || d.has("values"):
		return SelectionVersion
	case d.IsPipeline():
		return PipelineVersion
	}
	return BackfillVersion
}

func (d *Document) has(flag string) bool { return len(d.Flags[flag]) > 0 }

func (d *Document) choosesSlices() bool {
	return d.has("from") && d.has("to") || d.has("dates") || d.has("values")
}

// Write stores the plan. It replaces an earlier plan, and no other file.
func (d *Document) Write(path string) error {
	d.Version = d.oldestVersion()
	if !d.choosesSlices() {
		return &sqlgen.InputError{
			Path:   path,
			Cause:  "a saved plan needs its range",
			Remedy: `Give it the flags "from" and "to", or "dates" or "values".`,
		}
	}
	if holdsSomethingElse(path) {
		return &sqlgen.InputError{
			Path:   path,
			Cause:  "this file exists and is not a saved plan, so it was left as it is",
			Remedy: "Pass " + option.Out + " with another name.",
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(d); err != nil {
		return err
	}
	if text.Len() > maxBytes {
		return &sqlgen.InputError{
			Path:   path,
			Cause:  fmt.Sprintf("the plan would be over the limit of %d MiB", maxBytes>>20),
			Remedy: "Move data out of the jobs, into files or tables that they read.",
		}
	}
	if err := os.WriteFile(path, text.Bytes(), 0o644); err != nil {
		return pathError(path, err)
	}
	return nil
}

func holdsSomethingElse(path string) bool {
	existing, err := os.ReadFile(path)
	if err != nil || len(existing) == 0 {
		return false
	}
	return !strings.Contains(token.Decode(existing), `"fingerprint"`)
}
