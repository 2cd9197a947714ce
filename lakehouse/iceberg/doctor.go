package iceberg

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/lake"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Diagnose stops at the first check that fails, since each needs the one before.
func (d *driver) Diagnose(ctx context.Context, job *sqlgen.Job) (checks []engine.Check) {
	passes := func(name, detail, remedy string, err error) bool {
		check := engine.Checked(name, detail, remedy, err)
		if cause, own, found := strings.Cut(check.Detail, "\n  "); found {
			check.Detail, check.Remedy = cause, own+"."
		}
		checks = append(checks, check)
		return check.OK
	}
	if !passes("compute", "it runs queries", "", d.Query(ctx, "SELECT 1", engine.Discard{})) {
		return checks
	}
	if !d.catalog.InProcess() && !passes("catalog", "it answers, and accepts the credentials", "", d.catalog.Reach(ctx)) || job == nil {
		return checks
	}
	tbl, err := d.catalog.Load(ctx, job.Table)
	if err == nil && (tbl == nil || lake.IsLocal(dataDirOf(tbl))) {
		err = d.Query(ctx, "SELECT * FROM "+d.Dialect().QuoteName(job.Table...)+" LIMIT 0", engine.Discard{})
	}
	if passes("table", job.TableName()+" can be read", "Check its name, or let run create it.", err) && tbl != nil && !lake.IsLocal(dataDirOf(tbl)) {
		passes("storage", dataDirOf(tbl)+" can be written and read", "", probe(ctx, tbl))
	}
	return checks
}

// probe stores an object that no snapshot refers to, and deletes it again.
func probe(ctx context.Context, tbl *table.Table) error {
	store, location := lake.StoreOf(ctx, tbl), dataDirOf(tbl)+"/.lakefill-doctor-"+randomName()
	if err := store.Write(ctx, location, []byte("lakefill doctor\n")); err != nil {
		return err
	}
	_, err := store.ReadAll(ctx, location)
	return errors.Join(err, store.Remove(context.WithoutCancel(ctx), location))
}
