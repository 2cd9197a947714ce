package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

func (d *driver) History(ctx context.Context, table sqlgen.TableName) (engine.History, error) {
	_, stamps, err := d.Commits(ctx, table, "")
	return engine.History{Kept: true, KeptApart: true, Stamps: stamps}, err
}

// withRecordedName lends a session, with a table's name as lakefill's own tables have it. That is "" for no table, which means all.
func (d *driver) withRecordedName(ctx context.Context, table sqlgen.TableName, use func(s *session, name string) error) error {
	err := d.pool.with(ctx, func(s *session) error {
		if table == nil {
			return use(s, "")
		}
		found, err := resolve(ctx, s, table)
		if err != nil {
			return err
		}
		return use(s, found.sql)
	})
	return d.explainDenied(ctx, err)
}

// commitRow is a row of the commits table, as far as its stamp needs it.
type commitRow struct {
	id        string
	stamp     string
	committed time.Time
	version   int64
	sums      string
	table     sqlgen.TableName
}

// Commits gives those of every run if run is "".
func (d *driver) Commits(ctx context.Context, table sqlgen.TableName, run string) (sqlgen.TableName, []engine.Stamp, error) {
	var found sqlgen.TableName
	var stamps []engine.Stamp
	err := d.withRecordedName(ctx, table, func(s *session, name string) error {
		rows, err := d.own.commitRows(ctx, s, name, run)
		if err != nil {
			return unlessMissing(err)
		}
		mayChangeValues := true
		if name != "" {
			mayChangeValues, err = hasHooks(ctx, s, name)
			if unlessMissing(err) != nil { // the table may have been dropped
				return err
			}
		}
		for _, row := range rows {
			stamp, err := d.own.stampOf(row, mayChangeValues)
			if err != nil {
				return err
			}
			found = row.table
			stamps = append(stamps, stamp)
		}
		return nil
	})
	return found, stamps, err
}

// commitRows lists those of a table and a run, oldest first. For either, "" means all.
func (o ownSchema) commitRows(ctx context.Context, s *session, table, run string) ([]commitRow, error) {
	rows, err := s.query(ctx, `SELECT id, stamp, (extract(epoch FROM committed_at) * 1000)::bigint, version, sums,
			(parse_ident(target))[1], (parse_ident(target))[2]
		FROM `+o.commits()+" WHERE $1 IN (target, '') AND $2 IN (run, '') ORDER BY id", table, run)
	var commits []commitRow
	for _, row := range rows {
		commits = append(commits, commitRow{
			id:        row.Text(0),
			stamp:     row.Text(1),
			committed: time.UnixMilli(number(row, 2)),
			version:   number(row, 3),
			sums:      row.Text(4),
			table:     sqlgen.TableName{row.Text(5), row.Text(6)},
		})
	}
	return commits, err
}

// stampOf decodes a commit's stamp. A commit with no shape summed its staged rows and not the table's,
// so its slices get a checksum only if no trigger can have changed their values on the way.
func (o ownSchema) stampOf(row commitRow, mayChangeValues bool) (engine.Stamp, error) {
	if row.version > recordWithSelection {
		const message = "%s has a row of version %d, from a newer lakefill: upgrade to write to this table"
		return engine.Stamp{}, fmt.Errorf(message, o.commits(), row.version)
	}
	stamp, err := engine.DecodeStamp(row.stamp, row.committed)
	if err != nil {
		return engine.Stamp{}, err
	}
	stamp.After = engine.Version(row.id)
	recorded, err := o.decodeSums(row.sums)
	if err != nil {
		return engine.Stamp{}, err
	}
	if recorded.shape == nil && mayChangeValues {
		return stamp, nil
	}
	prefix := ""
	if stamp.Slicing != nil && sqlgen.Grain(stamp.Slicing.Grain) == sqlgen.Value {
		prefix = valuePrefix
	}
	for i, slice := range stamp.Slices {
		stamp.Slices[i].Checksum = recorded.sums[prefix+slice.Start].checksum()
	}
	return stamp, nil
}

