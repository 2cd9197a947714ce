package driver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// withTable inspects a table in a session of its own. It does nothing for a table that is missing,
// or for no name, because Spark's catalogs are not searched.
func (d *Driver) withTable(ctx context.Context, name sqlgen.TableName, use func(Session, *sparksql.Table) error) error {
	if name == nil {
		return nil
	}
	session, err := d.newSession(ctx, time.UTC)
	if err != nil {
		return err
	}
	defer session.Close()
	table, err := sparksql.Inspect(ctx, session, name)
	if table == nil {
		return err
	}
	return use(session, table)
}

// History reads the stamps on a table's commits, back to the last one that replaced all of its rows.
func (d *Driver) History(ctx context.Context, name sqlgen.TableName) (engine.History, error) {
	var history engine.History
	err := d.withTable(ctx, name, func(session Session, table *sparksql.Table) error {
		log := commitLogOf(ctx, session, table)
		if log == nil || !log.keepsStamps() {
			return nil
		}
		history.Kept = true
		commits, err := log.latest(ctx, sparksql.WholeHistory)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(commits, func(c commit) bool { return c.voidsEarlier }); at >= 0 {
			commits = commits[:at]
		}
		history.Stamps, err = stampsOf(commits)
		return err
	})
	return history, err
}

// Commits gives a run's stamps in one table.
func (d *Driver) Commits(ctx context.Context, name sqlgen.TableName, run string) (sqlgen.TableName, []engine.Stamp, error) {
	var stamps []engine.Stamp
	err := d.withTable(ctx, name, func(session Session, table *sparksql.Table) error {
		log := commitLogOf(ctx, session, table)
		if log == nil {
			return nil
		}
		commits, err := log.all(ctx)
		if err != nil {
			return err
		}
		stamps, err = stampsOf(commits)
		return err
	})
	return name, slices.DeleteFunc(stamps, func(stamp engine.Stamp) bool { return stamp.ID != run }), err
}

// expiringTagsQuery gives each tag's name, and the time in milliseconds until which it is kept.
const expiringTagsQuery = `SELECT name, unix_millis(committed_at) + max_reference_age_in_ms FROM %s JOIN %s USING (snapshot_id)
WHERE type = 'TAG' AND max_reference_age_in_ms IS NOT NULL ORDER BY 2, 1`

// Leftovers lists Iceberg's tags, and shelves that have no record.
// A Delta table's old data is VACUUM's, and staging tables are found by their journals.
func (d *Driver) Leftovers(ctx context.Context, name sqlgen.TableName) ([]engine.Leftover, error) {
	var leftovers []engine.Leftover
	err := d.withTable(ctx, name, func(session Session, table *sparksql.Table) (err error) {
		leftovers, err = d.unrecordedShelves(ctx, session, name)
		if err != nil || table.Provider != sparksql.Iceberg {
			return err
		}
		refs := sparksql.IcebergMetadataTable(table.FullName, "refs")
		snapshots := sparksql.IcebergMetadataTable(table.FullName, "snapshots")
		rows, err := session.Rows(ctx, fmt.Sprintf(expiringTagsQuery, refs, snapshots))
		if err != nil {
			return err
		}
		for _, row := range rows {
			tag := row.Text(0)
			run := icebergtag.RunOf(tag)
			if run == "" {
				continue
			}
			leftovers = append(leftovers, engine.Leftover{
				Table:     name.String(),
				What:      "tag " + tag,
				Run:       run,
				IsHarmful: table.IsInTableBucket(),
				KeptUntil: time.UnixMilli(sparksql.IntegerOf(row.Text(1))),
				Remove:    func(ctx context.Context) error { return d.dropTag(ctx, name, tag) },
			})
		}
		return nil
	})
	return leftovers, err
}

func (d *Driver) dropTag(ctx context.Context, name sqlgen.TableName, tag string) error {
	return d.withTable(ctx, name, func(session Session, table *sparksql.Table) error {
		return changeTag(ctx, session, "ALTER TABLE "+table.SQL+" DROP TAG IF EXISTS "+token.Spark.QuoteName(tag))
	})
}
