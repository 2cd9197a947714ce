package objects

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	// Transfers is how many files are best moved at once.
	Transfers = 8

	chunkBytes   = 8 << 20
	chunksAtOnce = 4
)

// Read gives up to length bytes of an object, and its description.
func (s *Store) Read(ctx context.Context, location string, offset, length int64) (data []byte, object Object, err error) {
	err = s.with(ctx, "reading", location, func(b bucket, key string) (err error) {
		data, object, err = b.read(ctx, key, offset, length)
		if failed, ok := errors.AsType[*failure](err); ok && failed.status == http.StatusRequestedRangeNotSatisfiable && offset == 0 {
			return nil // it is empty
		}
		return err
	})
	object.Location = location
	return data, object, err
}

// received reads the reply to a request for a range.
func received(body io.Reader, contentRange, version string) ([]byte, Object, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, Object{}, &failure{text: Cause(err).Error(), passing: true}
	}
	object := Object{Size: int64(len(data)), Version: strings.Trim(version, `"`)}
	if _, total, isPart := strings.Cut(contentRange, "/"); isPart {
		object.Size, err = strconv.ParseInt(total, 10, 64)
	}
	return data, object, err
}

func byteRange(offset, length int64) string {
	return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
}

// Fetch copies the bytes of an object from an offset up to end, to the same places in another file.
func (s *Store) Fetch(ctx context.Context, object Object, offset, end int64, into io.WriterAt) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	for at := offset; at < end; at += chunkBytes {
		group.Go(func() error {
			length := min(chunkBytes, end-at)
			data, now, err := s.Read(ctx, object.Location, at, length)
			if err != nil {
				return err
			}
			if now.Size != object.Size || int64(len(data)) != length || now.Version != object.Version && now.Version != "" && object.Version != "" {
				return fmt.Errorf("%s changed while it was being read\n  Run again once it is complete", object.Location)
			}
			_, err = into.WriteAt(data, at)
			return err
		})
	}
	return group.Wait()
}

// Stream writes out a whole object, of which it fetches several ranges at once.
func (s *Store) Stream(ctx context.Context, object Object, into io.Writer) error {
	buffer := make([]byte, min(object.Size, chunkBytes*chunksAtOnce))
	for offset := int64(0); offset < object.Size; offset += int64(len(buffer)) {
		part := buffer[:min(int64(len(buffer)), object.Size-offset)]
		if err := s.Fetch(ctx, object, offset, offset+int64(len(part)), placed{offset, part}); err != nil {
			return err
		}
		if _, err := into.Write(part); err != nil {
			return err
		}
	}
	return nil
}

// Write stores a small object.
func (s *Store) Write(ctx context.Context, location string, content []byte) error {
	return s.write(ctx, location, bytes.NewReader(content), int64(len(content)))
}

func (s *Store) write(ctx context.Context, location string, content io.ReaderAt, size int64) error {
	return s.with(ctx, "writing", location, func(b bucket, key string) error { return b.write(ctx, key, io.NewSectionReader(content, 0, size)) })
}

// Upload stores a local file.
func (s *Store) Upload(ctx context.Context, path, location string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return s.write(ctx, location, file, info.Size())
}

// Copy has the server copy an object. Between buckets, or if the server will not, the data passes through a local folder.
func (s *Store) Copy(ctx context.Context, from Object, to, folder string) error {
	fromRoot, fromKey := Split(from.Location)
	if toRoot, _ := Split(to); toRoot == fromRoot {
		err := s.with(ctx, "copying to", to, func(b bucket, key string) error { return b.copy(ctx, fromKey, key, from.Size) })
		if err == nil || ctx.Err() != nil {
			return err
		}
	}
	file, err := os.CreateTemp(folder, "copy")
	if err != nil {
		return err
	}
	if err = s.Fetch(ctx, from, 0, from.Size, file); err == nil {
		err = s.write(ctx, to, file, from.Size)
	}
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}

// Remove deletes an object, if it is there.
func (s *Store) Remove(ctx context.Context, location string) error {
	err := s.with(ctx, "deleting", location, func(b bucket, key string) error { return b.remove(ctx, key) })
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// List gives the objects whose locations start with a prefix. If shallow, a folder stands for all in it, and ends in a slash.
func (s *Store) List(ctx context.Context, prefix string, shallow bool) (objects []Object, err error) {
	err = s.with(ctx, "listing", prefix, func(b bucket, key string) (err error) {
		objects, err = b.list(ctx, key, shallow)
		return err
	})
	root, _ := Split(prefix)
	for i, object := range objects {
		objects[i].Location, objects[i].Version = root+object.Location, strings.Trim(object.Version, `"`)
	}
	return objects, err
}
