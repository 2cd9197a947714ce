package script

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Each attempt of a staging keeps its rows in one Delta table, which spares the schema's quota of tables.
// Each task has a partition of it, so tasks never conflict, and one that is run again replaces its own rows.

// ShelfPrefix starts the name of every table with a staged run's rows. Nothing that drops staging tables matches it.
const ShelfPrefix = "lakefill_unpublished_"

const taskColumn = "lakefill_task"

// ShelfPrefixOf starts the names of one run's tables.
func ShelfPrefixOf(run string) string {
	hash := sha256.Sum256([]byte(run))
	return fmt.Sprintf("%s%x_", ShelfPrefix, hash[:8])
}

// Place is where some staged rows are.
type Place struct {
	Table sqlgen.TableName `json:"table"`
	// Task is the key of the task that put them there. It is "" in the place of a whole attempt.
	Task string `json:"task,omitempty"`
	// Columns names those of the job's table, in order. The shelf has them under numbered names.
	Columns []string `json:"columns"`
	// LeftOut names those that are NULL on the shelf, and that the publishing leaves to the table.
	LeftOut []string `json:"left_out,omitempty"`
}

// NewPlace gives the place of an attempt's rows for a table.
func NewPlace(schema sparksql.Schema, run, attempt string, table *sparksql.Table) Place {
	place := Place{
		Table:   append(sqlgen.TableName(slices.Clone(schema)), ShelfPrefixOf(run)+attempt),
		Columns: sparksql.Names(table.Columns),
	}
	written := table.WrittenColumns()
	for _, name := range place.Columns {
		if !slices.Contains(written, name) {
			place.LeftOut = append(place.LeftOut, name)
		}
	}
	return place
}

// PlaceOf reads a parcel's.
func PlaceOf(parcel engine.Parcel) (Place, error) {
	var place Place
	err := json.Unmarshal([]byte(parcel.Place), &place)
	if err != nil || len(place.Table) == 0 || !strings.HasPrefix(place.Table.Bare(), ShelfPrefix) {
		return Place{}, fmt.Errorf("the record of run %s is damaged: it does not say where its staged rows are", parcel.ID)
	}
	return place, nil
}

// Encode gives the place as a parcel has it.
func (p Place) Encode() string {
	encoded, _ := json.Marshal(p) // strings cannot fail
	return string(encoded)
}

// Of gives one task's part of an attempt's place.
func (p Place) Of(task string) Place {
	p.Task = task
	return p
}

// Schema is that of the place's table.
func (p Place) Schema() sparksql.Schema { return sparksql.Schema(p.Table[:len(p.Table)-1]) }

// SQL is the name of the place's table, quoted.
func (p Place) SQL() string { return p.Table.Quoted(token.Spark) }

// CreateStatement makes the place's table, with the types of a query that has the columns of the job's table.
func (p Place) CreateStatement(model string) string {
	var list []string
	for i, numbered := range sparksql.NumberedNames(len(p.Columns)) {
		// A bare column would bring along its default, its constraints and its length.
		list = append(list, fmt.Sprintf("if(false, %s, NULL) AS %s", token.Spark.QuoteName(p.Columns[i]), numbered))
	}
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s USING delta PARTITIONED BY (%s) AS\nSELECT %s, '' AS %[2]s FROM (%[4]s)",
		p.SQL(), taskColumn, strings.Join(list, ", "), model)
}

func (p Place) isOfTask() string { return taskColumn + " = " + token.Spark.QuoteText(p.Task) }

