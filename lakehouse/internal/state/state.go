// Package state is where journals and leases are kept: a folder, or a bucket that machines share.
package state

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lakefill/lakefill/sqlgen"
)

// Store holds small files by keys such as runs/ID.jsonl.
type Store interface {
	// Read gives a file and its revision, or "" for the revision of one that does not exist.
	Read(ctx context.Context, key string) (content []byte, revision string, err error)
	// Swap writes a file only if it is still at this revision, and otherwise fails with ErrChanged.
	Swap(ctx context.Context, key, revision string, content []byte) (newRevision string, err error)
	// List gives the names in a folder.
	List(ctx context.Context, folder string) ([]string, error)
	// Path names a file in messages.
	Path(key string) string
}

// ErrChanged means that another writer came first.
var ErrChanged = errors.New("another process changed it first")

// Open takes a folder or an s3:// URL.
func Open(ctx context.Context, location string) (Store, error) {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch {
	case !isURL:
		return Folder(location), nil
	case strings.EqualFold(scheme, "s3"):
		return openBucket(ctx, rest)
	}
	return nil, &sqlgen.InputError{Cause: fmt.Sprintf("--state: %s:// is not supported", scheme), Remedy: "Pass a folder, or s3://BUCKET/PREFIX."}
}

// Folder is a Store on this machine's disk.
type Folder string

// Path gives a key's file name.
func (f Folder) Path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Read uses the content as its own revision.
func (f Folder) Read(_ context.Context, key string) ([]byte, string, error) {
	content, err := os.ReadFile(f.Path(key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", nil
	}
	return content, revisionOf(content), err
}

func revisionOf(content []byte) string { return "=" + string(content) }

// Swap replaces the file by a rename, so that readers need no lock.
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
	if _, now, err := f.Read(ctx, key); err != nil {
		return "", err
	} else if now != revision {
		return "", ErrChanged
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return "", err
	}
	return revisionOf(content), os.Rename(file.Name(), path)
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

var oddInKey = regexp.MustCompile(`[^a-z0-9_.]+`)

// NameOf gives a file name that stands for a table, in any letter case.
func NameOf(table []string) string {
	name := strings.ToLower(strings.Join(table, "."))
	hash := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.100s-%x", oddInKey.ReplaceAllString(name, "_"), hash[:4])
}
