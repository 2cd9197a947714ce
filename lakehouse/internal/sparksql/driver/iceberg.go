package driver

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// icebergFormat replaces by a predicate where slices are whole files, and otherwise merges. It tags snapshots for an undo.
type icebergFormat struct {
	versioned
	server server
	canTag bool
	merges bool
}

func newIcebergFormat(ctx context.Context, session Session, reader *sparksql.TableReader, server server) *icebergFormat {
	log := newIcebergLog(ctx, session, reader.Table)
	extensions, _ := session.Setting(ctx, "spark.sql.extensions") // the next statement reports any trouble
	hasExtensions := strings.Contains(extensions, "IcebergSparkSessionExtensions")
	return &icebergFormat{
		versioned: newVersioned(session, reader, log),
		server:    server,
		canTag:    hasExtensions && !reader.Table.IsInTableBucket() && !reader.Table.IsInNessie(),
	}
}

func (f *icebergFormat) assess(d *engine.Description) {
	d.Strategy = "REPLACE WHERE on Iceberg"
	if why := f.whyMerge(d); why != "" {
		f.merges = true
		d.Strategy = "MERGE on Iceberg, since " + why
	}
	if d.Exists {
		d.Streaming = sparksql.StreamingNote("stops Spark's streaming readers of this table", "streaming-skip-overwrite-snapshots")
	}

	if f.table.IsBehindNessiesREST() {
		d.Refuse("Nessie's REST endpoint shows Spark only the table's latest snapshot, so no commit could be read back",
			"Use a connection of the type iceberg, or a Spark catalog of the type nessie.")
	}
	d.Undo = f.undo()
	if !f.log.keepsStamps() {
		d.Undo.Impossible = "Iceberg before 1.11 cannot stamp a commit made in SQL, so the run's snapshots cannot be told from others."
	}
}

// whyMerge gives "" if the rows to replace are whole partitions, which a REPLACE WHERE can name.
func (f *icebergFormat) whyMerge(d *engine.Description) string {
	for _, column := range f.reader.KeyColumns {
		if !partitionsEndWithSlices(f.table.Partitions, column, d.Slices) {
			return "its partitions do not end where the slices do"
		}
	}
	for _, name := range d.Scope.Columns() {
		if !slices.Contains(f.table.Partitions, sparksql.PartitionField{Column: name}) {
			return "the scope is not made of whole partitions"
		}
	}
	for _, column := range f.table.Columns {
		// Spark turns "= FALSE" into a NOT, which for Iceberg holds of NULL too.
		if column.Type.Kind == "BOOLEAN" && slices.Contains(d.Scope[column.Name], "false") {
			return "its REPLACE WHERE takes NULL for false"
		}
	}
	return ""
}

// undo says what keeps the old rows.
func (f *icebergFormat) undo() engine.Undo {
	const ageProperty = "history.expire.max-snapshot-age-ms"
	switch {
	case f.canTag:
		return engine.Undo{How: "a tag on the old snapshot"}
	case f.table.IsInTableBucket():
		return icebergtag.UndoInTableBucket
	case f.table.IsInNessie():
		return engine.Undo{Limit: f.table.IcebergSnapshotAge(), How: ageProperty + ", unless Nessie's garbage collection comes first"}
	}
	return engine.Undo{Limit: f.table.IcebergSnapshotAge(), How: ageProperty + ", since a tag needs Iceberg's SQL extensions"}
}

// partitionsEndWithSlices reports whether some partition field of a key column makes each slice of whole partitions.
func partitionsEndWithSlices(fields []sparksql.PartitionField, column sparksql.Field, all []sqlgen.Slice) bool {
	for _, field := range fields {
		if field.Column == column.Name && cutsAtEveryEdge(field.Transform, column.Type, all) {
			return true
		}
	}
	return false
}

func cutsAtEveryEdge(transform string, column sparksql.Type, all []sqlgen.Slice) bool {
	for _, slice := range all {
		if job.ValueOf(slice) != "" {
			return transform == ""
		}
		start, end := slice.Wall()
		if column.KeyType() == sqlgen.InstantColumn { // which Iceberg cuts in UTC
			start, end = slice.Start.UTC(), slice.End.UTC()
		}
		if !cutsAt(transform, start) || !cutsAt(transform, end) {
			return false
		}
	}
	return true
}

