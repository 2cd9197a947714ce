package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

var _ sqlengine.Shelver[stagingTable] = (*format)(nil)

// place is a parcel's Place. It is stored, as JSON.
type place struct {
	// Rows names the table in lakefill's own schema. That has all the columns but the generated ones.
	Rows string `json:"rows"`
	// Drawn lists the identity columns whose values there only stand for those that the publishing draws.
	Drawn []string `json:"drawn,omitempty"`
	// Unchanged lists the columns that a fill must leave as they are.
	Unchanged []string `json:"unchanged,omitempty"`
}

func (p place) encode() string {
	encoded, _ := json.Marshal(p) // strings cannot fail
	return string(encoded)
}

func placeOf(parcel engine.Parcel) (place, error) {
	var decoded place
	if err := json.Unmarshal([]byte(parcel.Place), &decoded); err != nil {
		return place{}, fmt.Errorf("the record of run %s is damaged: %w", parcel.ID, err)
	}
	return decoded, nil
}

func (f *format) RowsAt(parcel engine.Parcel) (string, error) {
	at, err := placeOf(parcel)
	return "SELECT * FROM " + f.driver.own.table(at.Rows), err
}

// shelvedPlace gives where a slice is on the shelf for which the table was opened. It is the zero value if there is none.
func (f *format) shelvedPlace(slice sqlgen.Slice) place {
	unshelve, _ := f.request.Producer.(engine.Unshelve)
	parcel := unshelve.Shelf.Of(slice).Parcel
	if parcel == nil {
		return place{}
	}
	at, _ := placeOf(*parcel) // which RowsAt reports
	return at
}

// drawnAtPublishing lists the columns of a shelved slice that the table is still to fill.
func (f *format) drawnAtPublishing(slice sqlgen.Slice) ([]string, error) {
	drawn := f.shelvedPlace(slice).Drawn
	for _, name := range drawn {
		if column, _ := findAttribute(f.table.attributes, name); column.expression == "" {
			return nil, fmt.Errorf("they leave %s to the table, where it is no longer an identity column", name)
		}
	}
	return drawn, nil
}

// stagingOnly is a strategy in a run that publishes nothing, and so has no use for partitions that are ready to be attached.
type stagingOnly struct{ strategy }

func (stagingOnly) stage(ctx context.Context, s *session, st *stager, rows sqlengine.Rows, batch []sqlgen.Slice) (stagingTable, error) {
	return unloggedStaging{}.stage(ctx, s, st, rows, batch)
}

func (stagingOnly) prepare(context.Context, *session, *stager, []stagedSlice) error { return nil }

// assessShelving says what a staged run cannot promise here.
func (f *format) assessShelving(ctx context.Context, s *session, compute engine.Compute, description *engine.Description) error {
	if !f.request.Shelve {
		return nil
	}
	publications, err := publicationsOver(ctx, s, f.driver.own.name)
	if err != nil {
		return err
	}
	if len(publications) > 0 {
		description.Warn("unlogged-staging", "the staged rows are unlogged here, so that the publication "+publications[0]+
			" does not take them in. A crash or a failover of the server empties them, and the run must then be staged again.")
	}
	if !f.table.exists() || !compute.Checks.Any() {
		return nil
	}
	mayChangeValues, err := hasHooks(ctx, s, f.table.holder.sql)
	if mayChangeValues {
		description.Warn("trigger-values", "the table has triggers or rules. "+
			"If they change values as the rows are published, the job's checks are not run again on those.")
	}
	return err
}

// Shelve goes through the lease's session, so a run that has lost its lease adds nothing to the shelf.
func (f *format) Shelve(ctx context.Context, staged []stagedSlice, parcel engine.Parcel) error {
	own := f.driver.own
	name := parcelName(parcel)
	at := place{Rows: name + parcelRowsSuffix, Drawn: staged[0].Result.Handle.leftToTable, Unchanged: f.publisher.work.Unchanged}
	parcel.Place = at.encode()
	err := f.publisher.lease.with(func(s *session) error {
		return s.inTurn(ctx, f.table.relation, func() error {
			oid, err := oidOf(ctx, s, own.table(at.Rows))
			if isStored := oid != ""; err != nil || isStored {
				return err
			}
			if err := f.storeRows(ctx, s, own.table(at.Rows), staged); err != nil {
				return err
			}
			if err := dropSingleStagings(ctx, s, staged); err != nil {
				return err
			}
			return own.storeRecord(ctx, s, name, f.table.sql, parcel)
		})
	})
	return f.driver.explainDenied(ctx, classify(err))
}

// storeRows copies the slices into a new table that outlasts a crash. It needs a transaction.
func (f *format) storeRows(ctx context.Context, s *session, into string, staged []stagedSlice) error {
	t := f.table
	create, err := f.driver.own.createTable(ctx, s)
	if err != nil {
		return err
	}
	columns := listOf(t.withoutGenerated(t.columns))
	if err := s.exec(ctx, create+into+" AS SELECT "+columns+" FROM "+staged[0].Result.Relation+" WITH NO DATA"); err != nil {
		return err
	}
	for _, one := range staged {
		copied, err := s.write(ctx, t.insertion(into, t.stagedRows(one), nil))
		if err != nil {
			return err
		}
		if copied != one.Rows {
			const message = "%s was checked with %d rows, and %d are there to keep\n  " + emptiedRemedy
			return pace.Final{Err: fmt.Errorf(message, one.Task.Slice, one.Rows, copied)}
		}
	}
	// The slices are read one by one, and each would otherwise scan them all.
	if key := t.withoutGenerated(t.keyColumns); len(staged) > 1 && len(key) > 0 {
		if err := s.exec(ctx, "CREATE INDEX ON "+into+" ("+listOf(key)+")", "ANALYZE "+into); err != nil {
			return err
		}
	}
	return shareNewCopy(ctx, s, t.sql, into)
}

func (t *table) withoutGenerated(columns []rowcheck.Column) []rowcheck.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(column rowcheck.Column) bool { return t.attributeOf(column).generated })
}
