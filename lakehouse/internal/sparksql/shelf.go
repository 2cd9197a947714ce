package sparksql

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// A shelf is a set of tables in one schema, which are found by their names. Each batch's rows have a table, under numbered
// column names, and so has each parcel's record. A record is a row and not a property, since a Hive metastore keeps those short.

// ShelfPrefix starts the name of every table of a shelf. No release takes such a table for a staging table.
const ShelfPrefix = "lakefill_shelf_"

// ShelfContent says what a table of a shelf holds.
type ShelfContent string

// The contents.
const (
	ShelfRows   ShelfContent = "rows"
	ShelfRecord ShelfContent = "record"
)

// ShelfTable is one table of a shelf.
type ShelfTable struct {
	Schema  Schema
	Owner   string // stands for the job's table: see [ShelfOwner]
	Run     string
	Content ShelfContent
	// Attempt is letters and digits that only one process has, since a killed CREATE may leave a folder that blocks its name.
	Attempt string
	Number  int64
}

// ShelfOwner hashes a table's bare name, which is the same however a job qualifies it.
func ShelfOwner(table sqlgen.TableName) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(strings.ToLower(table.Bare()))))
}

// spellRun gives a run's id as a table's name may hold it.
func spellRun(run string) string { return strings.ToLower(strings.ReplaceAll(run, "-", "_")) }

// Bare is its name without its schema.
func (t ShelfTable) Bare() string {
	return fmt.Sprintf("%s%s_%s_%s_%s_%d", ShelfPrefix, t.Owner, spellRun(t.Run), t.Content, t.Attempt, t.Number)
}

// Quoted is its name as a statement spells it.
func (t ShelfTable) Quoted() string { return t.Schema.QuoteTable(t.Bare()) }

// IsOf reports whether it is on the shelf of this very run.
func (t ShelfTable) IsOf(run string) bool { return spellRun(t.Run) == spellRun(run) }

var (
	shelfTableName = regexp.MustCompile(`^` + ShelfPrefix + `([0-9a-f]{8})_(\w+)_(rows|record)_([a-z0-9]+)_(\d+)$`)
	spelledRunTime = regexp.MustCompile(`^(\d{8})_(\d{6})_`)
)

func parseShelfTable(schema Schema, bare string) (table ShelfTable, isOfShelf bool) {
	parts := shelfTableName.FindStringSubmatch(bare)
	if parts == nil {
		return ShelfTable{}, false
	}
	table = ShelfTable{
		Schema:  schema,
		Owner:   parts[1],
		Run:     spelledRunTime.ReplaceAllString(parts[2], "$1-$2-"),
		Content: ShelfContent(parts[3]),
		Attempt: parts[4],
		Number:  IntegerOf(parts[5]),
	}
	return table, table.Bare() == bare
}

// RunStarted reads the time in its run's id. It gives the zero time if that has none.
func (t ShelfTable) RunStarted() time.Time {
	const layout = "20060102-150405"
	started, _ := time.Parse(layout, t.Run[:min(len(layout), len(t.Run))])
	return started
}

// ListShelves gives the tables of the shelves in a schema, which may be missing.
// A job's table, and the id of a run or a pipeline, each narrow the list unless they are empty.
func (s Schema) ListShelves(ctx context.Context, session Session, table sqlgen.TableName, run string) ([]ShelfTable, error) {
	prefix := ShelfPrefix
	if table != nil {
		prefix += ShelfOwner(table) + "_"
	}
	names, err := s.listBareNames(ctx, session, prefix)
	if IsMissingTable(err) || Mentions(err, missingSchema) {
		return nil, nil
	}
	var tables []ShelfTable
	for _, bare := range names {
		found, isOfShelf := parseShelfTable(s, bare)
		isWanted := run == "" || strings.HasPrefix(spellRun(found.Run)+"_", spellRun(run)+"_")
		if isOfShelf && isWanted {
			tables = append(tables, found)
		}
	}
	return tables, err
}

// ShelfPlace is what a parcel's Place says.
type ShelfPlace struct {
	// Schema is where the record was found. It is set as that is read.
	Schema Schema `json:"schema,omitempty"`
	// Table is the full name of the job's table, which a short name may not mean in another session.
	Table sqlgen.TableName `json:"table,omitempty"`
	// Rows gives the bare name of the table that holds each slice, by its start. That may hold other slices too.
	Rows map[string]string `json:"rows,omitempty"`
	// Identities are the columns that are NULL there, and that the table is to number.
	Identities []string `json:"identities,omitempty"`
	// Adds gives the type of each new column, with its collations.
	Adds map[string]string `json:"adds,omitempty"`
}

