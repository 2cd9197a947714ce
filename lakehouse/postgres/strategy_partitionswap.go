package postgres

import (
	"context"
	"slices"
	"strconv"

	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// partitionSwap stages each slice in a table that then takes the place of its partition.
// The old partition is detached, and keeps the old rows.
type partitionSwap struct{}

func (partitionSwap) name() string { return "partition-swap" }

func (partitionSwap) obstacle(ctx context.Context, s *session, t *table, some []sqlgen.Slice) (string, error) {
	if t.hasScope() {
		return "a swap replaces whole partitions, with their rows outside the scope", nil
	}
	if isSpelledOut := !t.isCutByValue() && t.slicer.Key.Values(some[0]) != nil; isSpelledOut {
		return "the partition is not one date or timestamp column", nil
	}
	if obstacle := unlessTable(t.relation); obstacle != "" || !t.exists() {
		return obstacle, nil
	}
	found, err := findPartitioning(ctx, s, t, some)
	return found.obstacle, err
}

func (partitionSwap) cost([]int64, bool) string { return "" }

func (partitionSwap) creation(t *table) (relationKind, []string) {
	partitionBy := " PARTITION BY " + t.partitionMethod().keyword() + " (" + listOf(t.keyColumns) + ")"
	return partitionedKind, []string{t.creation(t.sql) + partitionBy}
}

func (partitionSwap) replacesSequences() bool { return false }

// stage loads a single slice straight into its new partition. A larger batch is split by prepare.
func (p partitionSwap) stage(ctx context.Context, s *session, st *stager, rows sqlengine.Rows, batch []sqlgen.Slice) (stagingTable, error) {
	if len(batch) > 1 {
		return st.stageUnlogged(ctx, s, rows)
	}
	staged, err := p.newPartition(ctx, s, st, batch[0])
	if err != nil {
		return stagingTable{}, err
	}
	insertion := func(query string) string { return st.table.insertion(staged.sql, query, nil) }
	err = s.inTransaction(ctx, func() (err error) {
		staged.loadedRows, err = st.load(ctx, s, staged.relation, rows, insertion)
		return err
	})
	return staged, err
}

// newPartition makes an empty table like the slice's present partition or, if it has none, like the parent.
func (partitionSwap) newPartition(ctx context.Context, s *session, st *stager, slice sqlgen.Slice) (stagingTable, error) {
	t := st.table
	var made stagingTable
	err := s.inTransaction(ctx, func() error {
		// The lock keeps another run's swap out.
		if err := s.exec(ctx, "LOCK TABLE ONLY "+t.sql+" IN ACCESS SHARE MODE"); err != nil {
			return err
		}
		partitions, err := partitioningInRun(ctx, s, t, []sqlgen.Slice{slice})
		if err != nil {
			return err
		}
		model, exists := partitions.of(slice)
		if !exists {
			model = t.relation
		}
		made.relation = st.names.next(model.schema)
		made.blueprint, err = drawBlueprint(ctx, s, model, made.relation)
		if err != nil {
			return err
		}
		if err := made.blueprint.makeShape(ctx, s); err != nil {
			return err
		}
		if err := s.exec(ctx, made.blueprint.unvalidated...); err != nil {
			return err
		}
		if len(t.added) == 0 {
			return nil
		}
		return s.exec(ctx, t.alteration(made.sql, addMissingColumn)) // the model has them if a commit came first
	})
	return made, err
}

func (p partitionSwap) prepare(ctx context.Context, s *session, st *stager, batch []stagedSlice) error {
	for i := range batch {
		if len(batch) > 1 {
			if err := p.splitOff(ctx, s, st, &batch[i]); err != nil {
				return err
			}
		}
		if err := p.readyForAttach(ctx, s, st.table, batch[i]); err != nil {
			return err
		}
	}
	return nil
}

// splitOff copies one slice of a staged batch into a partition of its own, and makes that the slice's staging table.
func (p partitionSwap) splitOff(ctx context.Context, s *session, st *stager, staged *stagedSlice) error {
	own, err := p.newPartition(ctx, s, st, staged.Task.Slice)
	if err != nil {
		return err
	}
	own.leftToTable = staged.Result.Handle.leftToTable
	own.loadedRows, err = s.write(ctx, st.table.insertion(own.sql, st.table.stagedRows(*staged), nil))
	if err != nil {
		return err
	}
	staged.Result.Relation = own.sql
	staged.Result.Handle = own
	return nil
}

// boundsConstraint proves to ATTACH that a table's rows are within its bounds, which spares it a scan.
const boundsConstraint = "lakefill_bounds"

// readyForAttach does the slow work that ATTACH would otherwise do while readers wait.
func (partitionSwap) readyForAttach(ctx context.Context, s *session, t *table, staged stagedSlice) error {
	next := staged.Result.Handle
	inBounds := quote(t.keyColumns[0].Name) + " IS NOT NULL AND " + t.inside(staged.Task.Slice)
	if err := s.exec(ctx, "ALTER TABLE "+next.sql+" ADD CONSTRAINT "+boundsConstraint+" CHECK ("+inBounds+")"); err != nil {
		return err
	}
	return s.inTransaction(ctx, func() error { return next.blueprint.makeAccessories(ctx, s) })
}

// replace holds off writers while it compares rows, and readers only for the swaps.
func (p partitionSwap) replace(ctx context.Context, c *commit) error {
	parent := c.table.sql
	if err := c.lock(ctx, replace.PostgresLockOutWriters("ONLY "+parent)); err != nil {
		return err
	}
	partitions, err := partitioningInRun(ctx, c.session, c.table, c.slices)
	if err != nil {
		return err
	}
	plan := p.planSwaps(c, partitions)
	c.kept = append(c.kept, plan.detached...)
	if err := c.session.exec(ctx, plan.locks...); err != nil {
		return err
	}
	if err := c.checkUntouched(ctx, parent); err != nil {
		return err
	}
	handOver, err := p.handOver(ctx, c, partitions)
	if err != nil {
		return err
	}
	if err := p.keepOtherRows(ctx, c, partitions); err != nil {
		return err
	}
	// The new partitions are read back before readers have to wait. ATTACH then proves that no other holds rows of their slices.
	for _, staged := range c.staged {
		if err := c.readBack(ctx, staged.Result.Relation, staged.Task.Slice); err != nil {
			return err
		}
	}
	if err := c.verify(ctx); err != nil {
		return err
	}
	if err := c.session.exec(ctx, setLockTimeout(tableLockTimeout), "LOCK TABLE ONLY "+parent); err != nil {
		return err
	}
	return c.session.exec(ctx, slices.Concat(handOver, plan.swaps)...)
}

// handOver readies the old partitions to be kept. It gives the statements that pass what hangs on them to the new ones.
func (partitionSwap) handOver(ctx context.Context, c *commit, partitions partitioning) ([]string, error) {
	var statements []string
	for i, staged := range c.staged {
		old, exists := partitions.of(staged.Task.Slice)
		if !exists {
			continue
		}
		made := staged.Result.Handle.blueprint
		if err := made.checkStillHolds(ctx, c.session, old); err != nil {
			return nil, err
		}
		more, err := made.handOver(ctx, c.session, keptName(c.id, strconv.Itoa(i)))
		if err != nil {
			return nil, err
		}
		statements = append(statements, more...)
		if err := share(ctx, c.session, c.table.sql, old.sql); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

// swapPlan is the statements that swap a commit's partitions.
type swapPlan struct {
	locks    []string // which hold off those who write to a partition directly
	swaps    []string
	detached []string // the names that the old partitions get
}

func (partitionSwap) planSwaps(c *commit, partitions partitioning) swapPlan {
	parent := c.table
	method := parent.partitionMethod()
	var plan swapPlan
	for i, staged := range c.staged {
		slice := staged.Task.Slice
		next := staged.Result.Relation
		plan.locks = append(plan.locks, "LOCK TABLE "+next)

		name := suffixed(parent.name, "_"+method.nameSuffix(slice))
		if old, exists := partitions.of(slice); exists {
			name = old.name
			kept := keptName(c.id, strconv.Itoa(i))
			plan.detached = append(plan.detached, quote(old.schema, kept))
			plan.locks = append(plan.locks, "LOCK TABLE "+old.sql+" IN SHARE MODE")
			plan.swaps = append(plan.swaps, "ALTER TABLE "+parent.sql+" DETACH PARTITION "+old.sql, renameTable(old.sql, kept))
		}
		plan.swaps = append(plan.swaps,
			"ALTER TABLE "+parent.sql+" ATTACH PARTITION "+next+" "+method.bounds(parent, slice),
			"ALTER TABLE "+next+" DROP CONSTRAINT "+boundsConstraint,
			renameTable(next, quote(name)),
		)
	}
	if partitions.fallback != "" {
		plan.locks = append(plan.locks, replace.PostgresLockOutWriters(partitions.fallback))
	}
	return plan
}

// keepOtherRows keeps the old rows of the slices that have no partition of their own.
func (partitionSwap) keepOtherRows(ctx context.Context, c *commit, partitions partitioning) error {
	switch {
	case partitions.usesFallback(c.slices):
		return c.watch(ctx, func() (writes, error) {
			moved, err := c.moveOut(ctx, partitions.fallback)
			return writes{deleted: moved}, err
		})
	case len(c.kept) == 0:
		_, err := c.newKeptTable(ctx, c.table.sql, keptRowsSuffix) // which records that there were no rows
		return err
	}
	return nil
}
