package cli

import (
	"cmp"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/databricks"
	"github.com/lakefill/lakefill/lakehouse/postgres"
	"github.com/lakefill/lakefill/lakehouse/spark"
)

// connectionType opens one kind of connection from its keys. Dir is the folder of lakefill.yaml.
type connectionType struct {
	keys []string
	open func(name string, keys map[string]config.Section, dir string) (*lakehouse.Connection, error)
}

var connectionTypes = map[string]connectionType{
	"iceberg": {[]string{"type", "catalog"}, openIceberg},
	"spark": {[]string{"type", "remote", "staging", "staging_format", "conf"}, func(name string, keys map[string]config.Section, _ string) (*lakehouse.Connection, error) {
		remote, remoteErr := keys["remote"].Text()
		staging, stagingErr := keys["staging"].Text()
		format, formatErr := keys["staging_format"].Text()
		conf, confErr := keys["conf"].Settings()
		if err := cmp.Or(remoteErr, stagingErr, formatErr, confErr); err != nil {
			return nil, err
		}
		return spark.Open(name, spark.Config{Remote: remote, Staging: staging, StagingFormat: format, Conf: conf})
	}},
	"postgres": {[]string{"type", "dsn", "staging", "strategy"}, func(name string, keys map[string]config.Section, _ string) (*lakehouse.Connection, error) {
		dsn, dsnErr := keys["dsn"].Text()
		staging, stagingErr := keys["staging"].Text()
		strategy, strategyErr := keys["strategy"].Text()
		if err := cmp.Or(dsnErr, stagingErr, strategyErr); err != nil {
			return nil, err
		}
		return postgres.Open(name, postgres.Config{DSN: dsn, Staging: staging, Strategy: strategy})
	}},
	"databricks": {
		[]string{"type", "profile", "host", "token", "auth_type", "warehouse_id", "cluster_id", "serverless", "job_cluster", "pipeline_id", "staging", "staging_format", "state"},
		func(name string, keys map[string]config.Section, _ string) (*lakehouse.Connection, error) {
			c, err := databricksConfig(keys)
			if err != nil {
				return nil, err
			}
			return databricks.Open(name, c)
		},
	},
}

func databricksConfig(keys map[string]config.Section) (c databricks.Config, err error) {
	for key, text := range map[string]*string{
		"profile": &c.Profile, "host": &c.Host, "token": &c.Token, "auth_type": &c.AuthType, "warehouse_id": &c.WarehouseID, "cluster_id": &c.ClusterID,
		"pipeline_id": &c.PipelineID, "staging": &c.Staging, "staging_format": &c.StagingFormat, "state": &c.State,
	} {
		if *text, err = keys[key].Text(); err != nil {
			return c, err
		}
	}
	if c.Serverless, err = keys["serverless"].Flag(); err != nil {
		return c, err
	}
	cluster, _ := keys["job_cluster"].Keys() // Tree reports a mistake
	for _, key := range []string{"spark_conf", "spark_env_vars", "docker_image"} {
		if cluster[key].ReadsEnvironment() {
			return c, cluster[key].Error(key+" is shown by plan and stored with the run, so it must not read the environment, which may hold a secret", "Write the value here, or name a Databricks secret as {{secrets/SCOPE/KEY}}.")
		}
	}
	c.JobCluster, err = keys["job_cluster"].Tree()
	return c, err
}
