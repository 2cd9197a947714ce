//go:build !cgo

package native

import (
	"os"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// lakeName is iceberg.EmbeddedName, by which journals name the embedded lake.
const lakeName = "embedded"

// missedVariable may name a file to create when the engine is asked for. The Action then builds the full program.
const missedVariable = "LAKEFILL_NATIVE_MISSED"

// Engine gives a stand-in that says how to get the engine.
func Engine() connect.Native {
	return connect.Native{
		OpenCatalog: func(connect.Settings) (*lakehouse.Connection, error) { return nil, refuse("an Iceberg catalog") },
		OpenLake:    func(string) (*lakehouse.Connection, error) { return nil, refuseLake() },
		LakeName:    lakeName,
		RefuseLake:  refuseLake,
	}
}

func refuseLake() error { return refuse("the embedded lake") }

func refuse(needer string) error {
	if path := os.Getenv(missedVariable); path != "" {
		_ = os.WriteFile(path, nil, 0o600) // without it, the Action ends with the error below
	}
	return &sqlgen.InputError{
		Cause: needer + " needs the embedded engine, and this is the slim lakefill, which was built without it",
		Remedy: "Install the full one: a lakefill-full archive or, in a clone and with a C compiler,\n" +
			"    CGO_ENABLED=1 go install ./cmd/lakefill\n" +
			"  This one runs on the Databricks, Spark and Postgres connections of lakefill.yaml.",
	}
}
