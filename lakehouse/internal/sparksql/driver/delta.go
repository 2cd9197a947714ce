package driver

import (
	"context"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// deltaFormat replaces slices by their predicate. It tags nothing, because the table's own retention holds every version.
type deltaFormat struct {
	versioned
	noKeeping
}

func newDeltaFormat(ctx context.Context, session Session, reader *sparksql.TableReader) *deltaFormat {
	log := newDeltaLog(ctx, session, reader.Table)
	return &deltaFormat{versioned: newVersioned(session, reader, log)}
}

func (f *deltaFormat) assess(description *engine.Description) {
	f.table.AssessDelta(description)
	if !f.log.keepsStamps() {
		description.Undo.Impossible = "this session may not set a commit's user metadata, so the run's commits cannot be told from others."
	}
}

func (f *deltaFormat) replace(ctx context.Context, w write) error {
	if err := f.labelCommits(ctx, f.claim(w)); err != nil {
		return err
	}
	// Delta's own check for conflicts covers only the commits that land after the write has begun.
	guard := f.guard(w, sparkFileName)
	if f.table.NeedsMerge() {
		return f.merge(ctx, w, guard)
	}
	where := replace.Where{Table: f.table.SQL, Predicate: f.predicate(w)}
	return f.session.Exec(ctx, where.Statement(guard.addTo(w.query, f.table)))
}

// labelCommits sets the user metadata of the session's next commits.
func (f *deltaFormat) labelCommits(ctx context.Context, label string) error {
	if !f.log.keepsStamps() {
		return nil
	}
	return f.session.Set(ctx, map[string]string{
		deltaLabelSetting: label,
		"spark.databricks.delta.skipRecordingEmptyCommits": "false", // an empty slice needs its stamp too
	})
}

const (
	emptyCommitLabel = "lakefill: an empty commit, which keeps the rows before a backfill readable"
	// shortestIdleTime spares a busy table the empty commit, where its log is kept no longer than its files.
	shortestIdleTime = 10 * time.Minute
)

// renewBase makes an empty commit on a table that has been idle for most of its log's retention. A checkpoint
// on the run's first commit would otherwise let Delta clean away the version before it, which an undo reads.
func (f *deltaFormat) renewBase(ctx context.Context) error {
	files, log := f.table.DeltaRetention()
	if !f.log.keepsStamps() || time.Since(f.base.time) <= max(log-files, shortestIdleTime) {
		return nil
	}
	sinceBase, err := f.log.since(ctx, f.base.version)
	if err != nil || len(sinceBase) > 0 {
		return err
	}

	if err := f.labelCommits(ctx, emptyCommitLabel); err != nil {
		return err
	}
	if err := f.session.Exec(ctx, replace.Delete(f.table.SQL, "false")); err != nil {
		return err
	}
	sinceBase, err = f.log.since(ctx, f.base.version)
	if err != nil || len(sinceBase) == 0 {
		return err
	}
	// If another writer came first, the empty commit may not have the rows that the plan saw.
	next := sinceBase[len(sinceBase)-1]
	if next.stamp == emptyCommitLabel && next.parent == f.base.version {
		f.base = next
	}
	return nil
}

// deltaLog reads DESCRIBE HISTORY. A stamp is a commit's user metadata.
type deltaLog struct {
	session  Session
	table    *sparksql.Table
	canStamp bool
}

func newDeltaLog(ctx context.Context, session Session, table *sparksql.Table) deltaLog {
	return deltaLog{session: session, table: table, canStamp: canLabelCommits(ctx, session)}
}

func (l deltaLog) keepsStamps() bool { return l.canStamp }

func (l deltaLog) latest(ctx context.Context, atLeast int) ([]commit, error) {
	history, err := l.table.DeltaHistory(ctx, l.session, atLeast)
	return commitsIn(history), err
}

func (l deltaLog) since(ctx context.Context, version string) ([]commit, error) {
	history, err := l.table.DeltaHistorySince(ctx, l.session, version)
	return commitsIn(history), err
}

func (l deltaLog) all(ctx context.Context) ([]commit, error) {
	return l.latest(ctx, sparksql.WholeHistory)
}

func commitsIn(history []sparksql.DeltaCommit) []commit {
	var commits []commit
	for _, c := range history {
		commits = append(commits, commit{
			version:      c.Version,
			parent:       c.Parent(),
			stamp:        c.UserMetadata,
			time:         c.Time,
			change:       c.Change(),
			voidsEarlier: c.Operation == "RESTORE" || c.Operation == "TRUNCATE" || strings.Contains(c.Operation, "REPLACE TABLE"),
			movesColumns: c.DropsOrRenames(),
		})
	}
	return commits
}
