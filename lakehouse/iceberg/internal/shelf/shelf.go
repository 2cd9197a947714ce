// Package shelf knows how an Iceberg table keeps the rows of a staged run.
//
// Their data files lie in the table's own folder. Each parcel is a snapshot that is on no branch and lists only its own files,
// with its record in its summary. Its tag is its place, and saves it from expiry and its files from the removal of orphans.
// Publishing adds those same files to the main branch.
package shelf

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// The keys in the summary of a parcel's snapshot.
const (
	parcelKey = "lakefill.parcel"
	schemaKey = "lakefill.parcel-schema" // of its files, with the columns that the publishing adds
)

const tagPrefix = "lakefill-staged-"

// TagOf names the tag of a parcel's snapshot.
func TagOf(parcel engine.Parcel) string {
	return fmt.Sprintf("%s%s-%d", tagPrefix, parcel.ID, parcel.CommitsBefore+1)
}

// BaseTagOf names the tag that keeps the snapshot on which a parcel was planned.
func BaseTagOf(parcel engine.Parcel) string { return TagOf(parcel) + "-before" }

// TagsOfRun lists a run's tags of both kinds.
func TagsOfRun(tbl *table.Table, run string) []string {
	var tags []string
	for name := range tbl.Metadata().Refs() {
		if strings.HasPrefix(name, tagPrefix+run+"-") {
			tags = append(tags, name)
		}
	}
	slices.Sort(tags)
	return tags
}

// Summary gives what a parcel's snapshot says of it.
func Summary(parcel engine.Parcel, schema *ice.Schema) (ice.Properties, error) {
	encoded, err := json.Marshal(schema)
	return ice.Properties{parcelKey: parcel.Encode(), schemaKey: string(encoded)}, err
}

// RecordIn gives the stored record of a parcel's snapshot, or "" for any other snapshot.
func RecordIn(snapshot *table.Snapshot) string {
	if snapshot == nil || snapshot.Summary == nil {
		return ""
	}
	return snapshot.Summary.Properties[parcelKey]
}

// Parcels reads those that a table's tags keep. Each has the name that the table has today.
func Parcels(tbl *table.Table) ([]engine.Parcel, error) {
	var parcels []engine.Parcel
	for name, ref := range tbl.Metadata().Refs() {
		record := RecordIn(tbl.SnapshotByID(ref.SnapshotID))
		if !strings.HasPrefix(name, tagPrefix) || record == "" {
			continue
		}
		parcel, err := engine.DecodeParcel(record)
		if err != nil {
			return nil, fmt.Errorf("%s, tag %s: %w", lake.NameOf(tbl), name, err)
		}
		parcel.Table = tbl.Identifier()
		parcels = append(parcels, parcel)
	}
	return parcels, nil
}

// SnapshotAt gives the snapshot of the parcel in this place.
func SnapshotAt(tbl *table.Table, place string) (*table.Snapshot, error) {
	snapshot := tbl.SnapshotByName(place)
	if RecordIn(snapshot) == "" {
		return nil, fmt.Errorf("the tag %s, which kept staged rows, has been removed from %s", place, lake.NameOf(tbl))
	}
	return snapshot, nil
}

// SchemaAt gives the columns with which the files of the parcel in this place were written.
func SchemaAt(tbl *table.Table, place string) (*ice.Schema, error) {
	snapshot, err := SnapshotAt(tbl, place)
	if err != nil {
		return nil, err
	}
	schema := new(ice.Schema)
	if err := json.Unmarshal([]byte(snapshot.Summary.Properties[schemaKey]), schema); err != nil {
		return nil, fmt.Errorf("the columns of the staged rows under the tag %s cannot be read: %w", place, err)
	}
	return schema, nil
}
