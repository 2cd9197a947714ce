package duck

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

const (
	parquetMark = "PAR1"
	// A Parquet file ends with its footer's length, and the mark.
	trailerBytes = 4 + len(parquetMark)
	// Most footers are shorter than this, and so take one request.
	usualFooterBytes = 32 << 10
)

// footerOf gives the end of a file from its footer on, and notes the ranges there.
func (d *dataset) footerOf(ctx context.Context, object objects.Object) (footer []byte, err error) {
	for wanted := int64(usualFooterBytes); ; {
		length := min(wanted, object.Size)
		if footer, _, err = d.sources.remote.store.Read(ctx, object.Location, object.Size-length, length); err != nil {
			return nil, err
		}
		if len(footer) >= trailerBytes && string(footer[len(footer)-len(parquetMark):]) == parquetMark {
			wanted = int64(binary.LittleEndian.Uint32(footer[len(footer)-trailerBytes:])) + int64(trailerBytes)
			if wanted <= int64(len(footer)) {
				footer = footer[int64(len(footer))-wanted:]
				d.footers.Store(object.Location, rangesIn(footer[:len(footer)-trailerBytes]))
				return footer, nil
			} else if wanted > length && wanted <= object.Size {
				continue
			}
		}
		return nil, &Error{Message: fmt.Sprintf("the source file %s is not Parquet, or is cut short", object.Location), Remedy: "Export it again, or leave it out of the pattern."}
	}
}

// writeHollow makes a sparse file that has only the footer, which is enough for DuckDB to tell its columns.
func writeHollow(path string, footer []byte, size int64) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, headErr := file.WriteString(parquetMark)
	_, err = file.WriteAt(footer, size-int64(len(footer)))
	return errors.Join(headErr, err, file.Close())
}

// rangesIn gives what is known of each row group, by the columns' lower-case names.
func rangesIn(footer []byte) (groups []map[string]valueRange) {
	parsed, err := metadata.NewFileMetaData(footer, nil)
	if err != nil {
		return []map[string]valueRange{nil} // DuckDB will read it, or say why not
	}
	for g := range parsed.NumRowGroups() {
		group, ranges := parsed.RowGroup(g), map[string]valueRange{}
		for c := range group.NumColumns() {
			column := parsed.Schema.Column(c)
			chunk, err := group.ColumnChunk(c)
			if err != nil || len(column.ColumnPath()) > 1 || column.MaxRepetitionLevel() > 0 {
				continue
			}
			if stats, _ := chunk.Statistics(); stats != nil && stats.HasMinMax() {
				ranges[strings.ToLower(column.Name())] = rangeOf(column.LogicalType(), stats)
			}
		}
		groups = append(groups, ranges)
	}
	return groups
}

func rangeOf(logical schema.LogicalType, stats metadata.TypedStatistics) (r valueRange) {
	var low, high int64
	switch stats := stats.(type) {
	case *metadata.Int32Statistics:
		low, high = int64(stats.Min()), int64(stats.Max())
	case *metadata.Int64Statistics:
		low, high = stats.Min(), stats.Max()
	case *metadata.ByteArrayStatistics:
		if _, isText := logical.(schema.StringLogicalType); isText {
			return valueRange{string(stats.Min()), string(stats.Max()), "VARCHAR"}
		}
		return r
	default:
		return r
	}
	scaled := func(scale int64, typeName string) valueRange {
		if low < -1<<62/scale || high > 1<<62/scale { // such as infinity
			return r
		}
		return valueRange{low * scale, high * scale, typeName}
	}
	switch logical := logical.(type) {
	case schema.NoLogicalType:
		return valueRange{low, high, "BIGINT"}
	case schema.IntLogicalType:
		if logical.IsSigned() {
			return valueRange{low, high, "BIGINT"}
		}
	case schema.DateLogicalType:
		return scaled(MicrosPerDay, "DATE")
	case schema.TimestampLogicalType:
		typeName := "TIMESTAMP"
		if logical.IsAdjustedToUTC() {
			typeName += " WITH TIME ZONE"
		}
		switch logical.TimeUnit() {
		case schema.TimeUnitMillis:
			return scaled(1000, typeName)
		case schema.TimeUnitMicros:
			return scaled(1, typeName)
		case schema.TimeUnitNanos:
			return valueRange{low/1000 - 1, high/1000 + 1, typeName}
		}
	}
	return r
}
