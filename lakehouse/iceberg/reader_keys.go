package iceberg

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/snapshot"
)

// Keys takes a file's key from the manifests. It reads only the files that hold several keys, or deleted rows.
func (r *reader) Keys(ctx context.Context) (string, error) {
	tasks, err := r.allFiles(ctx)
	if err != nil {
		return "", err
	}
	knownKeys := map[string]bool{}
	var toRead []snapshot.Task
	for _, task := range tasks {
		if key, isKnown := r.onlyKeyOf(task); isKnown {
			knownKeys[key] = true
		} else {
			toRead = append(toRead, task)
		}
	}
	query, err := r.keysIn(ctx, toRead)
	if err != nil {
		return "", err
	}
	if len(knownKeys) > 0 {
		query += " UNION ALL VALUES " + strings.Join(slices.Sorted(maps.Keys(knownKeys)), ", ")
	}
	return "(" + query + ")", nil
}

// allFiles lists the files of the whole table, as it was opened, but for those that hold nothing of the scope.
func (r *reader) allFiles(ctx context.Context) ([]snapshot.Task, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	listed, err := r.locator.List(ctx, r.planned, r.planned.CurrentSnapshot())
	if err != nil {
		return nil, err
	}
	return listed.Plan(ctx, r.table.layout.Schema, r.table.slicer.ScopeFilter())
}

// onlyKeyOf gives the key that all of a file's rows have, as a row of VALUES, if its metadata tells.
func (r *reader) onlyKeyOf(task snapshot.Task) (row string, isKnown bool) {
	mayHaveNoRows := len(task.Deletes) > 0 || task.File.Count() == 0
	if mayHaveNoRows {
		return "", false
	}
	values, isKnown := r.table.slicer.OnlyKeyOf(task.Entry)
	for i, value := range values {
		values[i] = duck.Text(value)
	}
	return "(" + strings.Join(values, ", ") + ")", isKnown
}

// keysIn gives a query for the keys, as text, that these files hold.
func (r *reader) keysIn(ctx context.Context, tasks []snapshot.Task) (string, error) {
	t := r.table
	rows := t.noRows
	if len(tasks) > 0 {
		scan, err := snapshot.Scan(ctx, t.session, r.planned, t.layout.Schema, tasks)
		if err != nil {
			return "", err
		}
		rows = scan.SQL
	}
	var texts []string
	for _, field := range t.slicer.KeyFields {
		texts = append(texts, fmt.Sprintf("CAST(%[1]s AS VARCHAR) AS %[1]s", duck.Name(field.Name)))
	}
	return fmt.Sprintf("SELECT DISTINCT %s FROM (%s)", strings.Join(texts, ", "), rows), nil
}
