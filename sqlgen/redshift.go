package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// No form uses TRUNCATE, which commits the open transaction.
var redshift = warehouse{
	dialect: token.Redshift, fold: strings.ToLower, raise: raiseByCast, usual: "delete-insert",
	strategies: map[string]strategy{
		"delete-insert": {
			notice: []string{"lakefill: for Redshift. Each step is one transaction, which any failure rolls back.", redshiftAlone},
			write: func(s *warehouseScript, batches [][]Slice) []string {
				return s.redshiftTransaction(s.redshiftReplace(s.table(""), batches[0]))
			},
		},
		"load-time": {
			notice:    []string{"lakefill: for Redshift. Each step inserts its rows and then deletes the slice's older loads, in one transaction.", redshiftAlone},
			loadTimes: true, write: redshiftLoadTime,
		},
		"view-swap": {
			notice: []string{
				"lakefill: for Redshift, where the table is a late-binding view of one whose name ends in _data.",
				"One transaction copies that, replaces the range in the copy, and renames it. The old one stays as _previous until the next run.",
				"The copy has none of its grants, primary keys or foreign keys. Stop other writers first.",
			},
			atOnce: true, write: redshiftViewSwap,
		},
	},
}

const redshiftAlone = "Run one step at a time, and run it again after error 1023."

func (s *warehouseScript) redshiftTransaction(statements []string) []string {
	return slices.Concat([]string{"BEGIN", "SET LOCAL timezone TO " + s.zone()}, statements, []string{"COMMIT"})
}

func (s *warehouseScript) redshiftStaged(batch []Slice, writes ...string) []string {
	return slices.Concat([]string{"CREATE TEMPORARY TABLE " + rowsName + " " + s.rows(batch), s.guards(batch)}, writes, []string{"DROP TABLE " + rowsName})
}

func (s *warehouseScript) redshiftReplace(table string, batch []Slice) []string {
	return s.redshiftStaged(batch, "DELETE FROM "+table+" WHERE "+s.where(batch), s.insert(table))
}

func redshiftLoadTime(s *warehouseScript, batches [][]Slice) []string {
	batch, table, load := batches[0], s.table(""), s.dialect.QuoteName(s.job.Audit[0])
	first := fmt.Sprintf("(SELECT min(%s) FROM %s)", load, rowsName)
	return s.redshiftTransaction(s.redshiftStaged(batch,
		s.failing(batch, "the query returned rows with no load time", rowsName+" WHERE "+load+" IS NULL", "count(*) > 0"),
		s.failing(batch, "old rows are no older than this load, and would stay", fmt.Sprintf("%s WHERE %s AND %s >= %s", table, s.where(batch), load, first), "count(*) > 0"),
		s.insert(table),
		fmt.Sprintf("DELETE FROM %s WHERE %s AND CASE WHEN %s >= %s THEN 0 ELSE 1 END = 1", table, s.where(batch), load, first),
	))
}

func redshiftViewSwap(s *warehouseScript, batches [][]Slice) []string {
	data, next := s.table("_data"), s.table("_data_stage")
	statements := []string{
		"DROP TABLE IF EXISTS " + next,
		fmt.Sprintf("CREATE TABLE %s (LIKE %s INCLUDING DEFAULTS)", next, data),
		fmt.Sprintf("INSERT INTO %s SELECT * FROM %s", next, data),
	}
	for _, batch := range batches {
		statements = append(statements, s.redshiftReplace(next, batch)...)
	}
	all := slices.Concat(batches...)
	outside := " WHERE CASE WHEN " + s.where(all) + " THEN 0 ELSE 1 END = 1"
	return s.redshiftTransaction(append(statements,
		s.failing(all, "the copy lacks rows outside the range, of which it has", next+outside, "count(*) <> (SELECT count(*) FROM "+data+outside+")"),
		"DROP TABLE IF EXISTS "+s.table("_data_previous"),
		"ALTER TABLE "+data+" RENAME TO "+s.bareTable("_data_previous"),
		"ALTER TABLE "+next+" RENAME TO "+s.bareTable("_data"),
		"CREATE OR REPLACE VIEW "+s.table("")+" AS SELECT * FROM "+data+" WITH NO SCHEMA BINDING",
	))
}