// selectAllBut gives the rows of the task, or of the whole attempt, under the names of the table's columns.
func (p Place) selectAllBut(spared []string) string {
	var list []string
	for i, numbered := range sparksql.NumberedNames(len(p.Columns)) {
		if !slices.Contains(spared, p.Columns[i]) {
			list = append(list, numbered+" AS "+token.Spark.QuoteName(p.Columns[i]))
		}
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM " + p.SQL()
	if p.Task == "" {
		return query
	}
	return query + " WHERE " + p.isOfTask()
}

// GivenRows is a query for the task's rows, without the columns that are left to the table.
func (p Place) GivenRows() string { return p.selectAllBut(p.LeftOut) }

// Rows is a query for those of the task's rows that meet a predicate, with all of the table's columns.
func (p Place) Rows(predicate string) string {
	return "SELECT * FROM (" + p.selectAllBut(nil) + ") WHERE " + predicate
}

// RowsOnShelf is a query for the rows that some slices, oldest first, have on a shelf.
// It has one branch for each attempt, in whose table a slice has the rows of only one task.
func RowsOnShelf(shelf engine.Shelf, slicer replace.Slicer, some []sqlgen.Slice) (string, error) {
	var attempts []Place
	slicesIn := map[string][]sqlgen.Slice{}
	for _, slice := range some {
		place, err := PlaceOf(*shelf.Of(slice).Parcel)
		if err != nil {
			return "", err
		}
		if slicesIn[place.SQL()] == nil {
			attempts = append(attempts, place.Of(""))
		}
		slicesIn[place.SQL()] = append(slicesIn[place.SQL()], slice)
	}
	branches := make([]string, len(attempts))
	for i, place := range attempts {
		branches[i] = place.Rows(slicer.Predicate(slicesIn[place.SQL()]...))
	}
	return strings.Join(branches, " UNION ALL "), nil
}

// shelveAndCheck puts the step's rows on the shelf, and runs every guard and check on them there.
// Rows that fail stay where they are, and no parcel ever names their slices.
func (s Step) shelveAndCheck(turn Turn) []string {
	place := s.plan.Shelf.Of(turn.Task)
	// A stray row is stopped on its way, since it could pass for one of an earlier step of the task.
	computed := s.plan.Table.WithColumnNames("(" + s.rowsOf(s.batches) + ")")
	rows := fmt.Sprintf("SELECT checked.*, %s FROM (\n%s\n)", token.Spark.QuoteText(place.Task), s.plan.withoutStrays(computed, s.Slices))
	write := "INSERT INTO " + place.SQL() + "\n" + rows
	if turn.StartsTask {
		write = replace.Where{Table: place.SQL(), Predicate: place.isOfTask()}.Statement(rows)
	}

	check := fmt.Sprintf(`%s,
lakefill_counts AS (
%s
)
SELECT CASE WHEN problem IS NULL THEN 'checked' ELSE %s END AS result FROM (
%s
)`, s.withRows(place.Rows(s.predicate())), s.counts(), raise("problem"), s.firstProblem())
	return []string{write, check}
}

// writesFromShelf reports whether a step can do without a staging table, because its rows are in a table already.
// An atomic run stages them all the same, so that its one write is not planned over every parcel.
func (p *Plan) writesFromShelf() bool {
	_, isShelved := p.Producer.(shelvedRows)
	return isShelved && !p.Request.Atomic
}

// shelvedRows takes the rows from a staged run's shelf.
type shelvedRows struct {
	shelf  engine.Shelf
	reader *sparksql.TableReader
}

func (r shelvedRows) rows(_ context.Context, tasks []engine.Task) (string, error) {
	batch := engine.SlicesOf(tasks)
	place, err := PlaceOf(*r.shelf.Of(batch[0]).Parcel)
	if err != nil {
		return "", err
	}
	return r.reader.Table.WithNumberedNames(place.Rows(r.reader.Slicer().Predicate(batch...))), nil
}

// guards stop a slice that has lost or gained rows on its shelf since the plan looked at it.
func (r shelvedRows) guards(step Step) []guard {
	staged := make([]string, len(step.Slices))
	for i, slice := range step.Slices {
		staged[i] = strconv.FormatInt(r.shelf.Of(slice).RowsAfter, 10)
	}
	isDamaged := failsIf("new <> "+pickBySlice(staged), "the staged rows are no longer intact. Stage the run again")
	return append([]guard{isDamaged}, zoneGuards(step)...)
}

func (shelvedRows) HasChecks() bool { return false }

func (shelvedRows) place(err error) error { return err }
