package sqlengine

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// Reader reads an open table, and the rows that its producer would put there.
type Reader struct {
	session  Session
	format   ReadableFormat
	producer Producer
}

var _ engine.Reader = (*Reader)(nil)

// OpenToRead fits a request to its table, and describes that. It is for an engine that does its own writing.
func OpenToRead(ctx context.Context, request engine.Request, session Session, format ReadableFormat) (*Reader, engine.Description, error) {
	producer := engine.Produce[Producer](request.Producer, producers{job: request.Job, format: format, session: session})
	if err := producer.Fit(ctx); err != nil {
		return nil, engine.Description{}, err
	}
	description, err := format.Describe(ctx)
	if err != nil {
		return nil, engine.Description{}, err
	}
	if err := producer.Assess(ctx, &description); err != nil {
		return nil, engine.Description{}, err
	}
	return &Reader{session: session, format: format, producer: producer}, description, nil
}

// Dialect is the table's.
func (r *Reader) Dialect() rowcheck.Dialect { return r.format.Dialect() }

// Rows runs a query.
func (r *Reader) Rows(ctx context.Context, query string) ([]rowcheck.Row, error) {
	rows, err := r.session.Rows(ctx, query)
	return rows, r.producer.Explain(err)
}

// Key is the table's.
func (r *Reader) Key() *sqlgen.Key { return r.format.Slicer().Key }

// Keys gives the table itself, whose partitions an engine prunes by any condition on their values.
func (r *Reader) Keys(context.Context) (string, error) { return r.format.Name(), nil }

// Stored gives a query for the rows that these neighbouring slices had at a version.
func (r *Reader) Stored(ctx context.Context, version engine.Version, batch []sqlgen.Slice) (string, error) {
	rows, err := r.format.Stored(ctx, version, batch)
	return rows.Query, r.producer.Explain(err)
}

// ColumnsGainedSince names the present columns that a version did not have.
func (r *Reader) ColumnsGainedSince(ctx context.Context, version engine.Version) ([]string, error) {
	return r.format.ColumnsGainedSince(ctx, version)
}

// Computed gives a query for one slice's new rows.
func (r *Reader) Computed(ctx context.Context, slice sqlgen.Slice) (string, error) {
	rows, err := r.producer.Rows(ctx, []engine.Task{{Slice: slice}})
	return rows.Query, r.producer.Explain(err)
}

// Sizes measures these slices without computing any.
func (r *Reader) Sizes(ctx context.Context, some []sqlgen.Slice) engine.Sizes {
	sizes := engine.Sizes{Stored: r.format.StoredBytes(ctx, some)}
	sizes.Read, sizes.Basis = r.producer.BytesRead(ctx, some)
	return sizes
}
