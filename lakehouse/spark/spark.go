// Package spark is the engine that backfills Parquet, Hive, Delta and Iceberg tables through Spark Connect.
package spark

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// reconnectPatience is how long a dropped connection is tried again.
const reconnectPatience = 45 * time.Second

var stagingFormats = []string{"delta", "iceberg", "parquet"}

// Config says how to reach a Spark Connect server.
type Config struct {
	Remote        string            // sc://HOST:PORT/;use_ssl=true;token=TOKEN
	Staging       string            // the schema for staging tables; default: the target's
	StagingFormat string            // parquet (the default), delta or iceberg
	Conf          map[string]string // settings for every session
}

// Open checks the configuration. It connects on first use.
func Open(name string, config Config) (*lakehouse.Connection, error) {
	d := &driver{conf: maps.Clone(config.Conf), stagingFormat: strings.ToLower(cmp.Or(config.StagingFormat, "parquet"))}
	if !slices.Contains(stagingFormats, d.stagingFormat) {
		return nil, &sqlgen.InputError{Cause: fmt.Sprintf("unknown staging_format %q", config.StagingFormat), Remedy: sqlgen.Suggest(config.StagingFormat, stagingFormats)}
	}
	if config.Staging != "" {
		if d.staging = parseName(config.Staging); d.staging == nil {
			return nil, &sqlgen.InputError{Cause: "staging is not the name of a schema", Remedy: "Write it as schema or catalog.schema, with backticks around a part that needs them."}
		}
	}
	var err error
	if d.client, err = connect.Dial(config.Remote, reconnectPatience); err != nil {
		return nil, err
	}
	return engine.NewConnection(name, d.client.Location(), d), nil
}

type driver struct {
	client        *connect.Client
	conf          map[string]string
	staging       []string
	stagingFormat string
}

func (*driver) Dialect() token.Dialect { return token.Spark }

func (d *driver) Close() error { return d.client.Close() }

// session opens one whose dates end where they do in this zone, and in which ${x} is only text.
func (d *driver) session(ctx context.Context, zone *time.Location) (*connect.Session, error) {
	settings := map[string]string{}
	maps.Copy(settings, d.conf)
	settings["spark.sql.session.timeZone"], settings["spark.sql.variable.substitute"] = zone.String(), "false"
	return d.client.Open(ctx, settings)
}

func (d *driver) History(ctx context.Context, name []string) (history engine.History, err error) {
	session, err := d.session(ctx, time.UTC)
	if err != nil {
		return history, err
	}
	defer session.Close()
	tbl, err := inspect(ctx, session, name)
	if tbl == nil {
		return history, err
	}
	log := logOf(ctx, tbl)
	if log == nil || !log.keepsStamps() {
		return history, nil
	}
	history.Kept = true
	commits, err := log.commits(ctx, 0)
	for _, c := range commits {
		if c.voidsEarlier {
			break
		}
		if strings.HasPrefix(c.stamp, `{"version":`) && strings.Contains(c.stamp, `"fingerprint":`) {
			stamp, err := engine.DecodeStamp(c.stamp, c.time)
			if err != nil {
				return history, err
			}
			history.Stamps = append(history.Stamps, stamp)
		}
	}
	slices.Reverse(history.Stamps)
	return history, err
}

// parseName splits a qualified name, or returns nil if the text is none.
func parseName(text string) (parts []string) {
	tokens := token.Scan(text, token.Spark)
	for i, t := range tokens {
		if i%2 == 0 && t.IsName() {
			parts = append(parts, t.Value())
		} else if i%2 == 0 || !t.Is(".") || i == len(tokens)-1 {
			return nil
		}
	}
	return parts
}

// quoteNames lists names for SQL.
func quoteNames(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = token.Spark.QuoteName(name)
	}
	return strings.Join(quoted, ", ")
}

// numbered gives this many names that no table's column has.
func numbered(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("lakefill_c", i)
	}
	return names
}

// subquery keeps the text on its own lines, and keeps it from being anything but a read.
func subquery(sql string) string { return "SELECT * FROM (" + sql + "\n)" }
