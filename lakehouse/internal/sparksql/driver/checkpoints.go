package driver

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/executor"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// CheckpointSession can keep a query's rows on Spark's executors, which saves writing them to a staging table.
type CheckpointSession interface {
	// Checkpoint runs a query once, and gives its rows a temporary view of this name, which needs no quotes.
	// Spark forgets how they were computed. So if it loses some, reading the view fails, and never gives other rows.
	Checkpoint(ctx context.Context, view, query string) error
	// DropCheckpoint frees the rows. What it does not free, the end of the session does.
	DropCheckpoint(ctx context.Context, view string)
}

// checkpoints stage the batches of one attempt, for as long as they work.
type checkpoints struct {
	session CheckpointSession
	prefix  string
	notice  func(text string)

	areUsed    atomic.Bool
	namesGiven atomic.Int64
	live       sync.Map // the views that have not been dropped
}

// settingsAgainstCheckpoints are those under which lakefill uses staging tables instead.
var settingsAgainstCheckpoints = []string{
	// Two copies of a task may each keep rows, and a check and the write may read different ones.
	"spark.speculation",
	// An executor that holds a checkpoint is never given back.
	"spark.dynamicAllocation.enabled",
}

// beginCheckpoints decides whether the work's batches are staged in checkpoints.
func (t *table) beginCheckpoints(ctx context.Context, work *engine.Work) {
	t.checkpoints.areUsed.Store(false)
	session, canCheckpoint := t.session.(CheckpointSession)
	stagesRows := !t.request.NoStaging && t.unshelves == nil && work.Shelving == nil && len(work.Batches) > 0
	// An atomic run holds all of its rows at once, which executors' disks may have no room for.
	if !canCheckpoint || !stagesRows || work.Atomic || t.staging.config.AlwaysTables {
		return
	}
	for _, key := range settingsAgainstCheckpoints {
		value, err := t.session.Setting(ctx, key)
		if err != nil || strings.EqualFold(strings.TrimSpace(value), "true") {
			return
		}
	}

	t.checkpoints.session = session
	t.checkpoints.prefix = "lakefill_checkpoint_" + t.staging.handle.attempt() + "_"
	t.checkpoints.notice = work.Notice
	// Spark Connect 3 and some platforms have no checkpoints, and each says so in its own way.
	trial, err := t.checkpoints.create(ctx, "SELECT 1 AS one")
	t.checkpoints.drop(ctx, trial)
	if err == nil {
		t.checkpoints.areUsed.Store(true)
		work.Lead = 2 * work.Concurrency
	}
}

func (c *checkpoints) create(ctx context.Context, query string) (view string, err error) {
	view = fmt.Sprint(c.prefix, c.namesGiven.Add(1))
	c.live.Store(view, true)
	return view, c.session.Checkpoint(ctx, view, query)
}

// drop reports whether the name was that of a checkpoint.
func (c *checkpoints) drop(ctx context.Context, name string) bool {
	_, isLive := c.live.LoadAndDelete(name)
	if isLive {
		c.session.DropCheckpoint(context.WithoutCancel(ctx), name)
	}
	return isLive
}

func (c *checkpoints) dropAll(ctx context.Context) {
	for view := range c.live.Range {
		c.drop(ctx, view.(string))
	}
}

// checkpointLost matches the error for rows whose executor has gone, or had no room for them.
var checkpointLost = regexp.MustCompile(`Checkpoint block rdd_\w+ not found|No space left on device`)

var _ executor.Forgetful = (*table)(nil)

// HasLostRows goes over to staging tables if it has, because the next executor may not last either.
func (t *table) HasLostRows(err error) bool {
	wereUsed := t.checkpoints.namesGiven.Load() > 0
	if !wereUsed || !sparksql.Mentions(err, checkpointLost) {
		return false
	}
	if t.checkpoints.areUsed.Swap(false) {
		t.checkpoints.notice("Spark has lost some checked rows with an executor. They are computed and checked again, in staging tables from now on.")
	}
	return true
}

// keepRows runs a query once, and gives a name under which its rows can be read until releaseRows.
func (t *table) keepRows(ctx context.Context, query string) (name string, err error) {
	if t.checkpoints.areUsed.Load() {
		return t.checkpoints.create(ctx, query)
	}
	return t.staging.create(ctx, query)
}

func (t *table) releaseRows(ctx context.Context, name string) {
	if !t.checkpoints.drop(ctx, name) {
		t.staging.release(ctx, name)
	}
}
