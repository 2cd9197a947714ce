package publisher

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
)

// rewriteNeighbours saves the rows of other slices, and those outside the scope, from the files that a commit removes.
// It gives each slice of the run its own files, so that no row is rewritten twice, and files of one day do not merge.
func (p *Publisher) rewriteNeighbours(ctx context.Context, tbl *table.Table, change swap) ([]datafile.File, error) {
	shared, rowsToKeep := change.sharedFiles()
	if len(shared) == 0 {
		return nil, nil
	}
	schema := p.Layout.Schema
	if history.HasRowLineage(tbl) { // these rows only move, so they keep their identity
		schema = ice.SchemaWithRowLineage(schema)
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	scan, err := snapshot.Scan(ctx, p.Session, tbl, schema, tracker.TasksOf(shared))
	if err != nil {
		return nil, err
	}
	var replaced []string
	for _, index := range change.slices {
		replaced = append(replaced, strconv.Itoa(index))
	}
	first, last := change.slicesTouched()
	sliceIndex := p.Slicer.IndexSQL(first, last)
	otherRows := fmt.Sprintf("FROM (%s) WHERE %s NOT IN (%s)", scan.SQL, sliceIndex, strings.Join(replaced, ", "))
	kept, err := p.Writer.Write(ctx, schema, otherRows, p.Slicer.GroupSQL(first, last))
	if err != nil {
		return nil, fmt.Errorf("rewriting files that also hold other slices: %w", err)
	}
	if written := datafile.RowsIn(kept); written != rowsToKeep {
		return nil, fmt.Errorf("rewriting files that also hold other slices kept %d rows of %d, so nothing was committed",
			written, rowsToKeep)
	}
	return kept, nil
}

// sharedFiles lists the removed files that also hold rows which are not replaced, and counts those rows.
func (s swap) sharedFiles() (shared []*tracker.File, otherRows int64) {
	isReplaced := map[int]bool{}
	for _, index := range s.slices {
		isReplaced[index] = true
	}
	for _, file := range s.removed {
		var inFile int64
		for index, rows := range file.Rows {
			if !isReplaced[index] {
				inFile += rows
			}
		}
		if inFile > 0 {
			shared = append(shared, file)
			otherRows += inFile
		}
	}
	return shared, otherRows
}

// slicesTouched gives the first and the last slice that the removed files hold rows of.
func (s swap) slicesTouched() (first, last int) {
	first, last = s.slices[0], s.slices[0]
	for _, file := range s.removed {
		for index := range file.Rows {
			if index != tracker.Outside {
				first = min(first, index)
				last = max(last, index)
			}
		}
	}
	return first, last
}
