package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
)

// newFile is a data file that no snapshot refers to yet.
type newFile struct {
	ice.DataFile        // with the path that it will have in the table
	slice        int    // its index, or outside
	staged       string // where it is until then
}

func rowsIn(files []newFile) (rows int64) {
	for _, file := range files {
		rows += file.Count()
	}
	return rows
}

// writer has DuckDB write rows as the table's data files. They start in a folder beside the
// table's data, so publishing is a rename, and what a killed run leaves is easy to tell and remove.
type writer struct {
	session      *duck.Session
	layout       layout
	partitioners []partitioner
	options      string // of a COPY, from the table's properties and sort order
	metrics      ice.Properties
	staging      *scratch.Dir
}

func newWriter(ctx context.Context, session *duck.Session, l layout, memoryLimit int64) (*writer, error) {
	partitioners, errPartitions := partitionersOf(ctx, session, l)
	options, errOptions := fileOptions(l.properties, memoryLimit)
	order, errOrder := orderOption(ctx, session, l)
	w := &writer{session: session, layout: l, partitioners: partitioners, options: options + order, metrics: metricsModes(l)}
	return w, cmp.Or(errPartitions, errOptions, errOrder, session.PaceWrites(ctx, order != "", memoryLimit))
}

// The columns that group rows into files have names that no table will have.
var sliceKey = "slice_" + randomName()[:8]

func partitionKey(i int) string { return fmt.Sprint(sliceKey, "_", i) }

// write stores the rows of a query that has the table's columns. No file mixes partitions, or
// values of the expression sliceIndex.
func (w *writer) write(ctx context.Context, query, sliceIndex string) ([]newFile, error) {
	return w.writeAs(ctx, w.layout.schema, query, sliceIndex)
}

// writeAs takes a schema with more columns than the table's.
func (w *writer) writeAs(ctx context.Context, schema *ice.Schema, query, sliceIndex string) ([]newFile, error) {
	keys, names := []string{sliceIndex + " AS " + sliceKey}, []string{sliceKey}
	for i, p := range w.partitioners {
		keys, names = append(keys, p.expression+" AS "+partitionKey(i)), append(names, partitionKey(i))
	}
	// The query stays on the statement's first line, so that errors keep their line numbers.
	before := fmt.Sprintf("WITH lakefill_written AS (COPY (SELECT *, %s FROM (%s)) TO ", strings.Join(keys, ", "), query)
	after := fmt.Sprintf(" (FORMAT parquet, FIELD_IDS %s, PARTITION_BY (%s), %s, RETURN_STATS)) SELECT filename, partition_keys FROM lakefill_written",
		columns.FieldIDs(schema), strings.Join(names, ", "), w.options)

	var files []newFile
	var path string
	var group duckdb.OrderedMap
	err := w.session.Write(ctx, before, w.newFolder(), after, []any{&path, &group}, func() error {
		written, err := w.register(schema, path, &group)
		files = append(files, written)
		return err
	})
	return files, err
}

func (w *writer) register(schema *ice.Schema, path string, group *duckdb.OrderedMap) (newFile, error) {
	text := func(key string) (string, bool) {
		value, _ := group.Get(key)
		text, notNull := value.(string)
		return text, notNull
	}
	values := map[int]any{}
	for i, p := range w.partitioners {
		if text, notNull := text(partitionKey(i)); notNull {
			literal, err := p.value(text)
			if err != nil {
				return newFile{}, err
			}
			values[p.fieldID] = literal.Any()
		}
	}
	index, _ := text(sliceKey)
	slice, err := strconv.Atoi(index)
	if err != nil {
		return newFile{}, err
	}
	written, err := w.describe(schema, path, values)
	written.slice = slice
	return written, err
}

// describe makes a written file durable, and gives its entry for a manifest.
func (w *writer) describe(schema *ice.Schema, path string, values map[int]any) (newFile, error) {
	footer, size, err := syncAndReadFooter(path)
	if err != nil {
		return newFile{}, err
	}
	data, err := table.DataFileFromMetadata(table.DataFileArgs{
		Schema: schema, Spec: w.layout.spec, SortOrderID: w.layout.order.OrderID(), Properties: w.metricsFor(footer), PartitionValues: values,
		Format: ice.ParquetFile, Content: ice.EntryContentData, Metadata: footer, FileSize: size,
		FilePath: w.newPath(),
	})
	return newFile{DataFile: data, staged: path}, err
}

func syncAndReadFooter(path string) (*metadata.FileMetaData, int64, error) {
	handle, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, 0, err
	}
	defer handle.Close()
	info, err := handle.Stat()
	if err = errors.Join(err, handle.Sync()); err != nil {
		return nil, 0, err
	}
	reader, err := file.NewParquetReader(handle)
	if err != nil {
		return nil, 0, err
	}
	return reader.MetaData(), info.Size(), nil
}
