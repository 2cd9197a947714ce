package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// secondSliceReader counts its queries, and answers each with rows in the second slice alone.
type secondSliceReader struct {
	engine.Reader
	key     *sqlgen.Key
	queries int
}

func (r *secondSliceReader) Key() *sqlgen.Key { return r.key }

func (*secondSliceReader) Dialect() rowcheck.Dialect {
	hash := func(columns []string) string { return "hash(" + strings.Join(columns, ", ") + ")" }
	return rowcheck.Dialect{Dialect: token.Spark, Text: "STRING", RowHash: hash}
}

func (*secondSliceReader) Stored(context.Context, engine.Version, []sqlgen.Slice) (string, error) {
	return "SELECT * FROM orders", nil
}

func (r *secondSliceReader) Rows(context.Context, string) ([]rowcheck.Row, error) {
	r.queries++
	position, count, checksum := "1", "4", "255"
	return []rowcheck.Row{{&position, &count, &checksum, &count, nil}}, nil
}

func TestScatteredSlicesAreChecksummedByOneQuery(t *testing.T) {
	daily, err := sqlgen.ParseJob("job.sql", []byte("SELECT :day AS day"), sqlgen.JobOptions{Table: "orders", Partition: "day"})
	require.NoError(t, err)
	days, err := daily.Slices("2025-03-01", "2025-03-05")
	require.NoError(t, err)
	key, err := daily.Key()
	require.NoError(t, err)
	reader := &secondSliceReader{key: key}

	checksums, err := engine.Checksums(t.Context(), reader, []rowcheck.Column{{Name: "day"}}, []sqlgen.Slice{days[0], days[2], days[4]})

	require.NoError(t, err)
	require.Equal(t, []string{"0000000000000000", "00000000000000ff", "0000000000000000"}, checksums)
	require.Equal(t, 1, reader.queries)
}