// cutsAt reports whether a partition of this transform starts at a time in UTC.
func cutsAt(transform string, edge time.Time) bool {
	startsHour := edge.Equal(edge.Truncate(time.Hour))
	startsDay := startsHour && edge.Hour() == 0
	switch transform {
	case "":
		return true
	case "hours":
		return startsHour
	case "days":
		return startsDay
	case "months":
		return startsDay && edge.Day() == 1
	case "years":
		return startsDay && edge.YearDay() == 1
	}
	return false
}

var fileSpansEdge = regexp.MustCompile(`Cannot delete file where some, but not all, rows match`)

func (f *icebergFormat) replace(ctx context.Context, w write) error {
	const stampSetting = "spark.sql.iceberg.snapshot-property." + icebergtag.StampProperty
	if err := f.session.Set(ctx, map[string]string{stampSetting: f.claim(w)}); err != nil {
		return err
	}
	if !f.merges {
		where := replace.Where{Table: f.table.SQL, Options: f.conflictOptions(), Predicate: f.predicate(w)}
		err := f.session.Exec(ctx, where.Statement(w.query))
		if !sparksql.Mentions(err, fileSpansEdge) {
			return err
		}
		// Files from before the partition spec evolved may span slices. Iceberg has then committed nothing.
		f.merges = true
	}
	if f.server.usesBranch { // of which the log says nothing
		return f.merge(ctx, w, "")
	}
	// A MERGE's own check for conflicts starts from the snapshot that it reads.
	return f.merge(ctx, w, f.guard(w, icebergFileName))
}

// conflictOptions ask a REPLACE WHERE to look for other writers since the last look. By default, the last commit wins.
func (f *icebergFormat) conflictOptions() string {
	const serializable = "`isolation-level`='serializable'"
	switch {
	case !f.server.takesWriteOptions:
		return ""
	case f.lastLook != "":
		return serializable + ", `validate-from-snapshot-id`='" + f.lastLook + "'"
	case f.server.usesBranch:
		return ""
	}
	return serializable
}

func (f *icebergFormat) readBack(ctx context.Context, w write) (engine.Receipt, error) {
	if f.server.usesBranch {
		return f.readPresent(ctx, w)
	}
	return f.versioned.readBack(ctx, w)
}

// shortenUndo concerns only a snapshot that cannot be tagged, and so has a limit.
func (f *icebergFormat) shortenUndo(undo *engine.Undo) {
	if undo.Limit == 0 || undo.Impossible != "" || f.base.version == "" {
		return
	}
	undo.Limit = (undo.Limit - time.Since(f.base.time)).Truncate(time.Minute)
	if undo.Limit <= 0 {
		undo.Impossible = "the table's snapshot is so old that the next expiry may remove it, by " + undo.How + "."
	}
}

// renewBase has nothing to do: a tag keeps the snapshot.
func (*icebergFormat) renewBase(context.Context) error { return nil }

func (f *icebergFormat) keepBase(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error {
	isBase := func(c commit) bool { return c.version == f.base.version }
	return f.tag(ctx, icebergtag.Before(stamp), isBase, lasts)
}

func (f *icebergFormat) keepCommit(ctx context.Context, stamp engine.Stamp, lasts time.Duration) error {
	encoded := storedForm(stamp)
	hasStamp := func(c commit) bool { return c.stamp == encoded }
	return f.tag(ctx, icebergtag.After(stamp), hasStamp, lasts)
}

// tag saves a snapshot from expiry. It does nothing if none is chosen.
func (f *icebergFormat) tag(ctx context.Context, name string, isChosen func(commit) bool, lasts time.Duration) error {
	if !f.canTag || !f.log.keepsStamps() {
		return nil
	}
	snapshots, err := f.log.all(ctx)
	if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		if isChosen(snapshot) {
			minutes := int64(icebergtag.Age(snapshot.time, lasts)/time.Minute) + 1
			return changeTag(ctx, f.session, fmt.Sprintf("ALTER TABLE %s CREATE OR REPLACE TAG %s AS OF VERSION %s RETAIN %d MINUTES",
				f.table.SQL, token.Spark.QuoteName(name), snapshot.version, minutes))
		}
	}
	return nil
}
