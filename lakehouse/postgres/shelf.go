package postgres

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// This file finds and removes what staged runs keep. shelving.go puts rows there, and reads them.
//
// A parcel is two tables in lakefill's own schema, which one transaction makes: one has its rows, and the other its record.
// Both are shared like the rows of an undo, so a role needs no new grant, and sees only the parcels of its own tables.
// Neither depends on the job's table, and older releases pass over them.

// The name of a parcel's tables is the prefix, the id of its run, a hash, and one of the suffixes.
const (
	parcelPrefix       = "lakefill_staged_"
	parcelRowsSuffix   = "_rows"
	parcelRecordSuffix = "_record"
	parcelHashPattern  = "_[0-9a-f]{8}"
	// ofParcel matches the names of both.
	ofParcel = "^" + parcelPrefix + ".+" + parcelHashPattern + "(" + parcelRowsSuffix + "|" + parcelRecordSuffix + ")$"
)

// parcelRecordVersion is that of a record table's row, and of the place that its parcel names.
const parcelRecordVersion = 1

var _ engine.Shelver = (*driver)(nil)

// parcelName is the name of a parcel's tables, up to their suffix. It is the same for each try to store that parcel.
func parcelName(parcel engine.Parcel) string {
	hash := sha256.Sum256([]byte(parcel.Encode()))
	return fmt.Sprintf("%s_%x", startOfParcelNames(parcel.ID), hash[:4])
}

// startOfParcelNames also starts those of the run's jobs, if it is a pipeline's.
func startOfParcelNames(run string) string {
	const longestID = 31 // which leaves room for the hash and the suffix
	return parcelPrefix + run[:min(len(run), longestID)]
}

// storeRecord makes the table with a parcel's record. It needs a transaction.
func (o ownSchema) storeRecord(ctx context.Context, s *session, name, target string, parcel engine.Parcel) error {
	create, err := o.createTable(ctx, s)
	if err != nil {
		return err
	}
	record := o.table(name + parcelRecordSuffix)
	if err := s.exec(ctx, create+record+" (version int NOT NULL, target text NOT NULL, parcel text NOT NULL)"); err != nil {
		return err
	}
	err = s.execWith(ctx, "INSERT INTO "+record+" VALUES ($1, $2, $3)", fmt.Sprint(parcelRecordVersion), target, parcel.Encode())
	if err != nil {
		return err
	}
	return shareNewCopy(ctx, s, target, record)
}

func (d *driver) NoteParcel(ctx context.Context, parcel engine.Parcel) error {
	return d.withRecordedName(ctx, parcel.Table, func(s *session, target string) error {
		return s.inTransaction(ctx, func() error {
			if err := s.exec(ctx, "SELECT pg_advisory_xact_lock("+lockSpace+", 0)"); err != nil {
				return err
			}
			if err := d.own.install(ctx, s); err != nil {
				return err
			}
			return d.own.storeRecord(ctx, s, parcelName(parcel), target, parcel)
		})
	})
}

// Parcels gives each with the full name of its table, so that another search_path cannot lead to another table.
func (d *driver) Parcels(ctx context.Context, table sqlgen.TableName, run string) ([]engine.Parcel, error) {
	var parcels []engine.Parcel
	err := d.withRecordedName(ctx, table, func(s *session, target string) error {
		stored, err := d.own.storedParcels(ctx, s, run)
		for _, one := range stored {
			if target == "" || one.target == target {
				parcels = append(parcels, one.Parcel)
			}
		}
		return err
	})
	return parcels, err
}

// storedParcel is a parcel as its record table has it.
type storedParcel struct {
	engine.Parcel
	name   string // of its tables, up to their suffix
	target string
}

// storedParcels reads those of a run and its jobs or, for "", all that this role may read.
func (o ownSchema) storedParcels(ctx context.Context, s *session, run string) ([]storedParcel, error) {
	records, err := s.query(ctx, "SELECT relname, has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')"+
		fromRelations+`WHERE CASE WHEN `+isParcelTable+` AND starts_with(relname, $2) AND relname ~ '`+parcelRecordSuffix+`$'
			THEN pg_relation_size(c.oid) > 0 END ORDER BY 1`, o.name, startOfParcelNames(run))
	if err != nil {
		return nil, err
	}
	var parcels []storedParcel
	for _, record := range records {
		mayRead := isTrue(record, 1)
		if !mayRead && run != "" {
			return nil, o.deniedShelf(ctx, s, run)
		}
		if !mayRead {
			continue
		}
		found, err := o.readRecord(ctx, s, strings.TrimSuffix(record.Text(0), parcelRecordSuffix))
		if err != nil {
			return nil, err
		}
		parcels = append(parcels, found...)
	}
	return parcels, nil
}

