package lakehouse_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

const (
	samplePlanOfOneJob   = "../fixtures/formats/lake_v1/march.plan"
	samplePlanOfPipeline = "../fixtures/formats/lake_v1/jobs.plan"
	samplePlanLake       = "/proc/self/cwd/lake"
)

// copySamplePlan puts a sample in a folder of its own, without its jobs' files, with the given pairs of texts replaced.
func copySamplePlan(t *testing.T, sample string, replacements ...string) string {
	t.Helper()
	text, err := os.ReadFile(sample)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "saved.plan")
	require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer(replacements...).Replace(string(text))), 0o600))
	return path
}

func loadSavedPlan(t *testing.T, path string) *lakehouse.SavedPlan {
	t.Helper()
	saved, err := lakehouse.LoadPlan(path)
	require.NoError(t, err)
	return saved
}

func planInSample(table, fingerprint string, exists bool) lakehouse.Plan {
	return lakehouse.Plan{
		Connection:  "embedded",
		Location:    samplePlanLake,
		Table:       table,
		TableExists: exists,
		Fingerprint: fingerprint,
		Columns:     []string{"day date", "amount int"},
	}
}

func pipelinePlanInSample() lakehouse.PipelinePlan {
	return lakehouse.PipelinePlan{Fingerprint: "c358fc94426a2ab3", Jobs: []lakehouse.JobPlan{
		{Plan: planInSample("shop.orders", "c68d49d851fc8f19", true), Range: "2025-03-03"},
		{Plan: planInSample("shop.doubled", "e98769f37db46da2", false), Range: "2025-03-03"},
	}}
}

// assertPlanIsStale expects no error if the reason is "".
func assertPlanIsStale(t *testing.T, err error, reason string) {
	t.Helper()
	if reason == "" {
		assert.NoError(t, err)
		return
	}
	assert.ErrorAs(t, err, new(*lakehouse.RefusalError))
	assert.ErrorContains(t, err, reason)
}

func TestSavedPlansOfBothVersionsAreWrittenAsTheyWereReleased(t *testing.T) {
	for sample, save := range map[string]func(string, lakehouse.PlannedJobs, map[string][]string) error{
		samplePlanOfOneJob: func(path string, jobs lakehouse.PlannedJobs, flags map[string][]string) error {
			return lakehouse.SavePlan(path, jobs.Named, planInSample("sales.orders", "8c565af6e5968719", true), flags)
		},
		samplePlanOfPipeline: func(path string, jobs lakehouse.PlannedJobs, flags map[string][]string) error {
			return lakehouse.SavePipelinePlan(path, jobs, pipelinePlanInSample(), flags)
		},
	} {
		path := copySamplePlan(t, sample)
		saved := loadSavedPlan(t, path)
		assert.Equal(t, samplePlanLake, saved.Location)
		jobs, err := saved.Jobs()
		require.NoError(t, err)

		require.NoError(t, save(path, jobs, saved.Flags))
		released, err := os.ReadFile(sample)
		require.NoError(t, err)
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(released), string(written))
	}
}

func TestASavedPlanRenamesOnlyTheTableOfTheJobThatWasNamed(t *testing.T) {
	path := copySamplePlan(t, samplePlanOfPipeline, `"job": "jobs",`, `"job": "jobs/orders.sql",`, `"var": [`, `"table": ["a.b"], "var": [`)
	jobs, err := loadSavedPlan(t, path).Jobs()
	require.NoError(t, err)
	assert.Equal(t, "a.b", jobs.Named.TableName())
	assert.Equal(t, "shop.doubled", jobs.Pipeline[0].TableName())
	assert.Equal(t, filepath.Join(filepath.Dir(path), "jobs"), jobs.Dir)
}

