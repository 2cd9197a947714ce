package iceberg

import (
	"context"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

// What tidying cannot do in this time is left to clean.
const tidyPatience = time.Minute

// delivery puts the files of one commit in the table's folder, once however often that commit is tried.
type delivery struct {
	writer *writer
	fence  string // what clean uses to shut the commit out, unless that ends with its process

	store   *objects.Store
	intent  *declaration
	placed  map[string]newFile // by location
	doubted bool               // a try got no reply, so only clean may delete these files
}

func (t *target) newDelivery() *delivery {
	d := &delivery{writer: t.writer, placed: map[string]newFile{}}
	if !t.driver.catalog.InProcess() || !lake.IsLocal(t.layout.dataDir) {
		d.fence = "commit-" + randomName()
	}
	return d
}

// place returns the files as they are in the table's folder.
func (d *delivery) place(ctx context.Context, tbl *table.Table, files []newFile) (placed []newFile, err error) {
	var fresh []newFile
	var names []string
	for _, file := range files {
		if file, err = inDataDir(tbl, file); err != nil {
			return nil, err
		}
		if _, isThere := d.placed[file.FilePath()]; !isThere {
			fresh, names = append(fresh, file), append(names, path.Base(file.FilePath()))
		}
		placed = append(placed, file)
	}
	if len(fresh) == 0 {
		return placed, nil
	}
	if d.store = lake.StoreOf(ctx, tbl); d.intent == nil {
		if d.intent, err = declare(tbl, d.store, d.fence); err != nil {
			return nil, err
		}
	}
	if err := d.intent.add(ctx, names); err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(objects.Transfers)
	for _, file := range fresh {
		d.placed[file.FilePath()] = file
		group.Go(func() error { return d.writer.moveIn(ctx, d.store, file) })
	}
	return placed, group.Wait()
}

// finish takes back each file but those that were committed, if that is certain.
func (d *delivery) finish(ctx context.Context, committed []newFile) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	for _, file := range committed {
		if delete(d.placed, file.FilePath()); lake.IsLocal(file.staged) {
			_ = os.Remove(file.staged) // or it goes with the staging folder
		}
	}
	if d.intent == nil {
		return
	}
	var group errgroup.Group
	group.SetLimit(objects.Transfers)
	unused := slices.Collect(maps.Values(d.placed))
	for i := 0; i < len(unused) && !d.doubted; i++ {
		group.Go(func() error { return moveOut(ctx, d.store, unused[i]) })
	}
	d.intent.release(ctx, group.Wait() == nil && (!d.doubted || len(unused) == 0))
}
