// Package store is lakefill's state folder in a Databricks workspace. Each table has a numbered series of attempts,
// and each attempt up to three files, none of which changes once it is written:
//
//	tables/TABLE/000007.json           the attempt, which is also the lease on its range
//	tables/TABLE/000007.started.json   the remote run that it became
//	tables/TABLE/000007.ended.json     how it ended, which ends the lease
//	more-tables/TABLE/001/001007.json  the same from the thousandth attempt on
//	days/20250301/RUN.json             points to the run's latest attempt
//	statements/HA/HASH/TASK.sql        what the tasks run
//	shelves/RUN/000003.json            a parcel of a staged run, until that is published or discarded
//
// A workspace limits the number of files in a folder, so none of these grows with every run.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
)

// Files are a workspace's. An [*api.Client] has them.
type Files interface {
	Read(ctx context.Context, name string) ([]byte, error)
	Write(ctx context.Context, name string, content []byte, mode api.WriteMode) error
	List(ctx context.Context, folder string) ([]string, error)
}

// Store is one state folder. Its methods that read a record return nil for one that does not exist.
type Store struct {
	Files Files
	Root  string
}

const (
	attemptEnding = ".json"
	startedEnding = ".started.json"
	endedEnding   = ".ended.json"
)

// Attempt reads one as it was stored.
func (s Store) Attempt(ctx context.Context, stem Stem) (*Attempt, error) {
	return read[Attempt](ctx, s, string(stem)+attemptEnding)
}

// AttemptToFollow also makes sure that the attempt has slices and a request.
func (s Store) AttemptToFollow(ctx context.Context, stem Stem) (*Attempt, error) {
	attempt, err := s.Attempt(ctx, stem)
	if attempt == nil {
		return nil, err
	}
	hasRequest := attempt.Submit != nil || attempt.Create != nil || attempt.Update != nil
	if len(attempt.Slices) == 0 || !hasRequest {
		return nil, fmt.Errorf("%s/%s%s is damaged: remove it once its run has ended", s.Root, stem, attemptEnding)
	}
	return attempt, nil
}

// Started reads which remote run an attempt became.
func (s Store) Started(ctx context.Context, stem Stem) (*Started, error) {
	return read[Started](ctx, s, string(stem)+startedEnding)
}

// Ended reads how an attempt ended.
func (s Store) Ended(ctx context.Context, stem Stem) (*Ended, error) {
	return read[Ended](ctx, s, string(stem)+endedEnding)
}

// AddStarted records which remote run an attempt became.
func (s Store) AddStarted(ctx context.Context, stem Stem, started *Started) error {
	return s.write(ctx, string(stem)+startedEnding, started, api.File)
}

// AddEnded ends an attempt's lease. If another machine has done so first, its record stays.
func (s Store) AddEnded(ctx context.Context, stem Stem, ended *Ended) error {
	err := s.write(ctx, string(stem)+endedEnding, ended, api.NewFile)
	if errors.Is(err, api.ErrExists) {
		return nil
	}
	return err
}

// StatementsFolder gives the full path of the folder for the statements that have this hash.
func (s Store) StatementsFolder(hash string) string {
	return path.Join(s.Root, "statements", hash[:min(2, len(hash))], hash)
}

// StatementsOf gives the full path of the folder of an attempt's statements, or "" if it has none.
// The path is made afresh, so that a damaged record cannot name a folder that is not lakefill's.
func (s Store) StatementsOf(attempt *Attempt) string {
	parent, hash := path.Split(path.Dir(attempt.firstFile()))
	switch {
	case !statementsHash.MatchString(hash):
		return ""
	case path.Base(parent) == "statements": // as the first release has it
		return path.Join(s.Root, "statements", hash)
	}
	return s.StatementsFolder(hash)
}

var statementsHash = regexp.MustCompile(`^[0-9a-f]{20}$`)

// WriteReadme says what the folder is for, and so shows that it can be written.
func (s Store) WriteReadme(ctx context.Context) error {
	const text = "lakefill keeps its journals, leases and statements here.\n"
	return s.Files.Write(ctx, path.Join(s.Root, "README.md"), []byte(text), api.File)
}

func (s Store) list(ctx context.Context, folder string) ([]string, error) {
	return s.Files.List(ctx, path.Join(s.Root, folder))
}

func (s Store) write(ctx context.Context, name string, record any, mode api.WriteMode) error {
	content, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return s.Files.Write(ctx, path.Join(s.Root, name), content, mode)
}

func read[Record any](ctx context.Context, s Store, name string) (*Record, error) {
	name = path.Join(s.Root, name)
	content, err := s.Files.Read(ctx, name)
	if api.IsMissing(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var header struct{ Version int }
	if json.Unmarshal(content, &header) == nil && header.Version > newestVersion {
		return nil, fmt.Errorf("%s has version %d, from a newer lakefill: upgrade, or use another state folder", name, header.Version)
	}
	record := new(Record)
	if err := json.Unmarshal(content, record); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	return record, nil
}
