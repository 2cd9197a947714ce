package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
)

const pyicebergVariables = "the PYICEBERG_CATALOG__ variables"

// openIceberg takes a catalog's properties, or else the name under which PyIceberg has them.
func openIceberg(name string, keys map[string]config.Section, dir string) (_ *lakehouse.Connection, err error) {
	own := map[string]string{}
	if keys["catalog"].HasKeys() {
		own, err = keys["catalog"].Properties()
	} else {
		own["name"], err = keys["catalog"].Text()
	}
	if err != nil {
		return nil, err
	}
	if own["uri"] != "" || own["type"] != "" {
		return iceberg.Open(name, own, dir)
	}
	known, err := config.LoadPyIceberg()
	if err != nil {
		return nil, err
	}
	if own["name"] = cmp.Or(own["name"], name); !known.Has(own["name"]) {
		if strings.Contains(own["name"], ":") { // an address, which may hold a password
			return nil, &sqlgen.InputError{Cause: "catalog is neither a name nor properties", Remedy: `Write catalog: {uri: "..."}.`}
		} else if len(known.Names()) == 0 && len(own) > 1 {
			return iceberg.Open(name, own, dir) // which says what is amiss
		}
		return nil, &sqlgen.InputError{
			Cause:  fmt.Sprintf("it has no uri, and no catalog %q is in %s or %s", own["name"], cmp.Or(known.Path, "a .pyiceberg.yaml"), pyicebergVariables),
			Remedy: cmp.Or(sqlgen.Suggest(own["name"], known.Names()), `Write catalog: {uri: "..."}, or catalog: {type: glue}.`),
		}
	}
	return openPyIceberg(name, own, known)
}

// openPyIceberg puts the connection's own properties over PyIceberg's, whose relative paths start at the working folder.
func openPyIceberg(name string, own map[string]string, known config.PyIceberg) (*lakehouse.Connection, error) {
	properties, err := known.Properties(own["name"])
	if err != nil {
		return nil, err
	}
	maps.Copy(properties, own)
	conn, err := iceberg.Open(name, properties, ".")
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok && len(own) == 1 {
		if section, inFile := known.Section(own["name"]); inFile {
			return nil, section.Error("catalog "+own["name"]+": "+bad.Cause, bad.Remedy)
		}
		bad.Cause = pyicebergVariables + ": " + bad.Cause
	}
	return conn, err
}

// fromPyIceberg takes a name that lakefill.yaml lacks for that of a PyIceberg catalog. Unknown is the error if it is none.
func (g *globals) fromPyIceberg(c choice, file config.File, unknown error) (choice, error) {
	known, err := config.LoadPyIceberg()
	switch {
	case err != nil:
		return c, err
	case len(known.Names()) == 0:
		return c, unknown
	case !known.Has(c.name):
		return c, &sqlgen.InputError{
			Path: cmp.Or(file.Path, known.Path), Cause: fmt.Sprintf("no connection or PyIceberg catalog %q", c.name), Remedy: sqlgen.Suggest(c.name, append(file.Names(), known.Names()...)),
		}
	case g.lake != "" && g.connection == "":
		return c, &sqlgen.InputError{Cause: "--lake asks for the embedded lake, and this backfill is set to go to " + c.name, Remedy: "Leave out --lake."}
	}
	c.typeName = "iceberg"
	return c, nil
}

// mentionCatalogs warns before an embedded lake is started unasked for somebody who has catalogs, and may think that one is meant.
func (g *globals) mentionCatalogs() {
	if _, err := os.Stat(filepath.Join(defaultLake, "catalog.db")); g.lake != "" || err == nil || g.warn == nil {
		return
	}
	if known, err := config.LoadPyIceberg(); err == nil && len(known.Names()) > 0 {
		g.warn(fmt.Sprintf("this is the embedded lake ./%s. For a catalog of PyIceberg's, pass --connection. There is: %s.", defaultLake, strings.Join(known.Names(), ", ")))
	}
	g.warn = nil // once is enough
}
