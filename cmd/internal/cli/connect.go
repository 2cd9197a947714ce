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
	"github.com/lakefill/lakefill/sqlgen"
)

const defaultLake = "lake"

// choice is the connection that a command will use. With no type, it is the embedded lake.
type choice struct {
	name, typeName, dir string
	section             config.Section
	keys                map[string]config.Section
	undecided           bool // the file names connections, and nothing chooses one
}

// file reads the lakefill.yaml that applies in a folder.
func (g *globals) file(dir string) (config.File, error) {
	return config.Load(cmp.Or(g.config, config.Find(dir)))
}

// choose finds the connection that the flags, the job or the file's default name. It falls back to
// the embedded lake only if nothing names any other, so a typo cannot send a backfill there.
func (g *globals) choose(dir, fromJob string) (c choice, err error) {
	file, err := g.file(dir)
	if err != nil {
		return c, err
	}
	c.name, c.dir = cmp.Or(g.connection, fromJob, file.Default), filepath.Dir(file.Path)
	switch {
	case c.name == "" && file.Path == "":
		g.mentionCatalogs()
		return c, nil
	case c.name == "" && len(file.Names()) == 0:
		return c, nil
	case c.name == "":
		c.undecided = true
		return c, &sqlgen.InputError{
			Path: file.Path, Cause: "it names connections, and none is chosen",
			Remedy: "Pass --connection, set connection in the job, or set default here. There is: " + strings.Join(file.Names(), ", ") + ".",
		}
	}
	if c.section, err = file.Connection(c.name); err != nil {
		return g.fromPyIceberg(c, file, err)
	}
	if g.lake != "" && g.connection == "" {
		return c, c.section.Error(fmt.Sprintf("--lake asks for the embedded lake, and this backfill is set to go to %s", c.name), "Leave out --lake, or add that lake here and pass --connection.")
	}
	if c.keys, err = c.section.Keys(); err != nil {
		return c, err
	}
	typeName, err := c.keys["type"].Text()
	if err != nil {
		return c, err
	}
	c.typeName = strings.ToLower(cmp.Or(typeName, "iceberg"))
	kind, known := connectionTypes[c.typeName]
	if !known {
		return c, c.keys["type"].Error(fmt.Sprintf("this version of lakefill has no connection type %q", typeName), sqlgen.Suggest(typeName, slices.Sorted(maps.Keys(connectionTypes))))
	}
	_, err = c.section.Keys(append([]string{"price"}, kind.keys...)...)
	return c, err
}

func (g *globals) connect(dir, fromJob string) (*lakehouse.Connection, error) {
	c, err := g.choose(dir, fromJob)
	if err != nil {
		return nil, err
	}
	return g.open(c)
}

func (g *globals) open(c choice) (*lakehouse.Connection, error) {
	if c.typeName == "" {
		return iceberg.OpenLake(cmp.Or(g.lake, defaultLake))
	}
	conn, err := connectionTypes[c.typeName].open(c.name, c.keys, c.dir)
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok && bad.Path == "" && c.keys != nil {
		return nil, c.section.Error("connection "+c.name+": "+bad.Cause, bad.Remedy)
	}
	return conn, err
}

// reconnect opens the connection that a run used.
func (g *globals) reconnect(run lakehouse.Run) (*lakehouse.Connection, error) {
	if run.Connection == iceberg.EmbeddedName {
		return iceberg.OpenLake(run.Location)
	}
	asThen := globals{config: g.config, connection: run.Connection}
	conn, err := asThen.connect(settingsDir(run), "")
	if err == nil && conn.Location() != run.Location {
		return nil, errors.Join(fmt.Errorf("the connection %s now leads to %s", run.Connection, conn.Location()), conn.Close())
	}
	return conn, err
}

// settingsDir is where a run's lakefill.yaml is looked for. Its job may be on another machine.
func settingsDir(run lakehouse.Run) string {
	if dir := filepath.Dir(run.Job); config.Find(dir) != "" {
		return dir
	}
	return "."
}

// connectionOf opens a run's connection by its journal or that of a step, which it also gives. With none, it opens the one that is chosen here.
func (g *globals) connectionOf(id string) (conn *lakehouse.Connection, journal lakehouse.Run, err error) {
	runs, err := lakehouse.Runs(g.state)
	if err != nil {
		return nil, journal, err
	}
	if i := slices.IndexFunc(runs, func(run lakehouse.Run) bool { return lakehouse.IsPartOf(run.ID, id) }); i >= 0 {
		conn, err = g.reconnect(runs[i])
		return conn, runs[i], err
	}
	conn, err = g.connect(".", "")
	return conn, journal, err
}
