package lake

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	iceio "github.com/apache/iceberg-go/io"
)

// IsLocal reports whether an Iceberg location is on this machine's disk.
func IsLocal(location string) bool {
	return strings.HasPrefix(location, "file:") || !strings.Contains(location, "://")
}

// LocalPath turns an Iceberg location into a file name. Java and PyIceberg mean locations
// literally, %3A and all, while iceberg-go escapes those that it makes up.
func LocalPath(location string) string {
	path := filepath.FromSlash(strings.TrimPrefix(strings.TrimPrefix(location, "file:"), "//"))
	if !strings.Contains(path, "%") {
		return path
	}
	unescaped, err := url.PathUnescape(path)
	if _, missing := os.Stat(filepath.Dir(path)); err != nil || missing == nil {
		return path
	}
	return unescaped
}

// localFS reads locations as other engines write them, and makes metadata durable before the
// catalog points to it.
type localFS struct{ iceio.LocalFS }

func (l localFS) Open(name string) (iceio.File, error) { return l.LocalFS.Open(LocalPath(name)) }
func (l localFS) ReadFile(name string) ([]byte, error) { return l.LocalFS.ReadFile(LocalPath(name)) }
func (l localFS) Remove(name string) error             { return l.LocalFS.Remove(LocalPath(name)) }

func (localFS) Create(name string) (iceio.FileWriter, error) {
	path := LocalPath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return syncedFile{file}, nil
}

func (l localFS) WriteFile(name string, content []byte) error {
	file, err := l.Create(name)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

type syncedFile struct{ *os.File }

func (f syncedFile) Close() error { return errors.Join(f.Sync(), f.File.Close()) }
