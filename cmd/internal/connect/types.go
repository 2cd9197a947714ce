// Package connect turns flags and lakefill.yaml into open connections.
//
// It links no engine. The program hands it an [Engines], and so can a test.
package connect

import (
	"context"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// DefaultLake is the embedded lake's folder unless --lake names another.
const DefaultLake = "lake"

// CatalogType is the type of a connection that states none, and of a catalog in .pyiceberg.yaml.
const CatalogType = "iceberg"

// Engines are the ways in which a program can connect.
type Engines struct {
	// Types are by the word that lakefill.yaml has for them.
	Types map[string]Type
	// OpenLake opens the embedded lake in a folder. LakeName is the name of that connection.
	OpenLake func(dir string) (*lakehouse.Connection, error)
	LakeName string
	// RefuseLake is set if this program cannot open the embedded lake, and says why.
	RefuseLake func() error
	// Session is set if a Python program has passed its SparkSession, which is then every job's connection.
	Session *Type
}

// Native is the native engine, which only the full program has.
type Native struct {
	// OpenCatalog opens a connection of [CatalogType].
	OpenCatalog func(Settings) (*lakehouse.Connection, error)
	// The rest are as in [Engines].
	OpenLake   func(dir string) (*lakehouse.Connection, error)
	LakeName   string
	RefuseLake func() error
}

// Type is one type of connection, and all that the commands need to know of it without opening one.
type Type struct {
	// Keys are those that it takes in lakefill.yaml, beside type and price.
	Keys []string
	// Dialect is the SQL that its jobs are written in.
	Dialect token.Dialect
	// Target is the target of gen for the same engine, or "" if there is none.
	Target sqlgen.Target
	// Remote means that it takes whole runs and keeps their journals, so that any machine can ask it about them.
	Remote bool

	Open func(Settings) (*lakehouse.Connection, error)
	// Bundle, if set, writes the files that a run would submit. It connects to nothing, and the settings may be empty.
	Bundle func(context.Context, *sqlgen.Job, Settings, lakehouse.Options) (Bundle, error)
}

// Settings are what lakefill.yaml says of one connection.
type Settings struct {
	Name string
	Keys map[string]config.Section // nil if the file does not describe it
	Dir  string                    // the file's folder, at which relative paths start
}

// Bundle is a backfill as files that the engine's own tools deploy.
type Bundle struct {
	Files map[string]string // contents by path
	Main  string            // the path of the file that names the others
}

// BundlerFor gives the type that writes bundles for a target of gen.
func (e Engines) BundlerFor(target sqlgen.Target) (Type, bool) {
	for _, candidate := range e.Types {
		if candidate.Target == target && candidate.Bundle != nil {
			return candidate, true
		}
	}
	return Type{}, false
}
