package connect

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// Open opens the connection. A mistake that the engine finds in the settings is placed on their line of lakefill.yaml.
func (c Choice) Open() (*lakehouse.Connection, error) {
	conn, err := c.Type.Open(c.Settings)
	bad, isMistake := errors.AsType[*sqlgen.InputError](err)
	if isMistake && bad.Path == "" && c.Keys != nil {
		return nil, c.section.Error("connection "+c.Name+": "+bad.Cause, bad.Remedy)
	}
	return conn, err
}

// Connect opens the connection that [Connector.Choose] gives.
func (c *Connector) Connect(dir, fromJob string) (*lakehouse.Connection, error) {
	choice, err := c.Choose(dir, fromJob)
	if err != nil {
		return nil, err
	}
	return choice.Open()
}

// Reconnect opens the connection that a run used, whatever the flags choose. It fails if that name now leads elsewhere.
func (c *Connector) Reconnect(run lakehouse.Run) (*lakehouse.Connection, error) {
	if run.Connection == SessionName || c.Engines.Session != nil {
		return c.reconnectAcross(run)
	}
	if run.Connection == c.Engines.LakeName {
		return c.Engines.OpenLake(run.Location)
	}
	asThen := Connector{Engines: c.Engines, Config: c.Config, Connection: run.Connection, Warn: c.Warn}
	conn, err := asThen.Connect(SettingsDir(run), "")
	if err != nil {
		return nil, err
	}
	if conn.Location() != run.Location {
		moved := fmt.Errorf("the connection %s now leads to %s", run.Connection, conn.Location())
		return nil, errors.Join(moved, conn.Close())
	}
	return conn, nil
}

// SettingsDir is where a run's lakefill.yaml is looked for: in its job's folder or, since the job may be on another
// machine, in the working folder.
func SettingsDir(run lakehouse.Run) string {
	dir := filepath.Dir(run.Job)
	if config.Find(dir) == "" {
		return "."
	}
	return dir
}
