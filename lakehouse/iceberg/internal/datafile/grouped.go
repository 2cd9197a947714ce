package datafile

import (
	"context"
	"encoding/hex"
	"fmt"
	"os"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/duckdb/duckdb-go/v2"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
)

// sliceKey and partitionKey name the extra columns that group rows into files. No table will have such names.
var sliceKey = "slice_" + scratch.RandomName()[:8]

func partitionKey(i int) string { return fmt.Sprint(sliceKey, "_", i) }

// group is a file that DuckDB has written, and the keys of its rows that are not null.
type group struct {
	path  string
	slice int
	keys  map[string]string
}

// Write stores the rows of a query that has the schema's columns: the table's own, and perhaps those of row lineage.
// No file mixes partitions, or values of the expression sliceIndex.
func (w *Writer) Write(ctx context.Context, schema *ice.Schema, query, sliceIndex string) ([]File, error) {
	keyed, keyNames := w.withKeys(query, sliceIndex)
	groups, err := w.writeGroups(ctx, schema, keyed, keyNames)
	if err != nil {
		return nil, err
	}
	return w.filesOf(schema, groups, func(written group) (map[int]any, error) { return w.partitionOf(ctx, written) })
}

// WriteSlices is [Writer.Write] for slices that each lie in one known partition. DuckDB groups faster by a single key.
func (w *Writer) WriteSlices(ctx context.Context, query, sliceIndex string, partitions []map[int]any) ([]File, error) {
	keyed := fmt.Sprintf("SELECT *, %s AS %s FROM (%s)", sliceIndex, sliceKey, query)
	groups, err := w.writeGroups(ctx, w.layout.Schema, keyed, []string{sliceKey})
	if err != nil {
		return nil, err
	}
	return w.filesOf(w.layout.Schema, groups, func(written group) (map[int]any, error) { return partitions[written.slice], nil })
}

// writeGroups writes a file or more for each combination of some columns, which are not stored.
func (w *Writer) writeGroups(ctx context.Context, schema *ice.Schema, keyed string, keyNames []string) ([]group, error) {
	beforeFolder := "WITH lakefill_written AS (COPY (" + keyed + ") TO "
	afterFolder := fmt.Sprintf(" (FORMAT parquet, FIELD_IDS %s, PARTITION_BY (%s), %s, RETURN_STATS))",
		columns.FieldIDs(schema), strings.Join(keyNames, ", "), w.copyOptions)
	afterFolder += " SELECT filename, partition_keys FROM lakefill_written"

	var groups []group
	var path string
	var reportedKeys duckdb.OrderedMap
	folder := w.newFolder()
	err := w.session.Write(ctx, beforeFolder, folder, afterFolder, []any{&path, &reportedKeys}, func() (err error) {
		written := group{path: path, keys: map[string]string{}}
		for _, name := range keyNames {
			value, _ := reportedKeys.Get(name)
			if text, isNotNull := value.(string); isNotNull {
				written.keys[name] = text
			}
		}
		written.slice, err = strconv.Atoi(written.keys[sliceKey])
		groups = append(groups, written)
		return err
	})
	if err != nil {
		_ = os.RemoveAll(folder) // to free the disk for another try; what stays goes with the staging folder
	}
	return groups, err
}

// syncsAtOnce is more than the cores, since a disk takes little longer for many files at once than for one.
const syncsAtOnce = 16

func (w *Writer) filesOf(schema *ice.Schema, groups []group, partitionOf func(group) (map[int]any, error)) ([]File, error) {
	files := make([]File, len(groups))
	var finishing errgroup.Group
	finishing.SetLimit(syncsAtOnce)
	for i, written := range groups {
		finishing.Go(func() error {
			partition, err := partitionOf(written)
			if err != nil {
				return err
			}
			files[i], err = w.finish(schema, written.path, partition)
			files[i].Slice = written.slice
			return err
		})
	}
	if err := finishing.Wait(); err != nil {
		return nil, err
	}
	return files, nil
}

// withKeys adds to a query the columns that group its rows, and names them.
func (w *Writer) withKeys(query, sliceIndex string) (keyed string, names []string) {
	names = []string{sliceKey}
	keys := []string{sliceIndex + " AS " + sliceKey}
	var textKeys []string
	for i, field := range w.partitioners {
		name := partitionKey(i)
		names = append(names, name)
		keys = append(keys, field.expression+" AS "+name)
		if field.isText {
			textKeys = append(textKeys, folderSafe(name)+" AS "+name)
		}
	}
	keyed = fmt.Sprintf("SELECT *, %s FROM (%s)", strings.Join(keys, ", "), query)
	if len(textKeys) > 0 {
		keyed = fmt.Sprintf("SELECT * REPLACE (%s) FROM (%s)", strings.Join(textKeys, ", "), keyed)
	}
	return keyed, names
}

// partitionOf gives a group's partition values by field id, without those that are null.
func (w *Writer) partitionOf(ctx context.Context, written group) (map[int]any, error) {
	partition := map[int]any{}
	for i, field := range w.partitioners {
		text, isNotNull := written.keys[partitionKey(i)]
		if !isNotNull {
			continue
		}
		var err error
		if field.isText {
			text, err = w.textOfKey(ctx, text, field, written.path)
			if err != nil {
				return nil, err
			}
		}
		literal, err := field.parse(text)
		if err != nil {
			return nil, err
		}
		partition[field.id] = literal.Any()
	}
	return partition, nil
}

const (
	longestKeyInHex = 24
	hexMark         = "x"
	hashMark        = "h"
)

// folderSafe encodes a text key, for which DuckDB names a working folder. Text is put in hex, so that no file system
// takes two values for one. Long text is hashed, so that the name fits.
func folderSafe(text string) string {
	inHex := fmt.Sprintf("'%s' || hex(%s)", hexMark, text)
	hashed := fmt.Sprintf("'%s' || left(sha256(%s), %d)", hashMark, text, 2*longestKeyInHex)
	return fmt.Sprintf("CASE WHEN strlen(%s) <= %d THEN %s ELSE %s END", text, longestKeyInHex, inHex, hashed)
}

// textOfKey undoes folderSafe. A hashed value is computed again from a row of the file.
func (w *Writer) textOfKey(ctx context.Context, key string, field partitioner, path string) (string, error) {
	if digits, isHex := strings.CutPrefix(key, hexMark); isHex {
		decoded, err := hex.DecodeString(digits)
		return string(decoded), err
	}
	query := fmt.Sprintf("SELECT %s FROM (FROM read_parquet(%s, hive_partitioning = false) LIMIT 1)", field.expression, duck.Text(path))
	var text string
	err := w.session.Row(ctx, query, &text)
	return text, err
}
