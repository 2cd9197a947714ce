package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// placedFile is a data file that holds rows of the range.
type placedFile struct {
	task table.FileScanTask
	id   string        // differs if the file's deletes do
	rows map[int]int64 // live rows by slice, and outside
}

// tracker knows which files hold each slice, and notices when another writer changes one.
type tracker struct {
	session *duck.Session
	slicer  *slicer

	table     *table.Table // the state that files describes; nil before the table exists
	files     map[int][]*placedFile
	placed    map[string]*placedFile // files never change, so each is examined once
	published map[int]bool
	changed   map[int]bool // by another writer
}

func newTracker(ctx context.Context, session *duck.Session, slicer *slicer, tbl *table.Table) (*tracker, error) {
	t := &tracker{session: session, slicer: slicer, placed: map[string]*placedFile{}, published: map[int]bool{}, changed: map[int]bool{}}
	if tbl == nil {
		return t, nil
	}
	return t, t.moveTo(ctx, tbl)
}

func (t *tracker) rowsBySlice() []int64 {
	rows := make([]int64, len(t.slicer.slices))
	for index := range rows {
		for _, file := range t.files[index] {
			rows[index] += file.rows[index]
		}
	}
	return rows
}

func (t *tracker) moveTo(ctx context.Context, tbl *table.Table) error {
	files, err := t.locate(ctx, tbl)
	if err == nil {
		t.table, t.files = tbl, files
	}
	return err
}

// locate lists each slice's files, in the current snapshot unless the options name another.
func (t *tracker) locate(ctx context.Context, tbl *table.Table, options ...table.ScanOption) (map[int][]*placedFile, error) {
	tasks, err := planFiles(ctx, tbl, t.slicer.filter(), options...)
	if err != nil {
		return nil, err
	}
	files := map[int][]*placedFile{}
	for _, task := range tasks {
		file, err := t.place(ctx, tbl, task)
		if err != nil {
			return nil, err
		}
		for index := range file.rows {
			files[index] = append(files[index], file)
		}
	}
	return files, nil
}

func (t *tracker) place(ctx context.Context, tbl *table.Table, task table.FileScanTask) (*placedFile, error) {
	var deletes []string
	for _, file := range deletesOf(task) {
		deletes = append(deletes, file.FilePath())
	}
	slices.Sort(deletes)
	id := task.File.FilePath() + "\n" + strings.Join(deletes, "\n")
	if file := t.placed[id]; file != nil {
		return file, nil
	}

	file := &placedFile{task: task, id: id, rows: map[int]int64{}}
	first, last, whole := t.slicer.place(tbl, task.File)
	if whole && first == outside {
		return file, nil
	}
	if whole {
		file.rows[first] = task.File.Count()
	}
	if !whole || len(deletes) > 0 {
		scan, err := scanOf(ctx, t.session, tbl, []table.FileScanTask{task})
		if err != nil {
			return nil, err
		}
		if whole {
			file.rows[first] = 0 // all of them may be deleted
		}
		var index int
		var rows int64
		query := fmt.Sprintf("SELECT %s, count(*) FROM (%s) GROUP BY 1", t.slicer.indexSQL(first, last), scan.SQL)
		err = t.session.Rows(ctx, query, []any{&index, &rows}, func() error {
			file.rows[index] = rows
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("reading %s: %s", task.File.FilePath(), err.Error())
		}
	}
	t.placed[id] = file
	return file, nil
}

// catchUp moves to the table's present state. A slice counts as changed only if its rows differ, so
// a compaction, or a rewrite of a file that it shares with other slices, is no conflict.
func (t *tracker) catchUp(ctx context.Context, tbl *table.Table) error {
	if t.table != nil && versionOf(t.table) == versionOf(tbl) {
		t.table = tbl
		return nil
	}
	oldTable, oldFiles := t.table, t.files
	if err := t.moveTo(ctx, tbl); err != nil {
		return err
	}
	for index := range t.slicer.slices {
		if t.published[index] || t.changed[index] || slices.Equal(idsOf(oldFiles[index]), idsOf(t.files[index])) {
			continue
		}
		before, errBefore := t.checksum(ctx, oldTable, oldFiles[index], index)
		after, errAfter := t.checksum(ctx, tbl, t.files[index], index)
		// Old files that have been cleaned up prove nothing either way.
		t.changed[index] = errBefore != nil || errAfter != nil || before != after
	}
	return ctx.Err()
}

// committed moves past a commit of this run. If that rewrote no file, the other slices are where they were.
func (t *tracker) committed(ctx context.Context, tbl *table.Table, replaced map[int]bool, rewrote bool) {
	for index := range replaced {
		t.published[index] = true
	}
	if !rewrote {
		t.table = tbl
		return
	}
	_ = t.moveTo(ctx, tbl) // if this fails, the next catchUp does the same by comparing rows
}

func (t *tracker) checksum(ctx context.Context, tbl *table.Table, files []*placedFile, index int) (string, error) {
	const noRows = "0 "
	if len(files) == 0 {
		return noRows, nil
	}
	scan, err := scanOf(ctx, t.session, tbl, tasksOf(files))
	if err != nil {
		return "", err
	}
	var sum string
	err = t.session.Row(ctx, fmt.Sprintf("SELECT concat(count(*), ' ', sum(md5_number_lower(CAST(lakefill_row AS VARCHAR)))) FROM (%s) AS lakefill_row WHERE %s",
		scan.SQL, t.slicer.key.Predicate(token.DuckDB, t.slicer.slices[index])), &sum)
	return sum, err
}

func idsOf(files []*placedFile) []string {
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = file.id
	}
	slices.Sort(ids)
	return ids
}

func tasksOf(files []*placedFile) []table.FileScanTask {
	tasks := make([]table.FileScanTask, len(files))
	for i, file := range files {
		tasks[i] = file.task
	}
	return tasks
}
