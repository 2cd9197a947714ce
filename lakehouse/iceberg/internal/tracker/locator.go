package tracker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Counts are numbers of live rows by the index of their slice, Outside among them.
type Counts map[int]int64

// File is a data file that holds rows of the range.
type File struct {
	Task snapshot.Task
	ID   string // differs if the file's deletes do
	Rows Counts
}

// Files lists a snapshot's files by the index of each slice that they hold rows of.
type Files map[int][]*File

// RowsOf counts one slice's rows.
func (f Files) RowsOf(index int) int64 {
	var rows int64
	for _, file := range f[index] {
		rows += file.Rows[index]
	}
	return rows
}

// Mark gives a text that is equal for the same files of a slice, with the same deletes.
func (f Files) Mark(index int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", sortedIDs(f[index])))
	return fmt.Sprintf("%x", sum[:8])
}

// HasFileAt reports whether one of the files has this location.
func HasFileAt(files []*File, location string) bool {
	return slices.ContainsFunc(files, func(file *File) bool { return file.Task.File.FilePath() == location })
}

// TasksOf gives what a scan of these files needs.
func TasksOf(files []*File) []snapshot.Task {
	tasks := make([]snapshot.Task, len(files))
	for i, file := range files {
		tasks[i] = file.Task
	}
	return tasks
}

// Locator finds each slice's files in any snapshot. It remembers what it has read, and is not for concurrent use.
type Locator struct {
	session *duck.Session
	slicer  *Slicer

	lastListed *snapshot.Snapshot
	counted    map[string]Counts // by a file's ID; files never change, so each is read once
}

// Copy gives a locator that knows as much, for another goroutine.
func (l *Locator) Copy() *Locator {
	copied := *l
	copied.counted = maps.Clone(l.counted)
	return &copied
}

// List opens a snapshot, and reads only the manifests that the last one did not have.
func (l *Locator) List(ctx context.Context, tbl *table.Table, at *table.Snapshot) (*snapshot.Snapshot, error) {
	listed, err := snapshot.Open(ctx, tbl, at, l.lastListed)
	if err != nil {
		return nil, err
	}
	l.lastListed = listed
	return listed, nil
}

// Locate lists each slice's files in a snapshot.
func (l *Locator) Locate(ctx context.Context, tbl *table.Table, at *table.Snapshot) (Files, error) {
	listed, err := l.List(ctx, tbl, at)
	if err != nil {
		return nil, err
	}
	tasks, err := listed.Plan(ctx, l.slicer.schema, l.slicer.Filter())
	if err != nil {
		return nil, err
	}
	files := Files{}
	for _, task := range tasks {
		if l.slicer.reachOf(task.Entry) == whollyOutside {
			continue
		}
		rows, err := l.count(ctx, tbl, task)
		if err != nil {
			return nil, err
		}
		file := &File{Task: task, ID: task.ID(), Rows: rows}
		for index := range rows {
			files[index] = append(files[index], file)
		}
	}
	return files, nil
}

// countAll adds up the live rows of some files.
func (l *Locator) countAll(ctx context.Context, tbl *table.Table, tasks []snapshot.Task) (Counts, error) {
	total := Counts{}
	for _, task := range tasks {
		rows, err := l.count(ctx, tbl, task)
		if err != nil {
			return nil, err
		}
		for index, count := range rows {
			total[index] += count
		}
	}
	return total, nil
}

// count gives a file's live rows. It reads the file only if its metadata cannot tell.
func (l *Locator) count(ctx context.Context, tbl *table.Table, task snapshot.Task) (Counts, error) {
	within := l.slicer.reachOf(task.Entry)
	if within.isWhole && len(task.Deletes) == 0 {
		return Counts{within.first: task.File.Count()}, nil
	}
	if rows, isKnown := l.counted[task.ID()]; isKnown {
		return rows, nil
	}
	rows, err := l.countByReading(ctx, tbl, task, within)
	if err != nil {
		return nil, err
	}
	l.counted[task.ID()] = rows
	return rows, nil
}

func (l *Locator) countByReading(ctx context.Context, tbl *table.Table, task snapshot.Task, within reach) (Counts, error) {
	ctx, end := duck.Scope(ctx)
	defer end()
	scan, err := snapshot.Scan(ctx, l.session, tbl, l.slicer.schema, []snapshot.Task{task})
	if err != nil {
		return nil, err
	}
	rows := Counts{}
	if within.isWhole {
		rows[within.first] = 0 // the file is that slice's even if all of its rows are deleted
	}
	indexSQL := fmt.Sprintf("CAST(%d AS INTEGER)", Outside)
	if within != whollyOutside {
		indexSQL = l.slicer.IndexSQL(within.first, within.last)
	}
	query := fmt.Sprintf("SELECT %s, count(*) FROM (%s) GROUP BY 1", indexSQL, scan.SQL)
	var index int
	var count int64
	err = l.session.Rows(ctx, query, []any{&index, &count}, func() error {
		rows[index] = count
		return nil
	})
	if err != nil {
		// The cause is not wrapped, or it would be taken for a fault of the job's query.
		return nil, fmt.Errorf("reading %s: %s", task.File.FilePath(), err.Error())
	}
	return rows, nil
}

// rowsDiffer compares a slice's rows in two snapshots' files.
// Old files that have been cleaned up prove nothing, and count as a difference.
func (l *Locator) rowsDiffer(ctx context.Context, tbl *table.Table, old, present Files, index int) bool {
	if slices.Equal(sortedIDs(old[index]), sortedIDs(present[index])) {
		return false
	}
	before, err := l.checksum(ctx, tbl, old[index], index)
	if err != nil {
		return true
	}
	after, err := l.checksum(ctx, tbl, present[index], index)
	return err != nil || before != after
}

func sortedIDs(files []*File) []string {
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.ID
	}
	slices.Sort(ids)
	return ids
}

// checksum gives the number of a slice's rows in these files, and the sum of their hashes.
func (l *Locator) checksum(ctx context.Context, tbl *table.Table, files []*File, index int) (string, error) {
	const countAndSum = "concat(count(*), ' ', sum(md5_number_lower(CAST(lakefill_row AS VARCHAR))))"
	const ofNoRows = "0 "
	if len(files) == 0 {
		return ofNoRows, nil
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	scan, err := snapshot.Scan(ctx, l.session, tbl, l.slicer.schema, TasksOf(files))
	if err != nil {
		return "", err
	}
	isInSlice := l.slicer.Key.Predicate(token.DuckDB, l.slicer.Slices[index])
	query := fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_row WHERE %s", countAndSum, scan.SQL, isInSlice)
	var sum string
	err = l.session.Row(ctx, query, &sum)
	return sum, err
}
