package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

// givenID is the staged value of an identity or serial column that its sequence would reach last.
type givenID struct {
	column attribute
	value  string
}

// findGivenIDs looks at the columns that have a sequence, and whose values did not come from it.
func (c *commit) findGivenIDs(ctx context.Context) error {
	for _, column := range c.table.attributes {
		if column.sequence == "" || column.Kind != rowcheck.Integer || c.table.keepsValuesOf(column.Name) {
			continue
		}
		var queries []string
		for _, staged := range c.staged {
			if !slices.Contains(staged.Result.Source.LeftOut, column.Name) {
				queries = append(queries, c.table.stagedRows(staged))
			}
		}
		if len(queries) == 0 {
			continue
		}
		ids := "SELECT " + quote(column.Name) + " FROM (" + unionOf(queries) + ") AS lakefill_new"
		// There is no row for a sequence that cycles, or that can reach none of the ids.
		last, err := c.session.texts(ctx, `SELECT CASE WHEN seqincrement > 0 THEN max(id) ELSE min(id) END
			FROM pg_sequence, (`+ids+`) AS given (id)
			WHERE seqrelid = $1::regclass AND NOT seqcycle AND id BETWEEN seqmin AND seqmax GROUP BY seqincrement`, column.sequence)
		if err != nil {
			return err
		}
		if len(last) > 0 {
			c.givenIDs = append(c.givenIDs, givenID{column: column, value: last[0]})
		}
	}
	return nil
}

// advanceSequences moves each sequence past the given ids, so that a later INSERT does not repeat one.
// The table's other writers are held off by now.
func (c *commit) advanceSequences(ctx context.Context) error {
	isUndo := c.staged[0].Result.Source.AreOld // which gives only ids that the table had
	for _, id := range c.givenIDs {
		isPast, err := id.moveSequencePast(ctx, c.session)
		if err != nil {
			return err
		}
		if !isPast && !isUndo {
			c.warn("sequence-behind", fmt.Sprintf(
				"the query gives its own values of %s, and this role may not move the sequence %s past them, "+
					"so a later INSERT may repeat one. Leave the column out of the query, or have the sequence's owner call setval.",
				id.column.Name, id.column.sequence))
		}
	}
	return nil
}

// moveSequencePast gives false if the sequence may be behind the id, and this role may not move it.
// It never moves one back, and moves it by whole steps.
func (id givenID) moveSequencePast(ctx context.Context, s *session) (bool, error) {
	sequence := id.column.sequence
	row, err := s.row(ctx, `SELECT has_sequence_privilege(seqrelid, 'SELECT') AND has_sequence_privilege(seqrelid, 'UPDATE'),
			CASE WHEN has_sequence_privilege(seqrelid, 'SELECT, USAGE')
				THEN (pg_sequence_last_value(seqrelid) - $2::numeric) * seqincrement >= 0 END
		FROM pg_sequence WHERE seqrelid = $1::regclass`, sequence, id.value)
	if err != nil {
		return false, err
	}
	mayMove := isTrue(row, 0)
	isPast := isTrue(row, 1)
	if isPast || !mayMove {
		return isPast, nil
	}
	err = s.execWith(ctx, `SELECT setval(seqrelid, greatest(seqmin, least(seqmax, last_value + steps * seqincrement))::bigint)
		FROM `+sequence+`, pg_sequence,
			LATERAL (SELECT ($2::numeric - last_value) / seqincrement) AS ahead (distance), ceil(distance) AS steps
		WHERE seqrelid = $1::regclass AND distance >= 0`, sequence, id.value)
	return err == nil, err
}
