package databricks

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/compute"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// BundleFile is the name of a bundle's own file.
const BundleFile = "databricks.yml"

const warehouseVariable = "${var.warehouse_id}"

// Bundle writes the job that a run would submit as a Databricks Asset Bundle: its files' contents by
// their paths. It reaches no workspace. Unless config names other compute, the warehouse is a variable.
// A hazard that is not allowed gives a [*lakehouse.RefusalError], and warnings go to options.Notice.
func Bundle(ctx context.Context, job *sqlgen.Job, config Config, options lakehouse.Options) (map[string]string, error) {
	d, err := newDriver(config)
	if err != nil {
		return nil, err
	}
	switch d.compute.Kind {
	case compute.Pipeline:
		return nil, &sqlgen.InputError{
			Cause:  "a job cannot override a pipeline's predicate",
			Remedy: "Use lakefill run for this connection.",
		}
	case compute.None:
		d.compute.Kind = compute.Warehouse
		d.compute.ID = warehouseVariable
	}
	backfill, err := lakehouse.Prepare(ctx, engine.NewConnection("bundle", "", bundleDriver{d}), job, options)
	if err != nil {
		return nil, err
	}
	defer backfill.Close()

	plan := backfill.Plan()
	if len(plan.Refusals) > 0 {
		return nil, &lakehouse.RefusalError{Reasons: plan.Refusals}
	}
	if options.Notice != nil {
		for _, warning := range plan.Warnings {
			options.Notice(warning.String())
		}
	}
	files := map[string]string{}
	for _, file := range plan.Submission.Files {
		files[file.Path] = file.Content
	}
	return files, nil
}

// bundleDriver has no workspace. It serves only for a plan, whose submission is the bundle.
type bundleDriver struct{ *driver }

func (bundleDriver) History(context.Context, sqlgen.TableName) (engine.History, error) {
	return emptyHistory(), nil
}

func (d bundleDriver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	t, err := d.newTable(request)
	if err != nil {
		return nil, err
	}
	t.writer = bundleWriter{table: t}
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// bundleWriter only previews.
type bundleWriter struct {
	engine.SubmittedWriter
	table *table
}

func (b bundleWriter) Preview(ctx context.Context, work engine.Work) (*engine.Submission, error) {
	t := b.table
	scripts, _, err := t.tasksOf(ctx, work)
	if err != nil {
		return nil, err
	}
	layout := layoutOf(work, func(string) string { return "sql" })
	layout.InBundle = true
	graph := t.driver.compute.Graph(scripts, layout)

	var text strings.Builder
	for _, warning := range t.description.Warnings {
		fmt.Fprintf(&text, "# Warning: %s\n", warning.Message)
	}
	if err := writeYAML(&text, b.document(graph)); err != nil {
		return nil, err
	}
	return &engine.Submission{Files: append(graph.Files, engine.SubmittedFile{Path: BundleFile, Content: text.String()})}, nil
}

// document is the content of the bundle's own file.
func (b bundleWriter) document(graph *compute.Graph) map[string]any {
	request := b.table.request
	name := plainName(request.Job.Table)
	key := "backfill_" + strings.ReplaceAll(name, ".", "_")
	job := graph.SavedJob(fmt.Sprintf("lakefill %s %s", name, script.LabelOf(request.Slices)))
	job.AccessControlList = nil // a bundle has its own form of them
	document := map[string]any{
		"bundle":    map[string]string{"name": key},
		"resources": map[string]any{"jobs": map[string]any{key: job}},
	}
	if permissions := b.table.driver.compute.Settings.BundlePermissions(); len(permissions) > 0 {
		document["permissions"] = permissions
	}
	if b.table.driver.compute.ID == warehouseVariable {
		document["variables"] = map[string]any{"warehouse_id": map[string]string{"description": "A pro or serverless SQL warehouse"}}
	}
	return document
}

var oddCharacters = regexp.MustCompile(`[^a-z0-9_.]+`)

// plainName spells a table with only plain characters, because a bundle interpolates ${...}.
func plainName(table sqlgen.TableName) string {
	joined := strings.ToLower(strings.Join(table, "_"))
	return strings.Trim(oddCharacters.ReplaceAllString(joined, "_"), "_")
}

// writeYAML goes by way of JSON, because the SDK's types know only JSON's names.
func writeYAML(out *strings.Builder, document any) error {
	encoded, err := json.Marshal(document)
	if err != nil {
		return err
	}
	var plain any
	if err := yaml.Unmarshal(encoded, &plain); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return encoder.Encode(plain)
}
