// Package engines is the table of lakefill's connection types. It links every engine but the native one.
package engines

import (
	"cmp"
	"maps"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/postgres"
	"github.com/lakefill/lakefill/lakehouse/spark"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// All gives every way in which lakefill can connect. A new engine needs one entry in types, and its keys in the schema.
func All(native connect.Native) connect.Engines {
	all := maps.Clone(types)
	all[connect.CatalogType] = connect.Type{Keys: []string{"catalog"}, Dialect: token.DuckDB, Open: native.OpenCatalog}
	return connect.Engines{Types: all, OpenLake: native.OpenLake, LakeName: native.LakeName, RefuseLake: native.RefuseLake}
}

var types = map[string]connect.Type{
	"spark": {
		Keys:    []string{"remote", "staging", "staging_format", "conf"},
		Dialect: token.Spark,
		Target:  sqlgen.Spark,
		Open:    openSpark,
	},
	"postgres": {
		Keys:    []string{"dsn", "staging", "strategy"},
		Dialect: token.Postgres,
		Target:  sqlgen.Postgres,
		Open:    openPostgres,
	},
	"databricks": {
		Keys: []string{
			"profile", "host", "token", "auth_type",
			"warehouse_id", "cluster_id", "serverless", "job_cluster", "pipeline_id",
			"catalog", "schema", "permissions", "run_as",
			"tags", "query_tags", "usage_policy_id", "budget_policy_id", "performance_target",
			"staging", "staging_format", "state",
		},
		Dialect: token.Spark,
		Target:  sqlgen.Databricks,
		Remote:  true,
		Open:    openDatabricks,
		Bundle:  bundleForDatabricks,
	},
}

// textKey is a key that holds one value, and the field that it fills.
type textKey struct {
	name string
	into *string
}

func readTexts(settings connect.Settings, keys []textKey) error {
	for _, key := range keys {
		text, err := settings.Keys[key.name].Text()
		if err != nil {
			return err
		}
		*key.into = text
	}
	return nil
}

func openSpark(settings connect.Settings) (*lakehouse.Connection, error) {
	conf, confErr := settings.Keys["conf"].Settings()
	config := spark.Config{Conf: conf}
	textErr := readTexts(settings, []textKey{
		{"remote", &config.Remote},
		{"staging", &config.Staging},
		{"staging_format", &config.StagingFormat},
	})
	if err := cmp.Or(textErr, confErr); err != nil {
		return nil, err
	}
	return spark.Open(settings.Name, config)
}

func openPostgres(settings connect.Settings) (*lakehouse.Connection, error) {
	var config postgres.Config
	err := readTexts(settings, []textKey{
		{"dsn", &config.DSN},
		{"staging", &config.Staging},
		{"strategy", &config.Strategy},
	})
	if err != nil {
		return nil, err
	}
	return postgres.Open(settings.Name, config)
}
