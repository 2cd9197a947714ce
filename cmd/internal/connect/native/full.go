//go:build cgo

package native

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
)

// Engine gives the engine.
func Engine() connect.Native {
	return connect.Native{OpenCatalog: openIceberg, OpenLake: iceberg.OpenLake, LakeName: iceberg.EmbeddedName}
}

const pyicebergVariables = "the PYICEBERG_CATALOG__ variables"

// openIceberg opens a catalog that the connection describes itself, or else one of PyIceberg's, by its name.
func openIceberg(settings connect.Settings) (*lakehouse.Connection, error) {
	own, err := catalogProperties(settings.Keys["catalog"])
	if err != nil {
		return nil, err
	}
	if own["uri"] != "" || own["type"] != "" {
		return iceberg.Open(settings.Name, own, settings.Dir)
	}

	catalogs, err := config.LoadPyIceberg()
	if err != nil {
		return nil, err
	}
	catalog := cmp.Or(own["name"], settings.Name)
	own["name"] = catalog
	switch {
	case catalogs.Has(catalog):
		return openPyIceberg(settings.Name, own, catalogs)
	case strings.Contains(catalog, ":"): // an address, which is not quoted since it may hold a password
		return nil, &sqlgen.InputError{Cause: "catalog is neither a name nor properties", Remedy: `Write catalog: {uri: "..."}.`}
	case len(catalogs.Names()) == 0 && hasMoreThanName(own):
		// These properties were meant to be complete. The engine says what they lack.
		return iceberg.Open(settings.Name, own, settings.Dir)
	}
	file := cmp.Or(catalogs.Path, "a .pyiceberg.yaml")
	return nil, &sqlgen.InputError{
		Cause:  fmt.Sprintf("it has no uri, and no catalog %q is in %s or %s", catalog, file, pyicebergVariables),
		Remedy: cmp.Or(sqlgen.Suggest(catalog, catalogs.Names()), `Write catalog: {uri: "..."}, or catalog: {type: glue}.`),
	}
}

// catalogProperties reads the key catalog, which holds either properties or a catalog's name.
func catalogProperties(section config.Section) (map[string]string, error) {
	if section.HasKeys() {
		return section.Properties()
	}
	name, err := section.Text()
	return map[string]string{"name": name}, err
}

func hasMoreThanName(properties map[string]string) bool { return len(properties) > 1 }

// openPyIceberg puts the connection's own properties over PyIceberg's. Relative paths start at the working folder, as in PyIceberg.
func openPyIceberg(name string, own map[string]string, catalogs config.PyIceberg) (*lakehouse.Connection, error) {
	catalog := own["name"]
	properties, err := catalogs.Properties(catalog)
	if err != nil {
		return nil, err
	}
	maps.Copy(properties, own)
	conn, err := iceberg.Open(name, properties, ".")
	bad, isMistake := errors.AsType[*sqlgen.InputError](err)
	if !isMistake || hasMoreThanName(own) {
		return conn, err
	}
	// The connection added no property, so the mistake is in PyIceberg's settings.
	if section, inFile := catalogs.Section(catalog); inFile {
		return nil, section.Error("catalog "+catalog+": "+bad.Cause, bad.Remedy)
	}
	bad.Cause = pyicebergVariables + ": " + bad.Cause
	return nil, err
}
