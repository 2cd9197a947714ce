package iceberg

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
)

// strayMessage starts the error that the stray-row guard raises. The row's key follows it.
const strayMessage = "stray: "

// explainRaised words an error that lakefill's own SQL raised: for a stray row, or for a value that its column cannot hold.
func explainRaised(message string, grain sqlgen.Grain) error {
	if key, isStray := strings.CutPrefix(message, strayMessage); isStray {
		return guard.StrayRow(key, grain)
	}
	return guard.LossyCast(message)
}

var unknownTable = regexp.MustCompile(`^Catalog Error: Table with name "?([^"\s]+)"? does not exist`)

// placeInFile places an error of DuckDB's in the user's file, whose query starts at firstLine. It returns any other as it is.
func (d *driver) placeInFile(ctx context.Context, err error, path string, firstLine int) error {
	cause, isFromDuckDB := errors.AsType[*duck.Error](err)
	if !isFromDuckDB {
		return err
	}
	lineInQuery := max(cause.Line, 1)
	placed := &sqlgen.InputError{Path: path, Line: firstLine + lineInQuery - 1, Cause: cause.Message, Remedy: cause.Remedy}
	if match := unknownTable.FindStringSubmatch(cause.Message); match != nil {
		placed.Cause = fmt.Sprintf("no table %s in %s", match[1], d.location)
		placed.Remedy = d.suggestTable(ctx, match[1])
	}
	if placed.Remedy == "" {
		placed.Remedy = "Correct the query. On this connection it is DuckDB's SQL."
	}
	return placed
}

// suggestTable says which table may have been meant. It neither waits for a large catalog's list, nor prints it.
func (d *driver) suggestTable(ctx context.Context, name string) string {
	const patience, mostNamed = 10 * time.Second, 30
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	names, err := d.catalog.Names(ctx)
	if len(names) == 0 && err == nil {
		return "It has no tables. Check " + option.Lake + " or the connection."
	}
	suggestion := sqlgen.Suggest(name, names)
	if suggestion == "" || strings.Count(suggestion, ", ") >= mostNamed {
		return "Check its name and its namespace."
	}
	return suggestion
}
