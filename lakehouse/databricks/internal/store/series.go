package store

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/internal/state"
	"github.com/lakefill/lakefill/sqlgen"
)

// attemptsPerFolder keeps a folder well below the 10,000 files that a workspace allows in one.
const attemptsPerFolder = 1000

// fenceName is an attempt of a version that no release reads. It is put in a table's folder before any attempt goes
// elsewhere, so that a release which knows only that folder stops there, and does not take a second lease.
const (
	fenceName    = "999999" + attemptEnding
	fenceVersion = 999
)

// Folder is the path from the root of a table's first attempts.
type Folder string

// Stem is the path from the root of an attempt's files, without their endings.
type Stem string

// FolderOf gives a table's folder.
func FolderOf(table sqlgen.TableName) Folder { return Folder("tables/" + state.NameOf(table)) }

// overflow holds the folders of the table's later attempts. It is not inside the first, which an earlier release may have filled.
func (f Folder) overflow() string { return "more-" + string(f) }

func (f Folder) stem(number int) Stem {
	if number < attemptsPerFolder {
		return Stem(fmt.Sprintf("%s/%06d", f, number))
	}
	return Stem(fmt.Sprintf("%s/%03d/%06d", f.overflow(), number/attemptsPerFolder, number))
}

func (s Stem) number() int {
	number, _ := strconv.Atoi(path.Base(string(s))) // 0 for no stem
	return number
}

// Folders lists those of all tables.
func (s Store) Folders(ctx context.Context) ([]Folder, error) {
	names, err := s.list(ctx, "tables")
	var folders []Folder
	for _, name := range names {
		folders = append(folders, Folder("tables/"+name))
	}
	return folders, err
}

// Series is a table's attempts.
type Series struct {
	Entries []Entry // oldest first
	Next    Stem    // for the next attempt

	folder   Folder
	isFenced bool
}

// Entry is one attempt of a series.
type Entry struct {
	Stem     Stem
	HasEnded bool
}

// Series lists a table's attempts, and reads none.
func (s Store) Series(ctx context.Context, folder Folder) (Series, error) {
	names, err := s.list(ctx, string(folder))
	if err != nil {
		return Series{}, err
	}
	series := Series{Entries: entriesAmong(string(folder), names), folder: folder, isFenced: slices.Contains(names, fenceName)}
	if series.isFenced || series.nextNumber() >= attemptsPerFolder {
		later, err := s.overflowOf(ctx, folder)
		if err != nil {
			return Series{}, err
		}
		series.Entries = append(series.Entries, later...)
	}
	series.Next = folder.stem(series.nextNumber())
	return series, nil
}

func (s Series) nextNumber() int {
	latest := 0
	for _, entry := range s.Entries {
		latest = max(latest, entry.Stem.number())
	}
	return latest + 1
}

func (s Store) overflowOf(ctx context.Context, folder Folder) ([]Entry, error) {
	thousands, err := s.list(ctx, folder.overflow())
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, thousand := range thousands {
		inside := path.Join(folder.overflow(), thousand)
		names, err := s.list(ctx, inside)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entriesAmong(inside, names)...)
	}
	return entries, nil
}

var attemptFile = regexp.MustCompile(`^(\d+)(\.json|\.started\.json|\.ended\.json)$`)

// entriesAmong takes the sorted names in a folder, in which an attempt's files come together.
func entriesAmong(folder string, names []string) []Entry {
	var entries []Entry
	for _, name := range names {
		match := attemptFile.FindStringSubmatch(name)
		if match == nil || name == fenceName {
			continue
		}
		stem := Stem(folder + "/" + match[1])
		if entries == nil || entries[len(entries)-1].Stem != stem {
			entries = append(entries, Entry{Stem: stem})
		}
		if strings.HasSuffix(name, endedEnding) {
			entries[len(entries)-1].HasEnded = true
		}
	}
	return entries
}

// AddAttempt stores the next attempt of a series. It fails with [api.ErrExists] if another has come first.
func (s Store) AddAttempt(ctx context.Context, series Series, attempt *Attempt) error {
	if series.nextNumber() >= attemptsPerFolder && !series.isFenced {
		fence := map[string]any{"version": fenceVersion, "continued_in": series.folder.overflow()}
		err := s.write(ctx, path.Join(string(series.folder), fenceName), fence, api.File)
		if err != nil && !api.IsFolderFull(err) { // a full folder stops other releases just as well
			return err
		}
	}
	return s.write(ctx, string(series.Next)+attemptEnding, attempt, api.NewFile)
}
