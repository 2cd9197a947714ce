package cli

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestGenNamesItsFilesByFormat(t *testing.T) {
	s := newScene(t)
	s.edit("jobs/orders.sql", "partition: day", "partition: day\ncolumns: [day, v]")
	for format, want := range map[string]string{
		"sql":     "2025-03-02.sql",
		"json":    "backfill.json",
		"pyspark": "backfill.py",
		"ipynb":   "backfill.ipynb",
	} {
		s.lakefill(0, "gen --target delta --format "+format+" --out "+format+" "+oneJob)
		assert.FileExists(t, filepath.Join(format, want))
	}
	assert.Empty(t, s.lakes, "gen opens no connection")
}

func TestGenGivesEachValueAFileInsideItsFolder(t *testing.T) {
	s := newScene(t)
	s.write("tenants.sql", "/* lakefill\n{table: t, partition: tenant, grain: value}\n*/\nSELECT :value AS tenant")
	s.lakefill(0, "gen tenants.sql --target spark --out steps --values us,US,../up,東京")
	files, err := filepath.Glob("steps/*")
	assert.NoError(t, err)
	assert.Equal(t, []string{"steps/000001-___up.sql", "steps/000002-US.sql", "steps/000003-us.sql", "steps/000004-東京.sql"}, files)
}

func TestAScheduleIsInTheDialectOfTheTargetOrElseOfTheConnection(t *testing.T) {
	s := newScene(t)
	s.edit("jobs/orders.sql", "partition: day", "partition: day\ncolumns: [day, v]\nchecks: {unique: [day]}")
	s.env["LAKEFILL_FORMAT"] = "dbt"
	model := func(flags string) string { return s.lakefill(0, "gen jobs/orders.sql --from 2025-03-01 "+flags).stdout }
	s.write("lakefill.yaml", twoConnections)
	assert.Equal(t, model("--target postgres"), model("--connection prod"))
	assert.Equal(t, model("--target spark"), model("--connection cloud"))
	assert.NotEqual(t, model("--connection prod"), model("--connection cloud"))
}

func TestABundleTakesTheSettingsOnlyOfAConnectionOfItsOwnType(t *testing.T) {
	s := newScene(t)
	s.write("lakefill.yaml", twoConnections)
	s.engines.Types["remote"] = connect.Type{
		Target: sqlgen.Databricks,
		Bundle: func(_ context.Context, _ *sqlgen.Job, settings connect.Settings, _ lakehouse.Options) (connect.Bundle, error) {
			return connect.Bundle{Main: "main", Files: map[string]string{"main": "on " + settings.Name, "other": ""}}, nil
		},
	}
	for flags, want := range map[string]string{"--connection cloud": "on cloud", "--connection prod": "on ", "": "on "} {
		assert.Equal(t, want, s.lakefill(0, "gen --target databricks --format bundle "+oneJob+" "+flags).stdout)
	}
}