func TestAFileThatIsNoWholeSavedPlanIsBadInput(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"version": 1`, `"version": 2`, "a part of it is missing"},
		{`"version": 1`, `"version": 0`, "a part of it is missing"},
		{`"version": 1`, `"version": 4, "steps": 5`, "version 4, from a newer lakefill"},
		{`"from"`, `"since"`, "a part of it is missing"},
		{`"source"`, `"text"`, "a part of it is missing"},
		{`"fingerprint"`, `"hash"`, "a part of it is missing"},
		{`"job":`, `job:`, "saved.plan:3: this is not a saved plan"},
	} {
		_, err := lakehouse.LoadPlan(copySamplePlan(t, "../fixtures/formats/plan_v1.json", c.old, c.new))
		assert.ErrorAs(t, err, new(*sqlgen.InputError), c.new)
		assert.ErrorContains(t, err, c.want)
	}
	_, err := lakehouse.LoadPlan(filepath.Join(t.TempDir(), "absent.plan"))
	assert.ErrorContains(t, err, "absent.plan: no such file")
}

func TestSavingAPlanReplacesNoOtherFile(t *testing.T) {
	saved := loadSavedPlan(t, samplePlanOfOneJob)
	jobs, err := saved.Jobs()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "orders.sql")
	require.NoError(t, os.WriteFile(path, []byte("SELECT 1"), 0o600))

	assert.ErrorContains(t, lakehouse.SavePlan(path, jobs.Named, lakehouse.Plan{}, saved.Flags), "is not a saved plan")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "SELECT 1", string(kept))
	assert.ErrorContains(t, lakehouse.SavePlan(path+".plan", jobs.Named, lakehouse.Plan{}, nil), "needs its range")
}

func TestASavedPlanIsStaleOnceItsJobChangesInMoreThanLayout(t *testing.T) {
	const source = "/* lakefill\ntable: sales.orders\npartition: day\n*/\nSELECT :day AS day, :amount AS amount\n"
	for text, reason := range map[string]string{
		source: "",
		strings.ReplaceAll(source, "\n", " \r\n\r\n  "):    "",
		strings.Replace(source, ":amount", "2*:amount", 1): "orders.sql has changed since",
	} {
		path := copySamplePlan(t, samplePlanOfOneJob)
		require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "orders.sql"), []byte(text), 0o600))
		_, err := loadSavedPlan(t, path).Jobs()
		assertPlanIsStale(t, err, reason)
	}
}

func TestASavedPlanIsStaleOnceItsTableChanges(t *testing.T) {
	saved := loadSavedPlan(t, samplePlanOfOneJob)
	for _, c := range []struct {
		change func(*lakehouse.Plan)
		reason string
	}{
		{func(p *lakehouse.Plan) { p.Connection = "another name for the same place" }, ""},
		{func(p *lakehouse.Plan) { p.Location = "/elsewhere" }, "is now sales.orders at /elsewhere"},
		{func(p *lakehouse.Plan) { p.Table = "sales.other" }, "is now sales.other at"},
		{func(p *lakehouse.Plan) { p.TableExists = false }, "has been dropped"},
		{func(p *lakehouse.Plan) { p.Fingerprint = "0" }, "own copy of the job"},
		{func(p *lakehouse.Plan) { p.Columns[1] = "amount long" }, "is now (day date, amount long)"},
	} {
		now := planInSample("sales.orders", "8c565af6e5968719", true)
		c.change(&now)
		assertPlanIsStale(t, saved.Check(now), c.reason)
	}
}

func TestASavedPipelinePlanAllowsOnlyTheChangesThatItMakesItself(t *testing.T) {
	saved := loadSavedPlan(t, samplePlanOfPipeline)
	for _, c := range []struct {
		change func(*lakehouse.PipelinePlan)
		reason string
	}{
		{func(p *lakehouse.PipelinePlan) { p.Jobs = p.Jobs[:1] }, "now reaches shop.orders 2025-03-03:"},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[1].Range = "2025-03" }, "shop.doubled 2025-03:"},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[1].Fingerprint = "0" }, "own copy of the job"},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[0].TableExists = false }, "has been dropped"},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[0].Columns = nil }, "the table's schema was"},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[1].Columns = nil }, ""}, // the plan makes this table
		{func(p *lakehouse.PipelinePlan) { p.Jobs[0].Columns, p.Resumes = nil, "a run" }, ""},
		{func(p *lakehouse.PipelinePlan) { p.Jobs[0].TableExists, p.Jobs[0].Unchecked = false, true }, ""},
	} {
		now := pipelinePlanInSample()
		c.change(&now)
		assertPlanIsStale(t, saved.CheckPipeline(now), c.reason)
	}
}

func TestASavedPlanExplainsOnlyMistakesInItsOwnJobs(t *testing.T) {
	saved := loadSavedPlan(t, samplePlanOfPipeline)
	inJob := &sqlgen.InputError{Path: filepath.Join(filepath.Dir(samplePlanOfPipeline), "jobs", "orders.sql"), Cause: "no column amount"}
	assertPlanIsStale(t, saved.Explain(inJob), "no column amount: the schema of the table or of a source has changed")
	for _, other := range []error{nil, errors.New("no answer"), &sqlgen.InputError{Path: "lakefill.yaml"}} {
		assert.Equal(t, other, saved.Explain(other))
	}
}
