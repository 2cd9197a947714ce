package program

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
)

// keeper saves from expiry the versions that an undo reads: those before and after each span of the program's commits.
type keeper struct {
	timeline engine.Timeline
	kept     map[engine.Version]bool
}

func newKeeper(timeline engine.Timeline) keeper {
	return keeper{timeline: timeline, kept: map[engine.Version]bool{}}
}

// keepPresent makes the table's present version the one that a launch begins from.
func (k keeper) keepPresent(ctx context.Context, work engine.Work, launch *engine.Launch) error {
	log, err := k.timeline.Log(ctx, engine.Now)
	if err != nil {
		return err
	}
	before := k.keep(ctx, work, log[0], nameOfVersion(work, *launch, 0))
	launch.Before = before.Version
	launch.BeforeTime = before.Time
	return nil
}

func (k keeper) keepCommits(ctx context.Context, work engine.Work, launch engine.Launch, own []step) {
	isEdge := map[engine.Version]bool{}
	for _, span := range launch.Commits {
		isEdge[span.Before] = true
		isEdge[span.After] = true
	}
	for i, s := range own {
		for j, commit := range []engine.Commit{s.parent, s.Commit} {
			if isEdge[commit.Version] {
				k.keep(ctx, work, commit, nameOfVersion(work, launch, 2*i+j+1))
			}
		}
	}
}

// nameOfVersion has the form by which a clean-up knows what a run keeps: the run's id, and one number.
func nameOfVersion(work engine.Work, launch engine.Launch, position int) string {
	return fmt.Sprintf("lakefill-%s-%d%04d", work.Run.ID, launch.Number, position)
}

// keep only warns of a failure, because the version is still there for now.
func (k keeper) keep(ctx context.Context, work engine.Work, commit engine.Commit, name string) engine.Commit {
	if k.kept[commit.Version] || commit.Version == engine.NoRows {
		return commit
	}
	kept, err := k.timeline.Keep(ctx, commit, name, work.Keep)
	if err != nil {
		message := "a version of the table was not kept, so an undo is possible only until it is expired: " + err.Error()
		work.Warn(engine.Warning{Name: hazard.NoUndo, Message: message})
		return commit
	}
	k.kept[kept.Version] = true
	return kept
}
