package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Phase tells the two halves of a staged run from each other, and from a run that publishes as it goes. Both have one id.
type Phase string

// The phases.
const (
	Staging    Phase = "staging"    // it computes and checks its slices, and puts them on its shelf
	Publishing Phase = "publishing" // it takes them from there
)

// Shelver keeps the rows of staged runs in the engine itself, where any machine finds them and no reader of the table does.
type Shelver interface {
	// Parcels reads, in any order, those of one table or, with none, of all that it can list.
	// With a run's id it may leave out all but that run's, and those of its jobs.
	Parcels(ctx context.Context, table sqlgen.TableName, run string) ([]Parcel, error)
	// NoteParcel stores a parcel that has no slices, for a table that exists.
	NoteParcel(ctx context.Context, parcel Parcel) error
	// Discard removes a shelf's records and rows, and whatever a killed staging of its run left. It spares what has been published.
	Discard(ctx context.Context, shelf Shelf) error
}

const parcelVersion = 1

// Parcel is the record of some slices that were put on a shelf together. It is stored with their rows or after them, never before.
// Its Base is the version that was planned on, and its CommitsBefore counts the run's earlier parcels.
type Parcel struct {
	Version int `json:"version"`
	RunRef
	Origin
	Terms
	Slices    []ShelvedSlice `json:"slices"`
	Remaining int            `json:"remaining"` // slices of the run that are still to stage
	// Place is where the rows are, in the engine's own words. It holds no secret.
	Place string    `json:"place,omitempty"`
	Time  time.Time `json:"time"`
}

// Terms are what a staged run was asked for, and what its publishing keeps to.
type Terms struct {
	Table []string `json:"table"`
	// Dates, or Values, choose all of its slices, also those that needed no staging.
	Dates   []string `json:"dates,omitempty"`
	Values  []string `json:"values,omitempty"`
	Columns []string `json:"columns"`        // the table's, each with its type, as they will be
	Adds    []string `json:"adds,omitempty"` // the names of those that the publishing adds

	Allow     []string      `json:"allow,omitempty"`
	Atomic    bool          `json:"atomic,omitempty"`
	Strategy  string        `json:"strategy,omitempty"`
	Keep      time.Duration `json:"keep_ns,omitempty"`
	KeptUntil time.Time     `json:"kept_until"`
}

// ShelvedSlice is a slice of a parcel.
type ShelvedSlice struct {
	StampedSlice
	Unfilled *int64 `json:"unfilled,omitempty"`
	// Mark stands for the rows that the table had, and Seal for the new ones. See [Evidence].
	Mark string `json:"mark,omitempty"`
	Seal string `json:"seal"`
}

// Encode gives the parcel as it is stored.
func (p Parcel) Encode() string {
	p.Version = parcelVersion
	encoded, _ := json.Marshal(p) // strings, numbers and times of this era cannot fail
	return string(encoded)
}

// DecodeParcel reads a stored parcel.
func DecodeParcel(text string) (Parcel, error) {
	var parcel Parcel
	if err := json.Unmarshal([]byte(text), &parcel); err != nil {
		return parcel, fmt.Errorf("the record of a staged run is damaged: %w", err)
	}
	if parcel.Version > parcelVersion {
		return parcel, fmt.Errorf("run %s was staged in a format of version %d, by a newer lakefill: upgrade", parcel.ID, parcel.Version)
	}
	return parcel, nil
}

// Shelf is all that one run has staged. Its own fields are those of its last parcel.
type Shelf struct {
	Parcel
	Parcels []Parcel // oldest first
	// Shelved holds each slice as it was last staged, by its start.
	Shelved map[string]Shelved
}

// Shelved is a slice on a shelf.
type Shelved struct {
	ShelvedSlice
	Parcel *Parcel
}

