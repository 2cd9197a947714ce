package lakehouse_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// programScene is a scene whose job is a scheduler's. Its table has a version for each call of commit.
type programScene struct {
	*scene
	// program is what the job does for a day. It gives its failure, or "".
	program func(day string) string
	// isOutOfSight keeps lakefill from following the job's runs, which seem to go on.
	isOutOfSight bool

	commits []engine.Commit
	tokens  []string // of each run
	ends    []engine.JobEnd
}

func inProgramScene(t *testing.T, test func(p *programScene)) {
	inScene(t, versioned, func(s *scene) {
		p := &programScene{scene: s}
		p.commit("INSERT INTO sales.orders VALUES (NULL, 0, NULL, 100)")
		p.setProgram("")
		test(p)
	})
}

func (p *programScene) setProgram(keys string) {
	source := "table: sales.orders\npartition: day\ndatabricks_job: {id: 1, parameters: {day: '{{ ds }}'}}\n" + keys
	var err error
	p.job, err = sqlgen.ParseJob("job.yaml", []byte(source), sqlgen.JobOptions{})
	require.NoError(p, err)
}

// commit makes one version of some statements.
func (p *programScene) commit(statements ...string) { p.commitAs(engine.Commit{}, statements...) }

func (p *programScene) commitAs(commit engine.Commit, statements ...string) {
	commit.Version = engine.Version(fmt.Sprint("version_", len(p.commits)))
	commit.Time = time.Now().UTC()
	p.lake.Exec(statements...)
	p.lake.Exec(fmt.Sprintf("CREATE TABLE %s AS SELECT *, rowid AS %s FROM sales.orders", commit.Version, engine.OriginColumn))
	p.commits = append(p.commits, commit)
}

func deletion(day string) string { return "DELETE FROM sales.orders WHERE day = '" + day + "'" }

func insertion(day string) string {
	return "INSERT INTO sales.orders SELECT d, id, country, amount FROM source WHERE d = '" + day + "'"
}

// replaces is a program that does as it should.
func (p *programScene) replaces(day string) string {
	p.commit(deletion(day), insertion(day))
	return ""
}

func (p *programScene) rows() []string {
	return p.lake.Rows("SELECT * FROM sales.orders ORDER BY 1, 2, 3, 4")
}

func (p *programScene) connection() *lakehouse.Connection {
	conn := p.lake.Connection()
	return engine.NewConnection(conn.Name(), conn.Location(), programDriver{Driver: engine.DriverOf(conn), scene: p})
}

// backfill is for days 2 and 3.
func (p *programScene) backfill(options lakehouse.Options) *lakehouse.Backfill {
	p.Helper()
	options.From, options.To = december(2), december(3)
	options.Allow = append(slices.Clone(options.Allow), "own-write")
	backfill, err := lakehouse.Prepare(p.Context(), p.connection(), p.job, p.complete(options))
	require.NoError(p, err)
	return backfill
}

func (p *programScene) undoOf(id string, options lakehouse.Options) *lakehouse.Backfill {
	p.Helper()
	undo, err := lakehouse.PrepareUndo(p.Context(), p.connection(), id, "", p.complete(options))
	require.NoError(p, err)
	return undo
}

type programDriver struct {
	engine.Driver
	scene *programScene
}

func (d programDriver) Capabilities() engine.Capabilities {
	return engine.Capabilities{Scheduler: d.scene}
}

func (d programDriver) Open(ctx context.Context, request engine.Request) (engine.Table, error) {
	opened, err := d.Driver.Open(ctx, request)
	return programTable{Table: opened, scene: d.scene}, err
}

type programTable struct {
	engine.Table
	scene *programScene
}

func (t programTable) Describe() engine.Description {
	description := t.Table.Describe()
	description.Timeline = t.scene
	return description
}

func (t programTable) Reader() engine.Reader { return programReader{t.Table.Reader()} }

type programReader struct{ engine.Reader }

func (r programReader) Stored(ctx context.Context, version engine.Version, batch []sqlgen.Slice) (string, error) {
	if !strings.HasPrefix(string(version), "version_") {
		return r.Reader.Stored(ctx, version, batch)
	}
	return rowsOfVersion(version, r.Key().Predicate(token.DuckDB, batch...)), nil
}

func rowsOfVersion(version engine.Version, condition string) string {
	return fmt.Sprintf("SELECT day, id, country, amount FROM %s WHERE %s", version, condition)
}

func (p *programScene) Log(_ context.Context, from engine.Version) ([]engine.Commit, error) {
	if from == engine.Now {
		return p.commits[len(p.commits)-1:], nil
	}
	return p.commits[slices.IndexFunc(p.commits, func(c engine.Commit) bool { return c.Version == from }):], nil
}

func (*programScene) Changes(_ context.Context, before, after engine.Version) (old, present string, err error) {
	return "SELECT * FROM " + string(before), "SELECT * FROM " + string(after), nil
}

func (*programScene) Keep(_ context.Context, version engine.Commit, _ string, _ time.Duration) (engine.Commit, error) {
	return version, nil
}

func (p *programScene) Restore(_ context.Context, _ engine.Work, _ engine.Version, regions []engine.Region) error {
	var statements []string
	for _, region := range regions {
		statements = append(statements, "DELETE FROM sales.orders WHERE "+region.Condition,
			"INSERT INTO sales.orders "+rowsOfVersion(region.Version, region.Condition))
	}
	p.commit(statements...)
	return nil
}

func (*programScene) CheckJob(context.Context, int64, []string) error { return nil }

func (p *programScene) StartJob(_ context.Context, _ int64, parameters map[string]string, token string) (engine.JobRun, error) {
	if !slices.Contains(p.tokens, token) {
		p.tokens = append(p.tokens, token)
		p.ends = append(p.ends, engine.JobEnd{Failure: p.program(parameters["day"]), Time: time.Now()})
	}
	return engine.JobRun{ID: int64(slices.Index(p.tokens, token) + 1)}, nil
}

func (p *programScene) FollowJob(_ context.Context, run int64) (engine.JobEnd, error) {
	if p.isOutOfSight {
		return engine.JobEnd{}, errors.New("the scheduler does not answer")
	}
	return p.ends[run-1], nil
}

func (p *programScene) ActiveRuns(context.Context, int64) ([]engine.JobRun, error) {
	if p.isOutOfSight {
		return []engine.JobRun{{ID: int64(len(p.tokens))}}, nil
	}
	return nil, nil
}
