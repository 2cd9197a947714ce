package iceberg

import (
	"context"
	"errors"
	"slices"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/history"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/shelf"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/tracker"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// unshelving gets the rows from a staged run's files.
type unshelving struct {
	table *openTable
	shelf engine.Shelf

	// writtenAs holds the columns of each parcel's files, by its place. It lacks the parcels that have gone.
	writtenAs map[string]*ice.Schema
	// wasPublished holds the starts of the slices that the run has committed before.
	wasPublished map[string]bool
}

func (*unshelving) mayCreate() bool { return false }

func (u *unshelving) fit(_ context.Context, tbl *table.Table, _ []sqlgen.Slice) (layout.Layout, error) {
	u.writtenAs = map[string]*ice.Schema{}
	var newColumns []ice.NestedField
	for _, parcel := range u.shelf.Parcels {
		schema, err := shelf.SchemaAt(tbl, parcel.Place)
		if err != nil || len(parcel.Slices) == 0 { // a slice whose parcel has gone fails as it is read
			continue
		}
		u.writtenAs[parcel.Place] = schema
		newColumns = slices.DeleteFunc(schema.Fields(), func(field ice.NestedField) bool {
			_, isThere := tbl.Schema().FindFieldByName(field.Name)
			return isThere || !slices.Contains(parcel.Adds, field.Name)
		})
	}
	present, err := layout.Of(u.table.job, tbl)
	if err != nil {
		return present, err
	}
	return present.WithFields(newColumns, tbl)
}

func (u *unshelving) begin(context.Context, engine.Work) error {
	stamps, err := history.StampsOfRun(u.table.reader.planned, u.shelf.ID)
	u.wasPublished = map[string]bool{}
	for _, stamp := range stamps {
		for _, slice := range stamp.Slices {
			u.wasPublished[slice.Start] = true
		}
	}
	return err
}

// versionOf names the snapshot of a slice's parcel.
func (u *unshelving) versionOf(slice sqlgen.Slice) (engine.Version, error) {
	place := u.shelf.Of(slice).Parcel.Place
	parcel, err := shelf.SnapshotAt(u.table.reader.planned, place)
	if err != nil {
		return "", err
	}
	if !hasSameFields(u.writtenAs[place], u.table.layout.Schema) {
		return "", errors.New("a column of the table has since been made required, or dropped and added again")
	}
	return history.VersionOf(parcel), nil
}

// hasSameFields reports whether files that were written with one schema are complete under the other.
// Files know a column by its id, so that names and types are the same is not enough.
func hasSameFields(then, now *ice.Schema) bool {
	return then != nil && slices.EqualFunc(then.Fields(), now.Fields(), func(a, b ice.NestedField) bool {
		return a.ID == b.ID && a.Required == b.Required && a.Type.Equals(b.Type)
	})
}

// filesOf lists a slice's files at a version.
func (u *unshelving) filesOf(ctx context.Context, slice sqlgen.Slice, version engine.Version) ([]*tracker.File, error) {
	_, files, err := u.table.reader.filesAt(ctx, version)
	return files[u.table.slicer.IndexOf(slice)], err
}

func (u *unshelving) shelvedFiles(ctx context.Context, slice sqlgen.Slice) ([]*tracker.File, error) {
	version, err := u.versionOf(slice)
	if err != nil {
		return nil, err
	}
	return u.filesOf(ctx, slice, version)
}

func (u *unshelving) seal(ctx context.Context, slice sqlgen.Slice) (string, error) {
	files, err := u.shelvedFiles(ctx, slice)
	if err != nil {
		return "", err
	}
	var locations []string
	for _, file := range files {
		locations = append(locations, file.Task.File.FilePath())
	}
	return shelf.Seal(ctx, u.table.reader.planned, locations)
}

func (u *unshelving) stage(ctx context.Context, batch []engine.Task) ([]datafile.File, error) {
	var staged []datafile.File
	for position, task := range batch {
		files, err := u.stageSlice(ctx, task, position)
		if err != nil {
			return nil, err
		}
		staged = append(staged, files...)
	}
	return staged, nil
}

// stageSlice takes the files where they are, unless the main branch may have had them. See [datafile.Writer.Link] for why.
func (u *unshelving) stageSlice(ctx context.Context, task engine.Task, position int) ([]datafile.File, error) {
	t := u.table
	shelved, err := u.shelvedFiles(ctx, task.Slice)
	if err != nil {
		return nil, err
	}
	present, err := u.filesOf(ctx, task.Slice, t.description.Version)
	if err != nil {
		return nil, err
	}
	take := datafile.InPlace
	if task.ChangedSince || u.wasPublished[task.Shelved.Start] || shareAFile(shelved, present) {
		take = t.writer.Link
	}
	var files []datafile.File
	for _, file := range shelved {
		taken, err := take(t.reader.planned, file.Task.File, position)
		if err != nil {
			return nil, err
		}
		files = append(files, taken)
	}
	return files, nil
}

func shareAFile(some, others []*tracker.File) bool {
	return slices.ContainsFunc(some, func(file *tracker.File) bool { return tracker.HasFileAt(others, file.Task.File.FilePath()) })
}

func (u *unshelving) query(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	version, err := u.versionOf(batch[0])
	if err != nil {
		return "", err
	}
	return u.table.reader.Stored(ctx, version, batch)
}

func (*unshelving) bytesRead(context.Context, []sqlgen.Slice) int64 { return engine.Uncounted }

func (*unshelving) explain(_ context.Context, err error) error { return err }
