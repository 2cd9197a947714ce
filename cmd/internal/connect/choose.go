package connect

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/config"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Connector chooses and opens connections for one command.
type Connector struct {
	Engines Engines
	// Config, Connection and Lake are the flags of those names.
	Config     string
	Connection string
	Lake       string
	Warn       func(text string)

	hasMentionedCatalogs bool
}

// Choice is the connection that a command will use, before it is opened.
type Choice struct {
	Settings
	Type Type

	section config.Section // where lakefill.yaml describes it
}

// undecidedError means that lakefill.yaml names connections, and that nothing chooses one of them.
type undecidedError struct{ error }

func (e undecidedError) Unwrap() error { return e.error }

// IsUndecided reports whether [Connector.Choose] failed only because nothing chooses among the file's connections.
// A command that can do without a connection goes on.
func IsUndecided(err error) bool {
	_, undecided := errors.AsType[undecidedError](err)
	return undecided
}

// File reads the lakefill.yaml that applies in a folder.
func (c *Connector) File(dir string) (config.File, error) {
	return config.Load(cmp.Or(c.Config, config.Find(dir)))
}

// ChooseHere is [Connector.Choose] for a command that has no job.
func (c *Connector) ChooseHere() (Choice, error) { return c.Choose(".", "") }

// ChooseFor is [Connector.Choose] for a job.
func (c *Connector) ChooseFor(job *sqlgen.Job) (Choice, error) {
	return c.Choose(filepath.Dir(job.Path), job.Connection)
}

// Choose finds the connection that the flag names, or else the job, or else the default of the folder's lakefill.yaml.
// It falls back to the embedded lake only if no other is named anywhere, so that a typo cannot send a backfill there.
func (c *Connector) Choose(dir, fromJob string) (Choice, error) {
	if c.Engines.Session != nil {
		return c.callersSession(), nil
	}
	file, err := c.File(dir)
	if err != nil {
		return Choice{}, err
	}
	name := cmp.Or(c.Connection, fromJob, file.Default)
	switch {
	case name != "":
		return c.chooseNamed(file, name)
	case len(file.Names()) > 0:
		names := strings.Join(file.Names(), ", ")
		return Choice{}, undecidedError{&sqlgen.InputError{
			Path:   file.Path,
			Cause:  "it names connections, and none is chosen",
			Remedy: "Pass --connection, set connection in the job, or set default here. There is: " + names + ".",
		}}
	case file.Path == "":
		c.mentionCatalogs()
	}
	return c.embeddedLake(), nil
}

func (c *Connector) chooseNamed(file config.File, name string) (Choice, error) {
	section, err := file.Connection(name)
	if err != nil {
		return c.chooseCatalog(file, name, err)
	}
	if c.asksForLakeAlone() {
		return Choice{}, section.Error(lakeConflict+name, "Leave out --lake, or add that lake here and pass --connection.")
	}
	keys, err := section.Keys()
	if err != nil {
		return Choice{}, err
	}
	chosenType, err := c.typeOf(keys["type"])
	if err != nil {
		return Choice{}, err
	}
	if _, err := section.Keys(append([]string{"price", "type"}, chosenType.Keys...)...); err != nil {
		return Choice{}, err
	}
	settings := Settings{Name: name, Keys: keys, Dir: filepath.Dir(file.Path)}
	return Choice{Settings: settings, Type: chosenType, section: section}, nil
}

const lakeConflict = "--lake asks for the embedded lake, and this backfill is set to go to "

// asksForLakeAlone is false if --connection is given too, since that flag decides.
func (c *Connector) asksForLakeAlone() bool { return c.Lake != "" && c.Connection == "" }

func (c *Connector) typeOf(key config.Section) (Type, error) {
	word, err := key.Text()
	if err != nil {
		return Type{}, err
	}
	found, known := c.Engines.Types[strings.ToLower(cmp.Or(word, CatalogType))]
	if !known {
		words := slices.Sorted(maps.Keys(c.Engines.Types))
		return Type{}, key.Error(fmt.Sprintf("this version of lakefill has no connection type %q", word), sqlgen.Suggest(word, words))
	}
	return found, nil
}

// chooseCatalog looks among PyIceberg's catalogs for a name that lakefill.yaml lacks.
// It returns notInFile if PyIceberg has no catalogs at all.
func (c *Connector) chooseCatalog(file config.File, name string, notInFile error) (Choice, error) {
	catalogs, err := config.LoadPyIceberg()
	switch {
	case err != nil:
		return Choice{}, err
	case len(catalogs.Names()) == 0:
		return Choice{}, notInFile
	case !catalogs.Has(name):
		return Choice{}, &sqlgen.InputError{
			Path:   cmp.Or(file.Path, catalogs.Path),
			Cause:  fmt.Sprintf("no connection or PyIceberg catalog %q", name),
			Remedy: sqlgen.Suggest(name, append(file.Names(), catalogs.Names()...)),
		}
	case c.asksForLakeAlone():
		return Choice{}, &sqlgen.InputError{Cause: lakeConflict + name, Remedy: "Leave out --lake."}
	}
	settings := Settings{Name: name, Dir: filepath.Dir(file.Path)}
	return Choice{Settings: settings, Type: c.Engines.Types[CatalogType]}, nil
}

// LakeDialect is the SQL of the embedded lake.
const LakeDialect = token.DuckDB

func (c *Connector) embeddedLake() Choice {
	dir := cmp.Or(c.Lake, DefaultLake)
	open := func(Settings) (*lakehouse.Connection, error) { return c.Engines.OpenLake(dir) }
	return Choice{Settings: Settings{Name: c.Engines.LakeName}, Type: Type{Dialect: LakeDialect, Open: open}}
}

// mentionCatalogs warns, once, that a new embedded lake is about to be used by somebody who has PyIceberg catalogs.
// They may think that one of those is meant.
func (c *Connector) mentionCatalogs() {
	if c.Lake != "" || c.hasMentionedCatalogs {
		return
	}
	if _, err := os.Stat(filepath.Join(DefaultLake, "catalog.db")); err == nil {
		return
	}
	c.hasMentionedCatalogs = true
	catalogs, err := config.LoadPyIceberg()
	if err == nil && len(catalogs.Names()) > 0 {
		c.Warn(fmt.Sprintf("this is the embedded lake ./%s. For a catalog of PyIceberg's, pass --connection. There is: %s.",
			DefaultLake, strings.Join(catalogs.Names(), ", ")))
	}
}
