package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/lakehouse/spark"
	"github.com/lakefill/lakefill/sqlgen"
)

const defaultLake = "lake"

// connectionType opens one kind of connection from its keys. Dir is the folder of lakefill.yaml.
type connectionType struct {
	keys []string
	open func(name string, keys map[string]config.Section, dir string) (*lakehouse.Connection, error)
}

var connectionTypes = map[string]connectionType{
	"iceberg": {[]string{"type", "catalog"}, func(name string, keys map[string]config.Section, dir string) (*lakehouse.Connection, error) {
		properties, err := keys["catalog"].Properties()
		if err != nil {
			return nil, err
		}
		return iceberg.Open(name, properties, dir)
	}},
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
}

// connect opens the connection that the flags, the job or the file's default choose. It falls back
// to the embedded lake only if nothing names any other, so a typo cannot send a backfill there.
func (g *globals) connect(dir, fromJob string) (*lakehouse.Connection, error) {
	file, err := config.Load(cmp.Or(g.config, config.Find(dir)))
	if err != nil {
		return nil, err
	}
	name := cmp.Or(g.connection, fromJob, file.Default)
	switch {
	case name == "" && len(file.Names()) == 0:
		return iceberg.OpenLake(cmp.Or(g.lake, defaultLake))
	case name == "":
		return nil, &sqlgen.InputError{
			Path: file.Path, Cause: "it names connections, and none is chosen",
			Remedy: "Pass --connection, set connection in the job, or set default here. There is: " + strings.Join(file.Names(), ", ") + ".",
		}
	}
	section, err := file.Connection(name)
	if err != nil {
		return nil, err
	}
	if g.lake != "" && g.connection == "" {
		return nil, section.Error(fmt.Sprintf("--lake asks for the embedded lake, and this backfill is set to go to %s", name), "Leave out --lake, or add that lake here and pass --connection.")
	}
	return open(name, section, filepath.Dir(file.Path))
}

func open(name string, section config.Section, dir string) (*lakehouse.Connection, error) {
	keys, err := section.Keys()
	if err != nil {
		return nil, err
	}
	typeName, err := keys["type"].Text()
	if err != nil {
		return nil, err
	}
	kind, known := connectionTypes[strings.ToLower(cmp.Or(typeName, "iceberg"))]
	if !known {
		return nil, keys["type"].Error(fmt.Sprintf("this version of lakefill has no connection type %q", typeName), sqlgen.Suggest(typeName, slices.Sorted(maps.Keys(connectionTypes))))
	}
	if _, err := section.Keys(kind.keys...); err != nil {
		return nil, err
	}
	conn, err := kind.open(name, keys, dir)
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok && bad.Path == "" {
		return nil, section.Error("connection "+name+": "+bad.Cause, bad.Remedy)
	}
	return conn, err
}

// reconnect opens the connection that a run used.
func (g *globals) reconnect(run lakehouse.Run) (*lakehouse.Connection, error) {
	if run.Connection == iceberg.EmbeddedName {
		return iceberg.OpenLake(run.Location)
	}
	asThen := globals{config: g.config, connection: run.Connection}
	conn, err := asThen.connect(filepath.Dir(run.Job), "")
	if err == nil && conn.Location() != run.Location {
		return nil, errors.Join(fmt.Errorf("the connection %s now leads to %s", run.Connection, conn.Location()), conn.Close())
	}
	return conn, err
}
