package iceberg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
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
	staging      *scratch.Dir
}

func newWriter(ctx context.Context, session *duck.Session, l layout) (*writer, error) {
	partitioners, err := partitionersOf(ctx, session, l)
	return &writer{session: session, layout: l, partitioners: partitioners}, err
}

// The columns that group rows into files have names that no table will have.
var sliceKey = "slice_" + strings.ToLower(rand.Text()[:8])

func partitionKey(i int) string { return fmt.Sprint(sliceKey, "_", i) }

// write stores the rows of a query that has the table's columns. No file mixes partitions, or
// values of the expression sliceIndex.
func (w *writer) write(ctx context.Context, query, sliceIndex string) ([]newFile, error) {
	keys, names := []string{sliceIndex + " AS " + sliceKey}, []string{sliceKey}
	for i, p := range w.partitioners {
		keys, names = append(keys, p.expression+" AS "+partitionKey(i)), append(names, partitionKey(i))
	}
	// The query stays on the statement's first line, so that errors keep their line numbers.
	statement := fmt.Sprintf("WITH lakefill_written AS (COPY (SELECT *, %s FROM (%s)) TO %s "+
		"(FORMAT parquet, COMPRESSION zstd, FIELD_IDS %s, PARTITION_BY (%s), FILE_SIZE_BYTES %d, RETURN_STATS)) "+
		"SELECT filename, partition_keys FROM lakefill_written",
		strings.Join(keys, ", "), query, duck.Text(filepath.Join(w.staging.Path, rand.Text())),
		columns.FieldIDs(w.layout.schema), strings.Join(names, ", "), table.WriteTargetFileSizeBytesDefault)

	var files []newFile
	var path string
	var group duckdb.OrderedMap
	err := w.session.Rows(ctx, statement, []any{&path, &group}, func() error {
		written, err := w.register(path, &group)
		files = append(files, written)
		return err
	})
	return files, err
}

func (w *writer) register(path string, group *duckdb.OrderedMap) (newFile, error) {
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
	footer, size, err := syncAndReadFooter(path)
	if err != nil {
		return newFile{}, err
	}
	data, err := table.DataFileFromMetadata(table.DataFileArgs{
		Schema: w.layout.schema, Spec: w.layout.spec, Properties: w.metricsFor(footer), PartitionValues: values,
		Format: ice.ParquetFile, Content: ice.EntryContentData, Metadata: footer, FileSize: size,
		FilePath: w.newPath(),
	})
	return newFile{DataFile: data, slice: slice, staged: path}, err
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

// metricsFor drops the bounds of a column if some row group has values but no bounds, as DuckDB
// writes one that holds NaN. iceberg-go would bound the file by the other groups, and readers
// would then skip it wrongly.
func (w *writer) metricsFor(footer *metadata.FileMetaData) ice.Properties {
	properties := ice.Properties{}
	maps.Copy(properties, w.layout.properties)
	for g := range footer.NumRowGroups() {
		group := footer.RowGroup(g)
		for c := range group.NumColumns() {
			chunk, err := group.ColumnChunk(c)
			if err != nil {
				continue // DataFileFromMetadata reports it
			}
			if stats, _ := chunk.Statistics(); stats != nil && !stats.HasMinMax() && stats.NullCount() < chunk.NumValues() {
				name, _ := w.layout.schema.FindColumnName(int(footer.Schema.Column(c).SchemaNode().FieldID()))
				properties[table.MetricsModeColumnConfPrefix+"."+name] = "counts"
			}
		}
	}
	return properties
}
