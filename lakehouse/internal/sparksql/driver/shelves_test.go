package driver

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

const (
	stagedRun  = "20250401-091500-k3tq7a"
	ownAttempt = "0123456789ab" // that of the scene's session
)

var ordersName = sqlgen.TableName{"sales", "orders"}

func shelfTable(run string, content sparksql.ShelfContent, attempt string, number int64) sparksql.ShelfTable {
	owner := sparksql.ShelfOwner(ordersName)
	return sparksql.ShelfTable{Schema: sparksql.Schema{"sales"}, Owner: owner, Run: run, Content: content, Attempt: attempt, Number: number}
}

func (s *scene) hasShelfTables(tables ...sparksql.ShelfTable) {
	var rows [][]string
	for _, table := range tables {
		rows = append(rows, []string{"sales", table.Bare()})
	}
	s.Answer("`sales` LIKE 'lakefill_shelf_", rows...)
}

func (s *scene) driver() *Driver { return New(s, nil, sparksql.Staging{Format: "parquet"}) }

// recordOf gives the row that a query of the first record finds.
func recordOf(table sqlgen.TableName, rows sparksql.ShelfTable) []string {
	parcel := engine.Parcel{Place: sparksql.ShelfPlace{Table: table, Rows: map[string]string{"2025-03-01": rows.Bare()}}.Encode()}
	parcel.ID = rows.Run
	parcel.Table = table
	parcel.Slicing = &engine.Slicing{}
	return []string{"0", parcel.Encode()}
}

func dropOf(table sparksql.ShelfTable) string {
	return "DROP TABLE IF EXISTS " + table.Quoted() + " PURGE"
}

func TestStoppingADeadStagingDropsOnlyItsUnrecordedRows(t *testing.T) {
	recorded := shelfTable(stagedRun, sparksql.ShelfRows, ownAttempt, 1)
	unrecorded := shelfTable(stagedRun, sparksql.ShelfRows, ownAttempt, 2)
	record := shelfTable(stagedRun, sparksql.ShelfRecord, ownAttempt, 3)
	ofAnotherProcess := shelfTable(stagedRun, sparksql.ShelfRows, "ffffffffffff", 1)
	dead := handle{Session: newScene(t).ID(), Schema: sparksql.Schema{"sales"}}.encode()

	s := newScene(t)
	s.hasShelfTables(recorded, unrecorded, record, ofAnotherProcess)
	s.Answer("lakefill_parcel FROM", recordOf(ordersName, recorded))
	require.NoError(t, s.driver().Stop(t.Context(), dead))
	require.Equal(t, []string{dropOf(unrecorded)}, s.Ran("DROP"))

	s = newScene(t)
	s.hasShelfTables(recorded, unrecorded, record)
	s.Fail("lakefill_parcel FROM", sparksql.NewError("", "the store is slow"))
	require.NoError(t, s.driver().Stop(t.Context(), dead))
	require.Empty(t, s.Ran("DROP"))
}

func TestADiscardDropsItsOwnRunsRowsAndThenItsRecords(t *testing.T) {
	rows := shelfTable(stagedRun+"_1", sparksql.ShelfRows, ownAttempt, 2)
	record := shelfTable(stagedRun+"_1", sparksql.ShelfRecord, ownAttempt, 1)
	s := newScene(t)
	s.hasShelfTables(record, rows, shelfTable(stagedRun+"_10", sparksql.ShelfRows, ownAttempt, 1))
	// The record was stored twice, as after an error that hid a success.
	s.Answer("lakefill_parcel FROM", recordOf(ordersName, rows), recordOf(ordersName, rows))

	parcels, err := s.driver().Parcels(t.Context(), ordersName, stagedRun)
	require.NoError(t, err)
	require.Len(t, parcels, 1)
	require.NoError(t, s.driver().Discard(t.Context(), engine.NewShelf(parcels)))
	require.Equal(t, []string{dropOf(rows), dropOf(record)}, s.Ran("DROP"))
}

func TestTheShelfOfANamesakeInAnotherSchemaIsNotATablesOwn(t *testing.T) {
	s := newDeltaScene(t)
	s.hasShelfTables(shelfTable(stagedRun, sparksql.ShelfRecord, ownAttempt, 2))
	s.Answer("lakefill_parcel FROM", recordOf(sqlgen.TableName{"tests", "orders"}, shelfTable(stagedRun, sparksql.ShelfRows, ownAttempt, 1)))
	parcels, err := s.driver().Parcels(t.Context(), ordersName, "")
	require.NoError(t, err)
	require.Empty(t, parcels)
}

func TestARunIsSearchedForInTheCatalogsThatTheSettingsName(t *testing.T) {
	s := newScene(t)
	s.Answer("SET", []string{"spark.sql.catalog.ice", "a class"}, []string{"spark.sql.catalog.ice.type", "rest"})
	s.Answer("SHOW NAMESPACES IN `ice`", []string{"empty"}, []string{"sales"})
	s.hasShelfTables(shelfTable(stagedRun, sparksql.ShelfRecord, ownAttempt, 2))
	s.Answer("lakefill_parcel FROM `ice`.`sales`", recordOf(ordersName, shelfTable(stagedRun, sparksql.ShelfRows, ownAttempt, 1)))

	parcels, err := s.driver().Parcels(t.Context(), nil, stagedRun)
	require.NoError(t, err)
	require.Len(t, parcels, 1)
	require.Equal(t, sparksql.Schema{"ice", "sales"}, sparksql.PlaceOf(&parcels[0]).Schema)
}

func TestRowsWithNoRecordAreListedAndSparedForAWeek(t *testing.T) {
	const otherRun = "20250402-000000-aaaaaa"
	litter := shelfTable(stagedRun, sparksql.ShelfRows, ownAttempt, 1)
	s := newDeltaScene(t)
	s.hasShelfTables(litter, shelfTable(otherRun, sparksql.ShelfRows, ownAttempt, 1), shelfTable(otherRun, sparksql.ShelfRecord, ownAttempt, 2))

	leftovers, err := s.driver().Leftovers(t.Context(), ordersName)
	require.NoError(t, err)
	require.Len(t, leftovers, 1)
	require.Equal(t, stagedRun, leftovers[0].Run)
	require.Equal(t, time.Date(2025, 4, 8, 9, 15, 0, 0, time.UTC), leftovers[0].KeptUntil)
	require.NoError(t, leftovers[0].Remove(t.Context()))
	require.Equal(t, []string{dropOf(litter)}, s.Ran("DROP"))
}

func TestAShelfInAPassingCatalogGetsAWarning(t *testing.T) {
	s := newIcebergScene(t, "day")
	s.request.Shelve = true
	s.Answer("current_catalog()", []string{"spark_catalog"})
	inMemory := map[string]string{"spark.sql.catalogImplementation": "in-memory"}
	opened, err := New(s, inMemory, sparksql.Staging{Schema: sparksql.Schema{"scratch"}, Format: "parquet"}).Open(t.Context(), s.request)
	require.NoError(t, err)
	require.Equal(t, "passing-catalog", opened.Describe().Warnings[0].Name)
}