// NewShelfPlace gives the place of a parcel of this table's, with no rows yet.
func (t *Table) NewShelfPlace() ShelfPlace {
	place := ShelfPlace{Table: t.FullName, Rows: map[string]string{}, Identities: t.identities, Adds: map[string]string{}}
	for _, column := range t.added {
		place.Adds[column.Name] = column.Type.withCollations()
	}
	return place
}

// Encode gives the place as a parcel holds it.
func (p ShelfPlace) Encode() string {
	encoded, _ := json.Marshal(p) // strings cannot fail
	return string(encoded)
}

// PlaceOf reads a parcel's place. One that is damaged names no rows, so reading those fails.
func PlaceOf(parcel *engine.Parcel) ShelfPlace {
	var place ShelfPlace
	if parcel == nil || json.Unmarshal([]byte(parcel.Place), &place) != nil {
		return ShelfPlace{}
	}
	return place
}

// RecordQuery gives the one row of a parcel's record table. As hex it is one literal, whatever the record holds.
func RecordQuery(parcel engine.Parcel) string {
	return fmt.Sprintf("SELECT CAST(X'%x' AS STRING) AS lakefill_parcel", parcel.Encode())
}

const recordsPerQuery = 50

var deniesAccess = regexp.MustCompile(`(?i)PERMISSION.DENIED|INSUFFICIENT_PERMISSIONS|AccessDenied`)

// ReadParcels reads the records among some tables of shelves. It fails if one cannot be read, unless that has just been dropped.
// With skipsForbidden it also passes over those that the user may not read.
func ReadParcels(ctx context.Context, session Session, tables []ShelfTable, skipsForbidden bool) ([]engine.Parcel, error) {
	records := slices.DeleteFunc(slices.Clone(tables), func(t ShelfTable) bool { return t.Content != ShelfRecord })
	var parcels []engine.Parcel
	for together := range slices.Chunk(records, recordsPerQuery) {
		found, err := readRecords(ctx, session, together)
		if IsException(err) {
			found, err = readEachRecord(ctx, session, together, skipsForbidden)
		}
		if err != nil {
			return nil, err
		}
		for _, parcel := range found {
			// A write that ended in an error is tried again, and both may have landed.
			isSame := func(other engine.Parcel) bool {
				return other.ID == parcel.ID && other.CommitsBefore == parcel.CommitsBefore && other.Time.Equal(parcel.Time)
			}
			if !slices.ContainsFunc(parcels, isSame) {
				parcels = append(parcels, parcel)
			}
		}
	}
	return parcels, nil
}

func readEachRecord(ctx context.Context, session Session, records []ShelfTable, skipsForbidden bool) ([]engine.Parcel, error) {
	var parcels []engine.Parcel
	for _, record := range records {
		found, err := readRecords(ctx, session, []ShelfTable{record})
		switch {
		case IsMissingTable(err), skipsForbidden && Mentions(err, deniesAccess):
		case err != nil:
			const remedy = "If its files are gone for good, drop that table, and stage the run again"
			err = fmt.Errorf("the record of the staged run %s cannot be read from %s: %w", record.Run, record.Quoted(), err)
			return nil, fmt.Errorf("%w\n  %s", err, remedy)
		}
		parcels = append(parcels, found...)
	}
	return parcels, nil
}

func readRecords(ctx context.Context, session Session, records []ShelfTable) ([]engine.Parcel, error) {
	queries := make([]string, len(records))
	for i, record := range records {
		queries[i] = fmt.Sprintf("SELECT '%d', lakefill_parcel FROM %s", i, record.Quoted())
	}
	rows, err := session.Rows(ctx, strings.Join(queries, "\nUNION ALL "))
	if err != nil {
		return nil, err
	}
	var parcels []engine.Parcel
	for _, row := range rows {
		record := records[IntegerOf(row.Text(0))]
		parcel, err := engine.DecodeParcel(row.Text(1))
		if err == nil && (len(parcel.Table) == 0 || parcel.Slicing == nil) {
			err = errors.New("the record of a staged run is damaged")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", record.Quoted(), err)
		}
		place := PlaceOf(&parcel)
		place.Schema = record.Schema
		parcel.Place = place.Encode()
		parcels = append(parcels, parcel)
	}
	return parcels, nil
}