func (d *driver) Leftovers(ctx context.Context, table sqlgen.TableName) ([]engine.Leftover, error) {
	var found []engine.Leftover
	err := d.withRecordedName(ctx, table, func(s *session, name string) error {
		abandoned, err := abandonedStaging(ctx, s)
		if err != nil {
			return err
		}
		found = d.asLitter(abandoned, "staging table")

		discarded, err := d.own.emptiedParcels(ctx, s)
		if err != nil {
			return err
		}
		found = append(found, d.asLitter(discarded, "emptied table of new rows")...)

		emptied, err := d.own.emptiedTables(ctx, s)
		if err != nil {
			return unlessMissing(err)
		}
		found = append(found, d.asLitter(emptied, "emptied table of old rows")...)

		kept, err := d.keptForUndo(ctx, s, name)
		found = append(found, kept...)
		return unlessMissing(err)
	})
	return found, err
}

// emptiedTables lists the tables of old rows that another role's clean has emptied, or a crash.
// A crash empties the unlogged ones, and the records of their commits too.
func (o ownSchema) emptiedTables(ctx context.Context, s *session) ([]string, error) {
	selectNames := "SELECT format('%I.%I', nspname, relname)" + fromRelations
	return s.texts(ctx, selectNames+", "+o.commits()+", jsonb_array_elements_text(sums -> '"+emptiedKey+`' -> 'tables') AS name
		WHERE `+isNamed("name")+" AND "+mayDrop+` AND CASE WHEN relname = (parse_ident(name))[2] THEN pg_relation_size(c.oid) = 0 END
		AND NOT relispartition
		UNION `+selectNames+`WHERE nspname = $1 AND relkind = 'r' AND relpersistence = 'u' AND relname ~ '`+keptInOwnSchema+`'
		AND `+mayDrop+" AND split_part(relname, '_', 3) NOT IN (SELECT id::text FROM "+o.commits()+")", o.name)
}

// asLitter makes leftovers of tables that nothing needs.
func (d *driver) asLitter(tables []string, what string) []engine.Leftover {
	var leftovers []engine.Leftover
	for _, name := range tables {
		remove := func(ctx context.Context) error {
			return d.pool.with(ctx, func(s *session) error { return discard(ctx, s, name) })
		}
		leftovers = append(leftovers, engine.Leftover{Table: name, What: what, Remove: remove})
	}
	return leftovers
}

// keptForUndo lists the old rows of each commit of a table or, for "", of all.
// It leaves out what is another role's alone: the kept rows of a table from which this one may not delete.
func (d *driver) keptForUndo(ctx context.Context, s *session, table string) ([]engine.Leftover, error) {
	rows, err := s.query(ctx, "SELECT id, target, run, extract(epoch FROM kept_until)::bigint FROM "+d.own.commits()+
		` WHERE $1 IN (target, '') AND kept IS NOT NULL AND (
			EXISTS (SELECT`+fromRelations+"WHERE "+isNamed("target")+` AND has_table_privilege(c.oid, 'DELETE'))
			OR NOT EXISTS (SELECT`+fromRelations+", jsonb_array_elements_text(kept) AS name WHERE "+isNamed("name")+" AND NOT "+mayDrop+`))
		ORDER BY id`, table)
	var leftovers []engine.Leftover
	for _, row := range rows {
		commitID := row.Text(0)
		leftovers = append(leftovers, engine.Leftover{
			Table:     row.Text(1),
			What:      "old rows " + keptName(commitID, "*"),
			Run:       row.Text(2),
			KeptUntil: time.Unix(number(row, 3), 0),
			Remove:    func(ctx context.Context) error { return d.dropOldRows(ctx, commitID) },
		})
	}
	return leftovers, err
}

func (d *driver) dropOldRows(ctx context.Context, commitID string) error {
	err := d.pool.with(ctx, func(s *session) error {
		return s.inTransaction(ctx, func() error {
			if err := d.own.checkMayUseKept(ctx, s, commitID, "TRUNCATE"); err != nil {
				return err
			}
			if err := d.own.withdraw(ctx, s); err != nil {
				return err
			}
			return d.own.dropKeptTables(ctx, s, commitID)
		})
	})
	return d.explainDenied(ctx, err)
}
