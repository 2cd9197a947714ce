package state

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"
)

// Folder is a Store on this machine's disk.
type Folder string

// Path gives a key's file name.
func (f Folder) Path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Read uses the content as its own revision.
func (f Folder) Read(_ context.Context, key string) ([]byte, string, error) {
	content, err := robustio.ReadFile(f.Path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return content, revisionOf(content), err
}

// revisionOf is never "", which stands for a file that does not exist.
func revisionOf(content []byte) string { return "=" + string(content) }

// Swap replaces the file by a rename, so that readers need no lock.
// On Windows a rename and a read fail while the other is under way, so both are tried again.
func (f Folder) Swap(ctx context.Context, key, revision string, content []byte) (string, error) {
	path := f.Path(key)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return "", fmt.Errorf("creating the state folder: %w", err)
	}
	lock := flock.New(path+".lock", flock.SetPermissions(0o666))
	patience, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 5*time.Millisecond); err != nil {
		return "", fmt.Errorf("locking %s: %w", path, err)
	}
	defer lock.Close()
	_, present, err := f.Read(ctx, key)
	if err != nil {
		return "", err
	}
	if present != revision {
		return "", ErrChanged
	}
	if err := writeDurably(path+".new", content); err != nil {
		return "", err
	}
	return revisionOf(content), robustio.Rename(path+".new", path)
}

func writeDurably(path string, content []byte) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// List gives none for a folder that does not exist.
func (f Folder) List(_ context.Context, folder string) (names []string, err error) {
	files, err := os.ReadDir(f.Path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("reading the state folder: %w", err)
	}
	for _, file := range files {
		names = append(names, file.Name())
	}
	return names, nil
}
