package lake

import (
	"bytes"
	"context"
	"io"
	"net/url"
	"sync"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

// files is iceberg-go's way to any location. A table's data need not be where its metadata is.
type files struct {
	ctx        context.Context // its interface takes none
	store      *objects.Store
	properties objects.Properties
}

// keepFiles in a context makes deleting do nothing.
type keepFiles struct{}

var registerFiles = sync.OnceFunc(func() {
	for _, scheme := range append(objects.Schemes(), "file", "") {
		iceio.Unregister(scheme)
		iceio.Register(scheme, func(ctx context.Context, _ *url.URL, properties map[string]string) (iceio.IO, error) {
			return files{ctx, objects.New(properties, nil), properties}, nil
		})
	}
})

// filesOf renews a table's credentials by loading it again. Every catalog that vends them does so then,
// while iceberg-go renews only some kinds, and never in the midst of a scan.
func (c *Catalog) filesOf(ctx context.Context, loaded *table.Table) (table.FSysF, error) {
	properties, err := storageProperties(ctx, loaded)
	id := loaded.Identifier()
	store := objects.New(properties, func(ctx context.Context) (objects.Properties, error) {
		again, err := c.load(ctx, id)
		if again == nil {
			return nil, err
		}
		return storageProperties(ctx, again)
	})
	return func(ctx context.Context) (iceio.IO, error) { return files{ctx: ctx, store: store}, nil }, err
}

// storageProperties are the catalog's, with what it has vended for the table.
func storageProperties(ctx context.Context, loaded *table.Table) (objects.Properties, error) {
	opened, err := loaded.FS(ctx)
	own, _ := opened.(files)
	return own.properties, err
}

// FilesOf reads and deletes at any location, with the credentials of a table that [Catalog.Load] gave.
func FilesOf(ctx context.Context, tbl *table.Table) iceio.ReadFileIO {
	opened, _ := tbl.FS(ctx) // that of filesOf cannot fail
	return opened.(files)
}

// StoreOf reaches object stores with those credentials.
func StoreOf(ctx context.Context, tbl *table.Table) *objects.Store {
	return FilesOf(ctx, tbl).(files).store
}

func (f files) Open(name string) (iceio.File, error) {
	if IsLocal(name) {
		return localFS{}.Open(name)
	}
	file, err := f.store.Open(f.ctx, name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f files) ReadFile(name string) ([]byte, error) {
	if IsLocal(name) {
		return localFS{}.ReadFile(name)
	}
	return f.store.ReadAll(f.ctx, name)
}

func (f files) Remove(name string) error {
	if f.ctx.Value(keepFiles{}) != nil {
		return nil
	} else if IsLocal(name) {
		return localFS{}.Remove(name)
	}
	return f.store.Remove(f.ctx, name)
}

func (f files) WriteFile(name string, content []byte) error {
	if IsLocal(name) {
		return localFS{}.WriteFile(name, content)
	}
	return f.store.Write(f.ctx, name, content)
}

func (f files) Create(name string) (iceio.FileWriter, error) {
	if IsLocal(name) {
		return localFS{}.Create(name)
	}
	content := new(bytes.Buffer)
	return bufferedFile{content, content, sync.OnceValue(func() error { return f.WriteFile(name, content.Bytes()) })}, nil
}

// bufferedFile is stored whole when it is closed, so the request can be repeated. Only metadata is written this way.
type bufferedFile struct {
	io.Writer
	io.ReaderFrom
	store func() error
}

func (f bufferedFile) Close() error { return f.store() }
