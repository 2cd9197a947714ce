package publisher

import (
	"context"
	"time"

	"github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/intent"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/scratch"
)

// tidyPatience is how long a commit spends on removing its unused files. What is left then is left to clean.
const tidyPatience = time.Minute

// delivery puts the files of one commit in the table's folder, once however often that commit is tried.
type delivery struct {
	writer *datafile.Writer
	// fence is the token by which clean shuts the commit out. It is "" for a commit that ends with its process.
	fence string
	// declaresIntent is false without tags. Clean could then not shut the commit out, and so must not delete its files.
	declaresIntent bool

	store  *objects.Store           // nil until a file is placed
	intent *intent.Held             // nil until one is declared
	unused map[string]datafile.File // the files that are placed and not committed, by location
	// isInDoubt means that a try may yet land, so that only clean may delete these files.
	isInDoubt bool
}

func (p *Publisher) newDelivery(service lake.Service) *delivery {
	d := &delivery{writer: p.Writer, unused: map[string]datafile.File{}}
	endsWithProcess := p.Catalog.InProcess() && lake.IsLocal(p.Layout.DataDir)
	d.declaresIntent = endsWithProcess || service.AllowsTags()
	if !endsWithProcess && service.AllowsTags() {
		d.fence = "commit-" + scratch.RandomName()
	}
	return d
}

// place moves in those of the files that an earlier try did not, and returns all as they are in the table's folder.
func (d *delivery) place(ctx context.Context, tbl *table.Table, files []datafile.File) ([]datafile.File, error) {
	var all, toMove []datafile.File
	var names []string
	for _, staged := range files {
		if staged.IsInPlace() {
			all = append(all, staged)
			continue
		}
		file, err := staged.PlacedIn(tbl)
		if err != nil {
			return nil, err
		}
		all = append(all, file)
		if _, isThere := d.unused[file.FilePath()]; !isThere {
			toMove = append(toMove, file)
			names = append(names, staged.Name())
		}
	}
	if len(toMove) == 0 {
		return all, nil
	}
	d.store = lake.StoreOf(ctx, tbl)
	if err := d.declare(ctx, tbl, names); err != nil {
		return nil, err
	}
	moving, ctx := errgroup.WithContext(ctx)
	moving.SetLimit(objects.Transfers)
	for _, file := range toMove {
		d.unused[file.FilePath()] = file
		moving.Go(func() error { return d.writer.MoveIn(ctx, d.store, file) })
	}
	return all, moving.Wait()
}

// declare adds files to the commit's intent, before they are moved.
func (d *delivery) declare(ctx context.Context, tbl *table.Table, names []string) (err error) {
	if !d.declaresIntent {
		return nil
	}
	if d.intent == nil {
		d.intent, err = intent.Declare(tbl, d.store, d.fence)
		if err != nil {
			return err
		}
	}
	return d.intent.Add(ctx, names)
}

// markCommitted notes the files that a snapshot now refers to.
func (d *delivery) markCommitted(files []datafile.File) {
	for _, file := range files {
		delete(d.unused, file.FilePath())
		file.DropStagedCopy()
	}
}

// finish takes back the unused files. If it cannot, or may not, it leaves them to clean.
// Without an intent they are left to the table's own removal of orphan files.
func (d *delivery) finish(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyPatience)
	defer cancel()
	leavesFiles := len(d.unused) > 0
	if leavesFiles && !d.isInDoubt {
		leavesFiles = d.takeBackUnused(ctx) != nil
	}
	switch {
	case d.intent == nil:
	case leavesFiles:
		d.intent.Abandon(ctx)
	default:
		d.intent.Remove(ctx)
	}
}

func (d *delivery) takeBackUnused(ctx context.Context) error {
	var moving errgroup.Group
	moving.SetLimit(objects.Transfers)
	for _, file := range d.unused {
		moving.Go(func() error { return file.MoveOut(ctx, d.store) })
	}
	return moving.Wait()
}
