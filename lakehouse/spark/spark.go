// Package spark is the engine that backfills Parquet, Hive, Delta and Iceberg tables through Spark Connect.
package spark

import (
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
)

// reconnectPatience is how long a dropped connection is tried again.
const reconnectPatience = 45 * time.Second

// Config says how to reach a Spark Connect server.
type Config struct {
	Remote        string            // sc://HOST:PORT/;use_ssl=true;token=TOKEN
	Staging       string            // the schema for staging tables; default: that of the job's table
	StagingFormat string            // parquet, delta or iceberg; default: checkpoints where Spark allows them, or else parquet
	Conf          map[string]string // settings for every session
}

// Open checks the configuration. It connects on first use.
func Open(name string, config Config) (*lakehouse.Connection, error) {
	staging, err := sparksql.ParseStaging(config.Staging, config.StagingFormat, "parquet")
	if err != nil {
		return nil, err
	}
	client, err := connect.Dial(config.Remote, reconnectPatience)
	if err != nil {
		return nil, err
	}
	return engine.NewConnection(name, client.Location(), driver.New(client, config.Conf, staging)), nil
}
