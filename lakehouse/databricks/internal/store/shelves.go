package store

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strconv"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/api"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/script"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

const shelves = "shelves"

// Shelving is what any machine needs to record the parcels of an attempt that only stages.
type Shelving struct {
	Place script.Place `json:"place"`
	Terms engine.Terms `json:"terms"`
	// Marks were taken before any task began, so that they show every later write to a slice.
	Marks   map[string]string `json:"marks,omitempty"`
	Columns []rowcheck.Column `json:"sealed_columns"`
}

// ShelfPath gives the full path of the folder of a run's parcels.
func (s Store) ShelfPath(run string) string { return path.Join(s.Root, shelves, run) }

// ShelvedRuns lists the ids of the runs that have such a folder, oldest first.
func (s Store) ShelvedRuns(ctx context.Context) ([]string, error) { return s.list(ctx, shelves) }

var parcelName = regexp.MustCompile(`^(\d+)\.json$`)

func parcelFile(run string, number int) string {
	return path.Join(shelves, run, fmt.Sprintf("%06d.json", number))
}

// ParcelNumbers lists those of a run's parcels, in order.
func (s Store) ParcelNumbers(ctx context.Context, run string) ([]int, error) {
	names, err := s.list(ctx, path.Join(shelves, run))
	var numbers []int
	for _, name := range names {
		if match := parcelName.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[1]) // it is all digits
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}

// Parcel reads one of a run's.
func (s Store) Parcel(ctx context.Context, run string, number int) (*engine.Parcel, error) {
	name := parcelFile(run, number)
	content, err := read[json.RawMessage](ctx, s, name)
	if content == nil {
		return nil, err
	}
	parcel, err := engine.DecodeParcel(string(*content))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(s.Root, name), err)
	}
	return &parcel, nil
}

// AddParcel stores one under its number. It fails with [api.ErrExists] if another has come first.
func (s Store) AddParcel(ctx context.Context, parcel engine.Parcel) error {
	return s.write(ctx, parcelFile(parcel.ID, parcel.CommitsBefore), json.RawMessage(parcel.Encode()), api.NewFile)
}