// isParcelTable is a condition on a table c in a schema n, where $1 is lakefill's own.
const isParcelTable = "nspname = $1 AND relkind = 'r' AND relname ~ '" + ofParcel + "'"

// readRecord gives one parcel, or none if that has just been discarded.
func (o ownSchema) readRecord(ctx context.Context, s *session, name string) ([]storedParcel, error) {
	record := o.table(name + parcelRecordSuffix)
	rows, err := s.query(ctx, "SELECT version, target, parcel, (parse_ident(target))[1], (parse_ident(target))[2] FROM "+record)
	if err != nil || len(rows) == 0 {
		return nil, unlessMissing(err)
	}
	row := rows[0]
	if version := number(row, 0); version > parcelRecordVersion {
		return nil, fmt.Errorf("%s has a row of version %d, from a newer lakefill: upgrade", record, version)
	}
	parcel, err := engine.DecodeParcel(row.Text(2))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", record, err)
	}
	parcel.Table = []string{row.Text(3), row.Text(4)}
	return []storedParcel{{Parcel: parcel, name: name, target: row.Text(1)}}, nil
}

// deniedShelf is the error for a role that had no rights on the table when the run was staged.
func (o ownSchema) deniedShelf(ctx context.Context, s *session, run string) error {
	grants, err := s.texts(ctx, `SELECT format('GRANT SELECT, TRUNCATE ON %s TO %I',
			string_agg(format('%I.%I', nspname, relname), ', ' ORDER BY relname), current_user)`+fromRelations+
		"WHERE "+isParcelTable+" AND starts_with(relname, $2) AND NOT has_table_privilege(c.oid, 'SELECT') GROUP BY relowner"+`
		UNION ALL SELECT format('GRANT USAGE ON SCHEMA %I TO %I', $1, current_user) WHERE NOT has_schema_privilege($1::text, 'USAGE')`,
		o.name, startOfParcelNames(run))
	if err != nil {
		return err
	}
	return fmt.Errorf("another role has staged the rows of run %s\n  Have their owner run:%s", run, toPaste(grants...))
}

// Discard goes parcel by parcel, since a server has only so many locks. A shelf that lacks one is never published.
func (d *driver) Discard(ctx context.Context, shelf engine.Shelf) error {
	err := d.pool.with(ctx, func(s *session) error {
		stored, err := d.own.storedParcels(ctx, s, shelf.ID)
		if err != nil {
			return err
		}
		isOfOtherRun := func(parcel storedParcel) bool { return parcel.ID != shelf.ID }
		for _, parcel := range slices.DeleteFunc(stored, isOfOtherRun) {
			if err := d.own.discardTables(ctx, s, parcel.name+parcelRecordSuffix, parcel.name+parcelRowsSuffix); err != nil {
				return err
			}
		}
		return nil
	})
	return d.explainDenied(ctx, err)
}

// discardTables first takes them out of any publication that has come since, to which a TRUNCATE would be sent.
func (o ownSchema) discardTables(ctx context.Context, s *session, names ...string) error {
	return s.inTransaction(ctx, func() error {
		if err := s.exec(ctx, setLockTimeout("30s")); err != nil {
			return err
		}
		if err := o.withdraw(ctx, s); err != nil {
			return err
		}
		for _, name := range names {
			if err := discard(ctx, s, o.table(name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// emptiedParcels lists the tables of those that have no record any more: another role has discarded them, or a crash.
func (o ownSchema) emptiedParcels(ctx context.Context, s *session) ([]string, error) {
	return s.texts(ctx, "SELECT format('%I.%I', nspname, relname)"+fromRelations+`
		WHERE CASE WHEN `+isParcelTable+" THEN "+mayFree+` AND NOT EXISTS (
			SELECT FROM pg_class record WHERE record.relnamespace = n.oid
			AND CASE WHEN record.relname = regexp_replace(c.relname, '`+parcelRowsSuffix+`$', '`+parcelRecordSuffix+`')
				THEN pg_relation_size(record.oid) > 0 END) END ORDER BY 1`, o.name)
}
