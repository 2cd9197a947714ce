package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

const (
	mostInferredKey     = "write.metadata.metrics.max-inferred-column-defaults"
	mostInferredDefault = 100
	// Each thread holds a few row groups outside of what DuckDB can spill.
	rowGroupsInMemory = 32
)

// codecs are DuckDB's names for Iceberg's.
var codecs = map[string]string{
	"zstd": "zstd", "snappy": "snappy", "gzip": "gzip", "brotli": "brotli", "lz4": "lz4_raw", "lz4_raw": "lz4_raw", "uncompressed": "uncompressed", "none": "uncompressed",
}

// fileOptions spells a table's write properties as options of a COPY.
func fileOptions(properties ice.Properties, memoryLimit int64) (_ string, err error) {
	number := func(key string, otherwise int64) int64 {
		text, isSet := properties[key]
		if !isSet {
			return otherwise
		}
		n, invalid := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		if invalid != nil || n <= 0 && key != table.ParquetCompressionLevelKey {
			err = fmt.Errorf("the table's %s is %q, which is no positive number", key, text)
		}
		return n
	}
	named := cmp.Or(properties[table.ParquetCompressionKey], "zstd")
	codec := codecs[strings.ToLower(named)]
	if codec == "" {
		return "", fmt.Errorf("the table's %s is %s, which the native engine cannot write", table.ParquetCompressionKey, named)
	}
	fileBytes := number(table.WriteTargetFileSizeBytesKey, table.WriteTargetFileSizeBytesDefault)
	// A file ends only where a row group does.
	groupBytes := min(number(table.ParquetRowGroupSizeBytesKey, table.ParquetRowGroupSizeBytesDefault), max(fileBytes/2, 1))
	if memoryLimit > 0 {
		groupBytes = min(groupBytes, max(memoryLimit/rowGroupsInMemory, 1))
	}
	options := fmt.Sprintf("COMPRESSION %s, FILE_SIZE_BYTES %d, ROW_GROUP_SIZE_BYTES %d", codec, fileBytes, groupBytes)
	if properties[table.ParquetRowGroupLimitKey]+properties[table.ParquetRowGroupSizeBytesKey] != "" {
		options += fmt.Sprint(", ROW_GROUP_SIZE ", number(table.ParquetRowGroupLimitKey, table.ParquetRowGroupLimitDefault))
	}
	if codec == "zstd" && properties[table.ParquetCompressionLevelKey] != "" { // DuckDB has levels for no other
		options += fmt.Sprint(", COMPRESSION_LEVEL ", number(table.ParquetCompressionLevelKey, 0))
	}
	return options, err
}

// orderOption spells the table's sort order as an option of a COPY, or gives "" if it has none.
func orderOption(ctx context.Context, session *duck.Session, l layout) (string, error) {
	var keys []string
	for _, field := range l.order.Fields() {
		if _, isVoid := field.Transform.(ice.VoidTransform); isVoid {
			continue
		}
		key, err := sortKey(ctx, session, l.schema, field)
		if err != nil {
			return "", fmt.Errorf("the table's sort order: %w", err)
		}
		keys = append(keys, fmt.Sprint(key, " ", field.Direction, " ", strings.ReplaceAll(string(field.NullOrder), "-", " ")))
	}
	if len(keys) == 0 {
		return "", nil
	}
	return ", ORDER_BY (" + strings.Join(keys, ", ") + ")", nil
}

// metricsModes adds what Iceberg's Java writers do and iceberg-go does not: sorted columns have bounds, and
// in a wide table only the first columns have statistics.
func metricsModes(l layout) ice.Properties {
	modes := ice.Properties{}
	set := func(id int, mode string) {
		name, _ := l.schema.FindColumnName(id)
		modes[table.MetricsModeColumnConfPrefix+"."+name] = mode
	}
	usual := strings.ToLower(l.properties[table.DefaultWriteMetricsModeKey])
	if fields := l.schema.Fields(); usual == "" {
		for _, field := range fields[min(max(l.properties.GetInt(mostInferredKey, mostInferredDefault), 0), len(fields)):] {
			set(field.ID, "none")
		}
	}
	for _, field := range l.order.Fields() {
		if field.Transform.PreservesOrder() && slices.Contains([]string{"", "none", "counts"}, usual) {
			set(field.SourceID(), table.DefaultWriteMetricsModeDefault)
		}
	}
	maps.Copy(modes, l.properties)
	return modes
}

// metricsFor drops the bounds of a column if some row group has values but no bounds, as DuckDB
// writes one that holds NaN. iceberg-go would bound the file by the other groups, and readers
// would then skip it wrongly.
func (w *writer) metricsFor(footer *metadata.FileMetaData) ice.Properties {
	modes := maps.Clone(w.metrics)
	for g := range footer.NumRowGroups() {
		group := footer.RowGroup(g)
		for c := range group.NumColumns() {
			chunk, err := group.ColumnChunk(c)
			if err != nil {
				continue // DataFileFromMetadata reports it
			}
			if stats, _ := chunk.Statistics(); stats != nil && !stats.HasMinMax() && stats.NullCount() < chunk.NumValues() {
				name, _ := w.layout.schema.FindColumnName(int(footer.Schema.Column(c).SchemaNode().FieldID()))
				if key := table.MetricsModeColumnConfPrefix + "." + name; !strings.EqualFold(cmp.Or(modes[key], modes[table.DefaultWriteMetricsModeKey]), "none") {
					modes[key] = "counts"
				}
			}
		}
	}
	return modes
}