// NewShelf takes the parcels of one run, in any order. There is at least one.
func NewShelf(parcels []Parcel) Shelf {
	parcels = slices.Clone(parcels)
	slices.SortFunc(parcels, func(a, b Parcel) int { return a.CommitsBefore - b.CommitsBefore })
	shelf := Shelf{Parcel: parcels[len(parcels)-1], Parcels: parcels, Shelved: map[string]Shelved{}}
	for i, parcel := range parcels {
		for _, slice := range parcel.Slices {
			shelf.Shelved[slice.Start] = Shelved{ShelvedSlice: slice, Parcel: &parcels[i]}
		}
	}
	return shelf
}

// Of finds a slice. Its Parcel is nil if it is not there.
func (s Shelf) Of(slice sqlgen.Slice) Shelved {
	start, _ := slice.Bounds()
	return s.Shelved[start]
}

// Selection gives a job that cuts the shelf's slices again and has no query, and all of the run's slices, oldest first.
func (s Shelf) Selection() (*sqlgen.Job, []sqlgen.Slice, error) {
	cut, err := job.WithoutQuery(s.Table, *s.Slicing)
	if err != nil {
		return nil, nil, err
	}
	all, err := job.Select(cut, job.Selection{Dates: s.Dates, Values: s.Values})
	return cut, all, err
}

// LacksParcels reports whether a parcel has gone, or is of a job or a table that has changed since.
func (s Shelf) LacksParcels() bool {
	isOfOthers := func(parcel Parcel) bool {
		return parcel.Fingerprint != s.Fingerprint || !slices.Equal(parcel.Columns, s.Columns)
	}
	return len(s.Parcels) != s.CommitsBefore+1 || slices.ContainsFunc(s.Parcels, isOfOthers)
}

// Evidence is an engine's own way to tell that slices are as they were, without reading their rows. Slices are given oldest first.
// Where there is none, a mark and a seal are both checksums of rows, as [SealOf] gives them.
type Evidence interface {
	// Marks stand for what the slices hold in the version that was opened. Equal marks prove equal rows. If they differ,
	// the rows are compared with those of the parcel's Base, which the engine keeps with the parcel.
	Marks(ctx context.Context, some []sqlgen.Slice) ([]string, error)
	// Seal stands for what a slice now has on the shelf of an [Unshelve]. The engine noted it as it put the rows there.
	// It is called concurrently.
	Seal(ctx context.Context, slice sqlgen.Slice) (string, error)
}

// SealOf gives a checksum of a query's rows for one slice. The query has the table's columns.
func SealOf(ctx context.Context, reader Reader, columns []rowcheck.Column, query string, slice sqlgen.Slice) (string, error) {
	profiler := rowcheck.Profiler{Runner: reader, Key: reader.Key(), Columns: columns}
	profiles, err := profiler.Slices(ctx, query, []sqlgen.Slice{slice})
	if err != nil {
		return "", err
	}
	return SealOfProfile(profiles[0]), nil
}

// SealOfProfile spells that of a slice's profile, in which no column was ignored.
func SealOfProfile(profile rowcheck.Profile) string {
	return fmt.Sprintf("%d:%s", profile.Rows, ChecksumOf(profile))
}

// Shelving is what work of the phase [Staging] has besides. An engine that does such work leaves the table alone, but for
// creating a missing one. It adds no column, makes no commit that a reader sees, and keeps nothing for an undo.
type Shelving struct {
	Terms Terms
	Marks map[string]string // by a slice's start
	// SealedColumns are those for [SealOf]. They are nil if the engine has [Evidence], and so sets each seal itself.
	SealedColumns []rowcheck.Column
}

// ParcelOf gives the record, but for its Place, of the parcel that holds these checked slices.
// The stamp is the one that a commit of theirs would have had.
func (w Work) ParcelOf(stamp Stamp, seals []string, unfilled []*int64) Parcel {
	parcel := Parcel{RunRef: stamp.RunRef, Origin: stamp.Origin, Terms: w.Shelving.Terms, Remaining: stamp.Remaining, Time: time.Now().UTC()}
	parcel.Base = w.Old
	for i, slice := range stamp.Slices {
		mark := w.Shelving.Marks[slice.Start]
		parcel.Slices = append(parcel.Slices, ShelvedSlice{StampedSlice: slice, Unfilled: unfilled[i], Mark: mark, Seal: seals[i]})
	}
	return parcel
}
