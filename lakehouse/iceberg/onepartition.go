package iceberg

import (
	"context"
	"fmt"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/sqlgen"
)

// partitionOf gives the partition that holds every row of a slice, if its bounds show that there is just one.
func (s *slicer) partitionOf(slice sqlgen.Slice, spec ice.PartitionSpec) (values map[int]any, isOne bool) {
	if s.byValue != nil {
		return nil, false
	}
	start, end := s.micros(s.indexOf(slice))
	var first, last ice.Literal
	switch s.fields[0].Type.(type) {
	case ice.DateType:
		first, last = ice.DateLiteral(start/duck.MicrosPerDay), ice.DateLiteral(end/duck.MicrosPerDay-1)
	case ice.TimestampType, ice.TimestampTzType:
		first, last = ice.TimestampLiteral(start), ice.TimestampLiteral(end-1)
	default:
		return nil, false
	}
	values = map[int]any{}
	for _, field := range spec.Fields() {
		switch field.Transform.(type) {
		case ice.VoidTransform:
			continue
		case ice.IdentityTransform, ice.TimeTransform: // these keep the order, so equal ends mean equal rows between
		default:
			return nil, false
		}
		if field.SourceID() != s.fields[0].ID {
			return nil, false
		}
		low := field.Transform.Apply(ice.Optional[ice.Literal]{Valid: true, Val: first})
		high := field.Transform.Apply(ice.Optional[ice.Literal]{Valid: true, Val: last})
		if !low.Valid || !high.Valid || !low.Val.Equals(high.Val) {
			return nil, false
		}
		values[field.FieldID] = low.Val.Any()
	}
	return values, true
}

// writeOne stores rows that are all of one slice and one partition, which spares DuckDB the grouping.
// It takes no sort order, which DuckDB cannot combine with WRITE_EMPTY_FILE.
func (w *writer) writeOne(ctx context.Context, query string, partition map[int]any) (files []newFile, err error) {
	options := fmt.Sprintf(" (FORMAT parquet, FIELD_IDS %s, %s, WRITE_EMPTY_FILE false, RETURN_FILES)", columns.FieldIDs(w.layout.schema), w.options)
	var rows int64
	var paths []any
	// The query stays on the statement's first line, so that errors keep their line numbers.
	if err := w.session.Write(ctx, "COPY ("+query+") TO ", w.newFolder(), options, []any{&rows, &paths}, func() error { return nil }); err != nil {
		return nil, err
	}
	for _, path := range paths {
		file, err := w.describe(w.layout.schema, path.(string), partition)
		if err != nil {
			return nil, err
		} else if file.Count() > 0 {
			files = append(files, file)
		}
	}
	return files, nil
}
