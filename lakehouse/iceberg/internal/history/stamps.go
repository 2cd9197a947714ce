package history

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// HasStamps reports whether any run has written the table.
func HasStamps(tbl *table.Table) bool {
	isStamped := func(snapshot table.Snapshot) bool { return stampText(snapshot) != "" }
	return slices.ContainsFunc(tbl.Metadata().Snapshots(), isStamped)
}

// Stamps gives the stamps of the current snapshot and its ancestors, oldest first.
func Stamps(tbl *table.Table) ([]engine.Stamp, error) {
	var stamps []engine.Stamp
	for _, snapshot := range slices.Backward(Lineage(tbl)) {
		if stampText(snapshot) == "" {
			continue
		}
		stamp, err := decodeStamp(snapshot)
		if err != nil {
			return stamps, err
		}
		stamps = append(stamps, stamp)
	}
	return stamps, nil
}

// StampsOfRun gives one run's stamps, oldest first, with their columns named as they are today.
// It looks beyond the current snapshot's ancestors, because an expiry leaves gaps among those and keeps the tagged snapshots.
func StampsOfRun(tbl *table.Table, run string) ([]engine.Stamp, error) {
	var stamps []engine.Stamp
	for _, snapshot := range tbl.Metadata().Snapshots() {
		if !strings.Contains(stampText(snapshot), run) {
			continue
		}
		stamp, err := decodeStamp(snapshot)
		if err != nil {
			return nil, err
		}
		if stamp.ID != run {
			continue
		}
		if err := followRenames(tbl, &snapshot, stamp); err != nil {
			return nil, err
		}
		stamps = append(stamps, stamp)
	}
	slices.SortStableFunc(stamps, func(a, b engine.Stamp) int { return a.Time.Compare(b.Time) })
	return stamps, nil
}

func stampText(snapshot table.Snapshot) string {
	if snapshot.Summary == nil {
		return ""
	}
	return snapshot.Summary.Properties[icebergtag.StampProperty]
}

func decodeStamp(snapshot table.Snapshot) (engine.Stamp, error) {
	stamp, err := engine.DecodeStamp(stampText(snapshot), time.UnixMilli(snapshot.TimestampMs))
	stamp.After = VersionOf(&snapshot)
	return stamp, err
}

// followRenames gives the columns of a commit's stamp the names that they have today.
// It goes by field id, because another column may have taken an old name.
func followRenames(tbl *table.Table, commit *table.Snapshot, stamp engine.Stamp) error {
	then, today := SchemaAt(tbl, commit), tbl.Schema()
	if stamp.Slicing == nil || then == nil || then.ID == today.ID {
		return nil
	}
	for i, name := range stamp.Slicing.Partition {
		newName, isThere := nameToday(name, then, today)
		if !isThere {
			return droppedSince(tbl, stamp, "cut its slices by the column "+name)
		}
		stamp.Slicing.Partition[i] = newName
	}
	scope := job.Scope{}
	for name, values := range stamp.Slicing.Where {
		newName, isThere := nameToday(name, then, today)
		if !isThere {
			return droppedSince(tbl, stamp, "kept to a scope on the column "+name)
		}
		scope[newName] = values
	}
	if len(scope) > 0 {
		stamp.Slicing.Where = scope
	}
	var auditColumns []string
	for _, name := range stamp.Slicing.Audit {
		if newName, isThere := nameToday(name, then, today); isThere {
			auditColumns = append(auditColumns, newName)
		}
	}
	stamp.Slicing.Audit = auditColumns
	return nil
}

// droppedSince takes what the run did with the column.
func droppedSince(tbl *table.Table, stamp engine.Stamp, use string) error {
	return &sqlgen.InputError{
		Cause:  fmt.Sprintf("run %s %s, which has since been dropped from %s", stamp.ID, use, lake.NameOf(tbl)),
		Remedy: "Use the table's own history.",
	}
}

// nameToday follows a column from an old schema to today's. A name that the old schema lacks stays as it is.
func nameToday(name string, then, today *ice.Schema) (newName string, isThere bool) {
	old, found := then.FindFieldByName(name)
	if !found {
		old, found = then.FindFieldByNameCaseInsensitive(name)
	}
	if !found {
		return name, true
	}
	field, isThere := today.FindFieldByID(old.ID)
	return field.Name, isThere
}
