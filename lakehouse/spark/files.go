package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/spark/internal/connect"
	"github.com/lakefill/lakefill/sqlgen"
)

// files replaces the partitions of a table that is only folders of files: Parquet, ORC or Hive.
type files struct {
	table      *table
	slicer     *slicer
	hasOptions bool
	before     map[int64]tally // by the slice's start
}

func newFiles(tbl *table, s *slicer, hasOptions bool) *files {
	for _, field := range tbl.partitions {
		s.partitions = append(s.partitions, field.column)
	}
	return &files{table: tbl, slicer: s, hasOptions: hasOptions, before: map[int64]tally{}}
}

// Spark never reuses a file's name, so the names show another writer without a read of the rows.
var fileNames = probe{"input_file_name()", "concat(min(lakefill_value), max(lakefill_value))"}

func (f *files) ownMode() string {
	return f.table.property("Storage Properties", "partitionOverwriteMode")
}

func (f *files) assess(d *engine.Description) {
	d.Strategy = "dynamic INSERT OVERWRITE"
	refuse := func(cause, remedy string) { d.Refusals = append(d.Refusals, cause+".\n  "+remedy) }
	keys := connect.Names(f.slicer.columns)
	missing := slices.DeleteFunc(keys, func(name string) bool { return slices.Contains(f.slicer.partitions, name) })
	switch {
	case len(f.slicer.partitions) == 0:
		refuse("this "+f.table.provider+" table has no partitions, so even a dynamic overwrite would replace all of it",
			"Partition it by "+missing[0]+", or convert it to Delta or Iceberg.")
	case len(missing) > 0:
		refuse(fmt.Sprintf("this %s table is partitioned by %s and not by %s, so a partition may be coarser than a slice, and an overwrite would erase the rest of it",
			f.table.provider, quoteNames(f.slicer.partitions), quoteNames(missing)),
			"Name the table's own date columns in partition, with the grain that they have.")
	case f.ownMode() != "" && f.ownMode() != "dynamic":
		refuse("the table's OPTIONS set partitionOverwriteMode to "+f.ownMode()+", which beats every setting and would delete its other partitions",
			"Recreate the table without that option.")
	default:
		d.Hazards = append(d.Hazards, engine.Hazard{Name: "non-atomic", Message: "a " + f.table.provider +
			" table has no transactions: Spark deletes each partition and then moves the new one in. A reader may see it missing, and if Spark crashes just then it stays so until the run is resumed."})
	}
}

func (f *files) begin(ctx context.Context, all []sqlgen.Slice) ([]tally, error) {
	tallies, err := f.slicer.tallyTable(ctx, f.table.sql, all, fileNames)
	for i, t := range tallies {
		f.before[all[i].Start.Unix()] = t
	}
	return tallies, err
}

func (f *files) changed(ctx context.Context, some []sqlgen.Slice) ([]bool, error) {
	if err := f.table.refresh(ctx); err != nil {
		return nil, err
	}
	tallies, err := f.slicer.tallyTable(ctx, f.table.sql, some, fileNames)
	changed := make([]bool, len(tallies))
	for i, now := range tallies {
		changed[i] = !maps.Equal(now.findings, f.before[some[i].Start.Unix()].findings)
	}
	return changed, err
}

func (f *files) replace(ctx context.Context, w write) error {
	err := f.table.session.Set(ctx, map[string]string{"spark.sql.sources.partitionOverwriteMode": "dynamic", "hive.exec.dynamic.partition.mode": "nonstrict"})
	if err != nil {
		return err
	}
	// Stopping Spark between its delete and its move would lose the partition, so a mere copy runs to its end.
	uninterrupted := context.WithoutCancel(ctx)
	if w.staged {
		ctx = uninterrupted
	}
	pin := ""
	if f.hasOptions && f.ownMode() == "" { // Spark rejects a pin that is spelled unlike the table's own
		pin = " WITH (partitionOverwriteMode='dynamic')"
	}
	if err := f.table.session.Exec(ctx, fmt.Sprintf("INSERT OVERWRITE TABLE %s%s PARTITION (%s) %s", f.table.sql, pin, quoteNames(f.slicer.partitions), w.rows)); err != nil {
		return err
	}
	if err := f.clearStale(uninterrupted, w); err != nil {
		return err
	}
	return f.verify(uninterrupted, w)
}

// clearStale empties the partitions that got no new rows, which a dynamic overwrite leaves as they were.
func (f *files) clearStale(ctx context.Context, w write) error {
	// Dropping a partition of an external table would leave its files to be found again.
	data := slices.DeleteFunc(connect.Names(f.table.columns), func(name string) bool { return slices.Contains(f.slicer.partitions, name) })
	for i, s := range w.slices {
		for _, partition := range slices.Sorted(maps.Keys(f.before[s.Start.Unix()].findings)) {
			if _, replaced := w.tallies[i].findings[partition]; replaced {
				continue
			}
			statement := fmt.Sprintf("ALTER TABLE %s DROP IF EXISTS %s", f.table.sql, partition)
			if f.table.details["Type"] != "MANAGED" {
				statement = fmt.Sprintf("INSERT OVERWRITE TABLE %s %s SELECT %s FROM (%s) WHERE false", f.table.sql, partition, quoteNames(data), w.rows)
			}
			if err := f.table.session.Exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	return nil
}

// verify counts the rows again, because some cloud committers append when they are told to overwrite.
func (f *files) verify(ctx context.Context, w write) error {
	tallies, err := f.slicer.tallyTable(ctx, f.table.sql, w.slices, countOnly)
	for i, now := range tallies {
		if now.rows != w.tallies[i].rows {
			return fmt.Errorf("after the write, %s holds %s rows instead of %s\n  Look for another writer, a query that is not repeatable, or an output committer without dynamic overwrite",
				w.slices[i], humanize.Comma(now.rows), humanize.Comma(w.tallies[i].rows))
		}
	}
	return err
}

func (f *files) landed(ctx context.Context, w write) (bool, error) { return unstampedLanded(ctx, f, w) }

// unstampedLanded can only show that a write did not land, by finding its slices unchanged.
func unstampedLanded(ctx context.Context, f format, w write) (bool, error) {
	changed, err := f.changed(ctx, w.slices)
	if slices.Contains(changed, true) {
		err = errors.New("its rows are no longer the old ones")
	}
	return false, err
}
