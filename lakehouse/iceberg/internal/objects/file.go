package objects

import (
	"context"
	"io"
	"io/fs"
	"path"
	"sync"
	"time"
)

// Most metadata files are smaller than this, and so take one request.
const firstBytes = 256 << 10

// File reads an object by ranges.
type File struct {
	*io.SectionReader
	object Object
}

// Open reads the object's start.
func (s *Store) Open(ctx context.Context, location string) (*File, error) {
	data, object, err := s.Read(ctx, location, 0, firstBytes)
	if err != nil {
		return nil, err
	}
	return &File{io.NewSectionReader(&window{ctx: ctx, store: s, object: object, data: data}, 0, object.Size), object}, nil
}

// ReadAll gives a whole object.
func (s *Store) ReadAll(ctx context.Context, location string) ([]byte, error) {
	data, object, err := s.Read(ctx, location, 0, chunkBytes)
	if err != nil || int64(len(data)) >= object.Size {
		return data, err
	}
	whole := make([]byte, object.Size)
	return whole, s.Fetch(ctx, object, int64(copy(whole, data)), object.Size, placed{0, whole})
}

// Close has nothing to release.
func (*File) Close() error { return nil }

// Stat describes the object.
func (f *File) Stat() (fs.FileInfo, error) { return fileInfo{f.object}, nil }

type fileInfo struct{ object Object }

func (i fileInfo) Name() string     { return path.Base(i.object.Location) }
func (i fileInfo) Size() int64      { return i.object.Size }
func (fileInfo) Mode() fs.FileMode  { return 0o444 }
func (fileInfo) ModTime() time.Time { return time.Time{} }
func (fileInfo) IsDir() bool        { return false }
func (fileInfo) Sys() any           { return nil }

// window keeps the last small range that was read, with what follows it, since Avro is read a few bytes at a time.
type window struct {
	ctx    context.Context // io.ReaderAt takes none
	store  *Store
	object Object

	mutex sync.Mutex
	start int64
	data  []byte
}

// ReadAt is asked only for bytes that are there.
func (w *window) ReadAt(into []byte, offset int64) (n int, err error) {
	end := offset + int64(len(into))
	w.mutex.Lock()
	start, data := w.start, w.data
	w.mutex.Unlock()
	switch {
	case offset >= start && end <= start+int64(len(data)):
	case len(into) >= firstBytes:
		if err := w.store.Fetch(w.ctx, w.object, offset, end, placed{offset, into}); err != nil {
			return 0, err
		}
		return len(into), nil
	default:
		start, data = offset, make([]byte, min(4*firstBytes, w.object.Size-offset))
		if err := w.store.Fetch(w.ctx, w.object, start, start+int64(len(data)), placed{start, data}); err != nil {
			return 0, err
		}
		w.mutex.Lock()
		w.start, w.data = start, data
		w.mutex.Unlock()
	}
	return copy(into, data[offset-start:]), nil
}

// placed is the part of a file that begins at start.
type placed struct {
	start int64
	data  []byte
}

func (p placed) WriteAt(data []byte, offset int64) (int, error) {
	return copy(p.data[offset-p.start:], data), nil
}
