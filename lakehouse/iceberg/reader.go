package iceberg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var duckDialect = rowcheck.Dialect{
	Dialect:    token.DuckDB,
	Text:       "VARCHAR",
	RowsAsJSON: "string_agg(CAST(to_json(lakefill_row) AS VARCHAR), chr(9))",
	QuickHash:  quickHash,
	RowHash:    rowHash,
	Touch:      func(columns []string) string { return "max(hash(" + strings.Join(columns, ", ") + "))" },
}

func rowHash(columns []string) string {
	return "md5_number_lower(CAST(row(" + strings.Join(columns, ", ") + ") AS VARCHAR))"
}

// reader reads the range at any snapshot. It has a locator of its own, so that it can work while a commit is made.
type reader struct {
	table   *openTable
	planned *table.Table // as it was opened; nil if it was missing

	mutex     sync.Mutex
	locator   *tracker.Locator
	byVersion map[engine.Version]tracker.Files
}

var _ engine.Reader = (*reader)(nil)

func newReader(t *openTable) *reader {
	byVersion := map[engine.Version]tracker.Files{engine.NoRows: nil}
	byVersion[history.Current(t.tracker.Table)] = t.tracker.Files
	return &reader{table: t, planned: t.tracker.Table, locator: t.tracker.Copy(), byVersion: byVersion}
}

func (*reader) Dialect() rowcheck.Dialect { return duckDialect }

func (r *reader) Key() *sqlgen.Key { return r.table.slicer.Key }

func (r *reader) Rows(ctx context.Context, query string) ([]rowcheck.Row, error) {
	ctx, end := duck.Scope(ctx)
	defer end()
	query, err := r.table.sources.ResolveShared(ctx, query)
	var rows []rowcheck.Row
	if err == nil {
		err = r.table.session.Texts(ctx, query, func(values []*string) { rows = append(rows, values) })
	}
	if message, isRaised := duck.Raised(err); isRaised {
		return nil, explainRaised(message, r.table.job.Grain)
	}
	return rows, err
}

// filesAt gives each slice's files at a version, and a table to read them by.
func (r *reader) filesAt(ctx context.Context, version engine.Version) (tbl *table.Table, files tracker.Files, err error) {
	tbl = r.planned
	mayBeNewer := version != engine.NoRows && history.SnapshotAt(tbl, version) == nil
	if mayBeNewer {
		tbl, err = r.table.driver.catalog.Load(ctx, r.table.job.Table)
		if err != nil {
			return nil, nil, err
		}
	}
	if version == engine.Now {
		version = history.Current(tbl)
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if files, isKnown := r.byVersion[version]; isKnown {
		return tbl, files, nil
	}
	at := history.SnapshotAt(tbl, version)
	if at == nil && !r.table.driver.catalog.ServiceOf(tbl).ShowsHistory() {
		return nil, nil, errNessieHidesHistory
	}
	if at == nil {
		return nil, nil, fmt.Errorf("the snapshot %s has been expired", version)
	}
	files, err = r.locator.Locate(ctx, tbl, at)
	if err != nil {
		return nil, nil, err
	}
	r.byVersion[version] = files
	return tbl, files, nil
}

func (r *reader) Stored(ctx context.Context, version engine.Version, batch []sqlgen.Slice) (string, error) {
	t := r.table
	tbl, files, err := r.filesAt(ctx, version)
	if err != nil {
		return "", err
	}
	var holding []*tracker.File
	for _, slice := range batch {
		holding = append(holding, files[t.slicer.IndexOf(slice)]...)
	}
	if len(holding) == 0 {
		return t.noRows, nil
	}
	// The same files must give the same text, and a file of several slices must be read once.
	slices.SortFunc(holding, func(a, b *tracker.File) int { return strings.Compare(a.ID, b.ID) })
	holding = slices.Compact(holding)
	scan, err := snapshot.Scan(ctx, t.session, tbl, t.layout.Schema, tracker.TasksOf(holding))
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("SELECT * FROM (%s) WHERE %s", scan.SQL, t.slicer.Key.Predicate(token.DuckDB, batch...)), nil
}

func (r *reader) ColumnsGainedSince(ctx context.Context, version engine.Version) ([]string, error) {
	tbl, _, err := r.filesAt(ctx, version)
	if err != nil {
		return nil, err
	}
	then := history.SchemaAt(tbl, history.SnapshotAt(tbl, version))
	if then == nil {
		return nil, fmt.Errorf("the schema of the snapshot %s is not known", version)
	}
	nameByID, err := ice.IndexNameByID(r.table.layout.Schema)
	if err != nil {
		return nil, err
	}
	var gained []string
	for _, fieldID := range slices.Sorted(maps.Keys(nameByID)) {
		if _, wasThere := then.FindFieldByID(fieldID); !wasThere {
			gained = append(gained, nameByID[fieldID])
		}
	}
	return gained, nil
}

func (r *reader) Computed(ctx context.Context, slice sqlgen.Slice) (string, error) {
	query, err := r.table.producer.query(ctx, []sqlgen.Slice{slice})
	return query, r.table.producer.explain(ctx, err)
}

func (r *reader) Sizes(ctx context.Context, some []sqlgen.Slice) engine.Sizes {
	sizes := engine.Sizes{Read: r.table.producer.bytesRead(ctx, some)}
	if sizes.Read != engine.Uncounted {
		sizes.Basis = "the size of the source files, of which Parquet may be read only in part"
	}
	_, files, _ := r.filesAt(ctx, history.Current(r.planned)) // those are known, so this cannot fail
	for _, slice := range some {
		sizes.Stored = append(sizes.Stored, bytesOf(files, r.table.slicer.IndexOf(slice)))
	}
	return sizes
}

// bytesOf adds up a slice's share of its files' sizes.
func bytesOf(files tracker.Files, index int) int64 {
	var bytes int64
	for _, file := range files[index] {
		size, allRows := float64(file.Task.File.FileSizeBytes()), float64(max(file.Task.File.Count(), 1))
		bytes += int64(size * float64(file.Rows[index]) / allRows)
	}
	return bytes
}
