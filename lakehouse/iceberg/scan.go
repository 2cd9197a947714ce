package iceberg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

func (d *driver) tableFinder(session *duck.Session) duck.TableFinder {
	return func(ctx context.Context, name []string) (*duck.Scan, error) {
		tbl, err := d.catalog.Load(ctx, name)
		if tbl == nil {
			return nil, err
		}
		files, err := planFiles(ctx, tbl, ice.AlwaysTrue{})
		if err != nil {
			return nil, err
		}
		scan, err := scanOf(ctx, session, tbl, files)
		if err != nil {
			return nil, err
		}
		for _, task := range files {
			scan.Bytes += task.Length
		}
		if version := versionOf(tbl); version != engine.NoRows {
			scan.Pinned = fmt.Sprintf("%s at snapshot %s", nameOf(tbl), version)
		}
		return scan, nil
	}
}

// planFiles lists the data files that may match a filter, each whole and with its deletes.
func planFiles(ctx context.Context, tbl *table.Table, filter ice.BooleanExpression, options ...table.ScanOption) ([]table.FileScanTask, error) {
	tasks, err := tbl.Scan(append(options, table.WithRowFilter(filter))...).PlanFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the files of %s: %w", nameOf(tbl), err)
	}
	tasks = slices.DeleteFunc(tasks, func(task table.FileScanTask) bool { return task.Start > 0 })
	for i := range tasks {
		tasks[i].Length, tasks[i].Residual = tasks[i].File.FileSizeBytes(), nil
	}
	return tasks, nil
}

func nameOf(tbl *table.Table) string { return strings.Join(tbl.Identifier(), ".") }

func deletesOf(task table.FileScanTask) []ice.DataFile {
	return slices.Concat(task.DeleteFiles, task.EqualityDeleteFiles, task.DeletionVectorFiles)
}

// scanOf gives a query for the live rows of some of a table's files, in the table's present schema.
func scanOf(ctx context.Context, session *duck.Session, tbl *table.Table, files []table.FileScanTask) (*duck.Scan, error) {
	shape, err := shapeOf(nameOf(tbl), tbl.Schema())
	if err != nil {
		return nil, err
	}
	var paths []string
	if len(files) == 0 || readableByName(tbl, files) {
		for _, task := range files {
			paths = append(paths, duck.Text(lake.LocalPath(task.File.FilePath())))
		}
	} else {
		path := session.TempFile(".parquet")
		if err := copyRows(ctx, tbl, files, path); err != nil {
			return nil, fmt.Errorf("reading %s: %w", nameOf(tbl), err)
		}
		paths = []string{duck.Text(path)}
	}
	return shape.scan(paths), nil
}

// shape reads Parquet files as a schema's columns.
type shape struct{ casts, empty string }

func shapeOf(tableName string, schema *ice.Schema) (shape, error) {
	var nulls, casts []string
	for _, field := range schema.Fields() {
		sqlType, err := columns.SQLType(field.Type)
		if err != nil {
			return shape{}, &duck.Error{Message: fmt.Sprintf("%s, column %s: %v", tableName, field.Name, err), Remedy: "Read this table through Spark."}
		}
		name := duck.Name(field.Name)
		nulls = append(nulls, fmt.Sprintf("CAST(NULL AS %s) AS %s", sqlType, name))
		casts = append(casts, fmt.Sprintf("CAST(%s AS %s) AS %s", name, sqlType, name))
	}
	return shape{strings.Join(casts, ", "), "SELECT " + strings.Join(nulls, ", ") + " WHERE false"}, nil
}

// scan takes quoted paths. The empty branch supplies optional columns that a writer left out of every file.
func (s shape) scan(paths []string) *duck.Scan {
	if len(paths) == 0 {
		return &duck.Scan{SQL: s.empty}
	}
	list := "[" + strings.Join(paths, ", ") + "]"
	return &duck.Scan{Files: list, SQL: fmt.Sprintf(
		"SELECT %s FROM (%s UNION ALL BY NAME FROM read_parquet(%s, union_by_name = true, hive_partitioning = false))", s.casts, s.empty, list)}
}

// Java and PyIceberg escape any other column name inside a Parquet file.
var plainColumnName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// readableByName reports whether DuckDB, which knows neither field ids nor deletes, would read these files right.
func readableByName(tbl *table.Table, files []table.FileScanTask) bool {
	if len(tbl.Metadata().Schemas()) > 1 || tbl.NameMapping() != nil || !hasPlainNames(tbl.Schema().Fields()) {
		return false
	}
	return !slices.ContainsFunc(files, func(task table.FileScanTask) bool {
		return len(deletesOf(task)) > 0 || task.File.FileFormat() != ice.ParquetFile || !lake.IsLocal(task.File.FilePath())
	})
}

func hasPlainNames(fields []ice.NestedField) bool {
	return !slices.ContainsFunc(fields, func(field ice.NestedField) bool {
		nested, isNested := field.Type.(ice.NestedType)
		return !plainColumnName.MatchString(field.Name) || isNested && !hasPlainNames(nested.Fields())
	})
}

// copyRows streams the rows through iceberg-go's reader into one plain Parquet file.
func copyRows(ctx context.Context, tbl *table.Table, files []table.FileScanTask, path string) error {
	schema, batches, err := tbl.Scan().ReadTasks(ctx, files)
	if err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithMaxRowGroupLength(128<<10))
	writer, err := pqarrow.NewFileWriter(schema, file, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return errors.Join(err, file.Close())
	}
	for batch, err := range batches {
		if err == nil {
			err = writer.WriteBuffered(batch)
			batch.Release()
		}
		if err != nil {
			return errors.Join(err, writer.Close())
		}
	}
	return writer.Close()
}
