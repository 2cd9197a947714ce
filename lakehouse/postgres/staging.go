package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

// stagingTable holds a batch's rows until they are published.
type stagingTable struct {
	relation
	// blueprint is set for a table that is to become a partition.
	blueprint blueprint
	// isDroppedByCommit means that it holds one slice, whose commit copies the rows out of it.
	isDroppedByCommit bool
	// leftToTable lists the columns whose values the table itself gives as the rows are published.
	leftToTable []string
	loadedRows  int64
}

type (
	staging     = sqlengine.Staging[stagingTable]
	stagedSlice = sqlengine.StagedSlice[stagingTable]
)

// checkHoldsAll fails if rows were lost between their loading and their counting, which need not share a session.
func (t stagingTable) checkHoldsAll(counts []sqlengine.Count) error {
	var counted int64
	for _, count := range counts {
		counted += count.Rows
	}
	if counted == t.loadedRows {
		return nil
	}
	return pace.Final{Err: fmt.Errorf("%d rows were staged, and %d are there to check\n  %s", t.loadedRows, counted, emptiedRemedy)}
}

const emptiedRemedy = "A restart empties a staging table: run again"

// stagedPrefix starts the name of every staging table. The token of its run's lease follows, and then a number.
const stagedPrefix = "lakefill_new_"

// stagingNames names a run's staging tables, and remembers them so that they can be dropped. It may be used concurrently.
type stagingNames struct {
	token string

	mutex sync.Mutex
	given []string // quoted
}

func (n *stagingNames) next(schema string) relation {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	name := fmt.Sprint(stagedPrefix, n.token, "_", len(n.given))
	n.given = append(n.given, quote(schema, name))
	return relation{schema: schema, name: name, sql: quote(schema, name)}
}

// dropAll drops those that are still there. It goes on after an error, and gives the first.
func (n *stagingNames) dropAll(sessions *pool) error {
	const tablesPerTransaction = 32 // each takes a lock, of which a server has only so many
	ctx := context.Background()
	var first error
	for some := range slices.Chunk(n.given, tablesPerTransaction) {
		err := sessions.with(ctx, func(s *session) error { return dropTables(ctx, s, some) })
		if first == nil {
			first = err
		}
	}
	return first
}

// abandonedStaging lists the staging tables whose run no longer holds its lease.
func abandonedStaging(ctx context.Context, s *session) ([]string, error) {
	return s.texts(ctx, "SELECT format('%I.%I', nspname, relname)"+fromRelations+`
		WHERE CASE WHEN relkind = 'r' AND NOT relispartition AND relname ~ '^`+stagedPrefix+`\d+_\d+$'
			AND split_part(relname, '_', 3) NOT IN (`+heldTokens+") THEN "+mayFree+" END")
}

func dropAbandonedStaging(ctx context.Context, s *session) error {
	tables, err := abandonedStaging(ctx, s)
	if err != nil {
		return err
	}
	return dropTables(ctx, s, tables)
}

func dropTables(ctx context.Context, s *session, tables []string) error {
	return s.inTransaction(ctx, func() error {
		if err := s.exec(ctx, setLockTimeout("5s")); err != nil {
			return err
		}
		for _, name := range tables {
			if err := discard(ctx, s, name); err != nil {
				return err
			}
		}
		return nil
	})
}

// stager stores batches of one run in staging tables.
type stager struct {
	table    *table
	strategy strategy
	schema   string // lakefill's own
	names    *stagingNames
}

func (st *stager) stage(ctx context.Context, s *session, rows sqlengine.Rows, batch []sqlgen.Slice) (staging, error) {
	staged, err := st.strategy.stage(ctx, s, st, rows, batch)
	if err != nil {
		return staging{}, err
	}
	staged.leftToTable = st.leftToTable(rows)
	return staging{Relation: staged.sql, Columns: st.table.list(), Handle: staged}, nil
}

// stageUnlogged stores rows in a new table of lakefill's own schema.
func (st *stager) stageUnlogged(ctx context.Context, s *session, rows sqlengine.Rows) (stagingTable, error) {
	into := st.names.next(st.schema)
	creation := func(query string) string { return "CREATE UNLOGGED TABLE " + into.sql + " AS " + query }
	var loaded int64
	err := s.inTransaction(ctx, func() (err error) {
		loaded, err = st.load(ctx, s, into, rows, creation)
		if err != nil {
			return err
		}
		return shareNewCopy(ctx, s, st.table.sql, into.sql)
	})
	return stagingTable{relation: into, loadedRows: loaded}, err
}

// load stores rows in a staging table, by the statement that storing makes of a query, and gives their number. It needs a transaction.
// The rows come through a function, which keeps their query from writing: see readonly.go.
func (st *stager) load(ctx context.Context, s *session, into relation, rows sqlengine.Rows, storing func(string) string) (int64, error) {
	function := into.sql // which no other session ever sees
	draws := drawsIDs(rows.Query)
	definition := readOnlyFunction
	if draws {
		definition = drawingFunction
	}
	if err := s.exec(ctx, "CREATE FUNCTION "+function+definition); err != nil {
		return 0, err
	}
	loaded, err := s.write(ctx, storing(st.withDefaults(function, rows)))
	if err != nil {
		return 0, err
	}
	if err := s.exec(ctx, "DROP FUNCTION "+function); err != nil {
		return 0, err
	}
	if draws {
		if err := checkNothingWritten(ctx, s, into); err != nil {
			return 0, err
		}
	}
	return loaded, s.pinSettings(ctx, forSession) // the query may have called set_config
}

// withDefaults is a query that gets rows through a function. It draws their defaults, so that the checks see them.
func (st *stager) withDefaults(function string, rows sqlengine.Rows) string {
	t := st.table
	declarations := make([]string, len(t.columns))
	for i, column := range t.columns {
		declarations[i] = declarationOf(column) + t.attributeOf(column).collateClause()
	}
	list := t.listWithValues(func(column attribute) string {
		switch {
		case !slices.Contains(rows.LeftOut, column.Name):
			return ""
		case st.isDrawnOnInsert(column):
			return "row_number() OVER ()" // like the ids to come, these are distinct and not NULL
		}
		return column.expression
	})
	return fmt.Sprintf("SELECT %s FROM %s(%s) AS lakefill_rows (%s)", list, function, literal(rows.Query), strings.Join(declarations, ", "))
}

// isDrawnOnInsert reports whether staging cannot use an identity's sequence: the role may not, or each commit replaces it.
func (st *stager) isDrawnOnInsert(column attribute) bool {
	return column.identity && (!column.mayDraw || st.strategy.replacesSequences())
}

// leftToTable lists the columns whose staged values are not the ones that are published.
func (st *stager) leftToTable(rows sqlengine.Rows) []string {
	if rows.Placements != nil { // those are published from the kept tables, and not from staging
		return rows.LeftOut
	}
	var drawn []string
	for _, name := range rows.LeftOut {
		column, _ := findAttribute(st.table.attributes, name)
		if st.isDrawnOnInsert(column) {
			drawn = append(drawn, name)
		}
	}
	return drawn
}

// stagedRows is a query for a staged slice's rows.
func (t *table) stagedRows(staged stagedSlice) string {
	return staged.Result.Query(t.slicer, staged.Task.Slice)
}
