package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// regionFiles is how a region's old version differs from the present one.
type regionFiles struct {
	engine.Region
	gone, come []snapshot.Task
}

// Restore touches only the files that differ between a region's version and the present one: any other holds the same rows in both.
func (l timeline) Restore(ctx context.Context, work engine.Work, present engine.Version, regions []engine.Region) error {
	ctx, end := duck.Scope(ctx)
	defer end()
	if err := l.table.writer.Begin(); err != nil {
		return fmt.Errorf("making a staging folder: %w", err)
	}
	tbl, err := l.load(ctx)
	if err != nil {
		return err
	}
	differences := make([]regionFiles, len(regions))
	for i, region := range regions {
		differences[i].Region = region
		differences[i].gone, differences[i].come, err = filesBetween(ctx, tbl, region.Version, present)
		if err != nil {
			return err
		}
	}

	removed, err := l.filesToRemove(ctx, tbl, differences)
	if err != nil {
		return err
	}
	added, err := l.copyRows(ctx, tbl, removed, "NOT coalesce("+anyOf(regions)+", false)", present)
	if err != nil {
		return err
	}
	for _, region := range differences {
		// A file that another region removes may have held this one's old rows all along.
		shared := slices.DeleteFunc(slices.Clone(removed), func(file snapshot.Task) bool { return hasFile(region.come, file) })
		old, err := l.copyRows(ctx, tbl, slices.Concat(region.gone, shared), region.Condition, region.Version)
		if err != nil {
			return err
		}
		added = append(added, old...)
	}
	l.table.publisher.Work = work
	return l.table.publisher.Exchange(ctx, present, removed, added)
}

func anyOf(regions []engine.Region) string {
	var conditions []string
	for _, region := range regions {
		conditions = append(conditions, region.Condition)
	}
	return strings.Join(conditions, " OR ")
}

func hasFile(files []snapshot.Task, file snapshot.Task) bool {
	return slices.ContainsFunc(files, func(other snapshot.Task) bool { return other.File.FilePath() == file.File.FilePath() })
}

// filesToRemove lists the present files that have brought rows into a region.
func (l timeline) filesToRemove(ctx context.Context, tbl *table.Table, differences []regionFiles) ([]snapshot.Task, error) {
	var removed []snapshot.Task
	for _, region := range differences {
		for _, file := range region.come {
			rows, err := l.countIn(ctx, tbl, file, region.Condition)
			if err != nil {
				return nil, err
			}
			// One that has only lost rows since is in both lists, and must not stay beside its old self.
			isInTheWay := rows > 0 || hasFile(region.gone, file)
			if isInTheWay && !hasFile(removed, file) {
				removed = append(removed, file)
			}
		}
	}
	return removed, nil
}

func (l timeline) countIn(ctx context.Context, tbl *table.Table, file snapshot.Task, condition string) (count int64, err error) {
	rows, err := l.rowsIn(ctx, tbl, []snapshot.Task{file})
	if err != nil {
		return 0, err
	}
	err = l.table.session.Row(ctx, fmt.Sprintf("SELECT count(*) FROM (%s) WHERE %s", rows, condition), &count)
	return count, err
}

// copyRows stages the rows of a version's files that meet a condition. A file of which all do is used as it is.
func (l timeline) copyRows(ctx context.Context, tbl *table.Table, files []snapshot.Task, condition string, version engine.Version) (
	[]datafile.File, error,
) {
	t := l.table
	newlyRequired := history.RequiredSince(tbl, version)
	mayLink := len(newlyRequired) == 0 && !history.HasRowLineage(tbl)
	var linked []datafile.File
	var toRewrite []snapshot.Task
	for _, file := range files {
		rows, err := l.countIn(ctx, tbl, file, condition)
		if err != nil {
			return nil, err
		}
		if rows == 0 {
			continue
		}
		if mayLink && rows == file.File.Count() && len(file.Deletes) == 0 {
			if link, err := t.writer.Link(tbl, file.File, 0); err == nil {
				linked = append(linked, link)
				continue
			}
		}
		toRewrite = append(toRewrite, file)
	}
	if len(toRewrite) == 0 {
		return linked, nil
	}

	all, err := l.rowsIn(ctx, tbl, toRewrite)
	if err != nil {
		return nil, err
	}
	rows := fmt.Sprintf("FROM (%s) WHERE %s", all, condition)
	for _, fieldID := range newlyRequired {
		if err := (restoring{table: t}).refuseNulls(ctx, rows, fieldID); err != nil {
			return nil, err
		}
	}
	const oneGroup = "CAST(0 AS INTEGER)"
	rewritten, err := t.writer.Write(ctx, t.layout.Schema, rows, oneGroup)
	return append(linked, rewritten...), err
}
