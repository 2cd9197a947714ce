package script

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Steps that never run at once form a lane, and take turns at one staging table. A table for each step would
// use up a schema's quota, against which Unity Catalog may count a dropped table for days.
//
// A task that is repaired by hand can still run beside another of its lane. So a step keeps its rows in one column that
// is named after it, and a step whose table has been taken over fails, instead of publishing another's rows or none.

// Turn is a step's place in its lane, and in its task.
type Turn struct {
	Lane   int
	IsLast bool // no later step needs the lane's staging table

	Task       string // its key
	StartsTask bool
}

func (p *Plan) needsStagingTable() bool {
	return !p.Request.NoStaging && p.Shelf == nil && !p.writesFromShelf()
}

// SharesStaging reports whether a staging table outlives its step. A Parquet table cannot be replaced in one
// commit, so each step has its own. Only the Hive metastore takes those, and it has no quota.
func (p *Plan) SharesStaging() bool { return p.needsStagingTable() && p.Staging.CanReplace() }

// StagingTable is "" for a step that needs none. It is the same for the same work, so that a rerun replaces what was left.
func (s Step) StagingTable(turn Turn) string {
	p, request := s.plan, s.plan.Request
	if !p.needsStagingTable() {
		return ""
	}
	user := s.Name()
	if p.SharesStaging() {
		user = fmt.Sprintf("lane %d of %s", turn.Lane, LabelOf(request.Slices))
	}
	if scope := job.ScopeOfKey(p.Slicer.Key); len(scope) > 0 { // runs of other scopes may have the same slices at the same time
		user += " where " + scope.String()
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", []any{request.Job.Table, request.Fingerprint, p.Owner, p.Staging.Format, user}))
	return p.Staging.SchemaFor(request.Job.Table).QuoteTable(fmt.Sprintf("%s%x", sparksql.StagingPrefix, hash[:8]))
}

var notInPlainName = regexp.MustCompile(`\W+`)

// stagedColumn names the staging table's one column, which holds each row as a struct.
func (s Step) stagedColumn() string {
	name := s.Name()
	if grain := s.plan.Request.Job.Grain; grain == sqlgen.Value {
		name = KeyOf(grain, s.Slices)
	}
	return "rows_of_" + notInPlainName.ReplaceAllString(name, "_")
}

func (s Step) stageWriteAndVerify(turn Turn) []string {
	table := s.StagingTable(turn)
	staged := "SELECT " + s.stagedColumn() + ".* FROM " + table
	statements := append(s.stage(table), s.write(staged), s.verification(staged))
	if turn.IsLast || !s.plan.SharesStaging() {
		statements = append(statements, dropStatement(table))
	}
	return statements
}

// batchesStagedAtOnce keeps an atomic run from being planned and computed as one query.
const batchesStagedAtOnce = 4

// stage gives the statements after which a table holds the step's rows, and no others.
func (s Step) stage(table string) []string {
	atOnce := batchesStagedAtOnce
	if s.plan.CannotRead { // the batches may differ in their types, which a union widens and an INSERT would cut
		atOnce = len(s.batches)
	}
	var queries []string
	for some := range slices.Chunk(s.batches, atOnce) {
		queries = append(queries, fmt.Sprintf("SELECT struct(*) AS %s FROM (\n%s\n)", s.stagedColumn(), s.rowsOf(some)))
	}

	definition := fmt.Sprintf("TABLE %s USING %s AS\n%s", table, s.plan.Staging.Format, queries[0])
	statements := []string{"CREATE OR REPLACE " + definition}
	if !s.plan.Staging.CanReplace() {
		statements = []string{dropStatement(table), "CREATE " + definition}
	}
	for _, query := range queries[1:] {
		statements = append(statements, "INSERT INTO "+table+"\n"+query)
	}
	return statements
}

func dropStatement(table string) string { return "DROP TABLE IF EXISTS " + table }

// AfterFailure gives the statements that drop the staging tables of a run in which a task has failed.
// They end by failing too, because the workspace judges a run by its last task.
func AfterFailure(stagingTables []string) []string {
	var statements []string
	for _, table := range stagingTables {
		statements = append(statements, dropStatement(table))
	}
	const cause = "an earlier task failed, and has the reason. This one only dropped the staging tables"
	return append(statements, "SELECT "+raise(token.Spark.QuoteText(cause)))
}
