package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// placedFile is a data file that holds rows of the range.
type placedFile struct {
	task snapshot.Task
	id   string        // differs if the file's deletes do
	rows map[int]int64 // live rows by slice, and outside
}

// tracker knows which files hold each slice, and notices when another writer changes one.
type tracker struct {
	session *duck.Session
	slicer  *slicer

	table     *table.Table       // the state that files describes; nil before the table exists
	listed    *snapshot.Snapshot // the last that was looked at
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
	files, err := t.locate(ctx, tbl, tbl.CurrentSnapshot())
	if err == nil {
		t.table, t.files = tbl, files
	}
	return err
}

// locate lists each slice's files in a snapshot.
func (t *tracker) locate(ctx context.Context, tbl *table.Table, at *table.Snapshot) (map[int][]*placedFile, error) {
	listed, err := snapshot.Open(ctx, tbl, at, t.listed)
	if err != nil {
		return nil, err
	}
	t.listed = listed
	tasks, err := listed.Plan(ctx, t.slicer.schema, t.slicer.filter())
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

// idleManifests lists those of the table's current snapshot that hold nothing of the range.
func (t *tracker) idleManifests(ctx context.Context, tbl *table.Table) ([]ice.ManifestFile, error) {
	listed, err := snapshot.Open(ctx, tbl, tbl.CurrentSnapshot(), t.listed)
	if err != nil {
		return nil, err
	}
	return listed.Idle(t.slicer.schema, t.slicer.filter()), nil
}

func (t *tracker) place(ctx context.Context, tbl *table.Table, task snapshot.Task) (*placedFile, error) {
	var deletes []string
	for _, e := range task.Deletes {
		deletes = append(deletes, e.File.FilePath())
	}
	slices.Sort(deletes)
	id := task.File.FilePath() + "\n" + strings.Join(deletes, "\n")
	if file := t.placed[id]; file != nil {
		return &placedFile{task: task, id: id, rows: file.rows}, nil // the same file may have got its row ids since
	}

	file := &placedFile{task: task, id: id, rows: map[int]int64{}}
	first, last, whole := t.slicer.place(task.Entry)
	if whole && first == outside {
		return file, nil
	}
	if whole {
		file.rows[first] = task.File.Count()
	}
	if !whole || len(deletes) > 0 {
		ctx, end := duck.Scope(ctx)
		defer end()
		scan, err := snapshot.Scan(ctx, t.session, tbl, t.slicer.schema, []snapshot.Task{task})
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
	oldFiles := t.files
	if err := t.moveTo(ctx, tbl); err != nil {
		return err
	}
	for index := range t.slicer.slices {
		if t.published[index] || t.changed[index] || slices.Equal(idsOf(oldFiles[index]), idsOf(t.files[index])) {
			continue
		}
		before, errBefore := t.checksum(ctx, tbl, oldFiles[index], index)
		after, errAfter := t.checksum(ctx, tbl, t.files[index], index)
		// Old files that have been cleaned up prove nothing either way.
		t.changed[index] = errBefore != nil || errAfter != nil || before != after
	}
	return ctx.Err()
}

// committed moves past a commit of this run. If that rewrote no file, the other slices are where they were.
// In version 3 it may have given their files row ids.
func (t *tracker) committed(ctx context.Context, tbl *table.Table, replaced map[int]bool, rewrote bool) {
	for index := range replaced {
		t.published[index] = true
	}
	if !rewrote && tbl.Metadata().Version() < 3 {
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
	ctx, end := duck.Scope(ctx)
	defer end()
	scan, err := snapshot.Scan(ctx, t.session, tbl, t.slicer.schema, tasksOf(files))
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

func tasksOf(files []*placedFile) []snapshot.Task {
	tasks := make([]snapshot.Task, len(files))
	for i, file := range files {
		tasks[i] = file.task
	}
	return tasks
}
