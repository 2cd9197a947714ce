package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// step is one commit, with what it changed.
type step struct {
	engine.Commit
	parent engine.Commit
	change change
	// isLate means that it came after the program had ended, or is taken to have.
	isLate bool
}

func (s step) touchesSlice() bool {
	inSlices := s.change.inSlices()
	return inSlices.adds || inSlices.removes
}

// removesOutside is false for a commit that only adds rows there, or writes the same ones again.
func (s step) removesOutside() bool {
	return slices.ContainsFunc(s.change.changedOutside(), func(at cell) bool { return s.change[at].removes })
}

// onlyRemoves is true of the first half of an overwrite, where that is two commits.
func (s step) onlyRemoves() bool {
	return len(s.change) > 0 && !slices.ContainsFunc(sortedCells(s.change), func(at cell) bool { return s.change[at].adds })
}

// effect is what happened to the table during one launch.
type effect struct {
	// change is the program's.
	change change
	own    []step
	// doubtful lists those of own that may be another writer's.
	doubtful []engine.Version
	// leftAlone is the change that is taken for other writers', though it may be the program's.
	leftAlone change
	// isOvertaken means that another writer has changed the slice's rows.
	isOvertaken bool
	// present is the version up to which the table was read.
	present engine.Version
}

func (e effect) wrote() bool { return len(e.change) > 0 }

// attribute tells the program's commits from other writers'.
//
// A commit that touches the slice is the program's, with all else that it did. One that only adds rows elsewhere is what
// a daily job does. One that removes rows elsewhere must not pass unseen, so it is the program's unless the table names another writer.
func attribute(steps []step) effect {
	isSurelyOwn := func(s step) bool { return s.touchesSlice() && !s.IsStamped && !s.isLate }
	var writers []string
	for _, s := range steps {
		if isSurelyOwn(s) && s.Writer != "" {
			writers = append(writers, s.Writer)
		}
	}

	found := effect{change: change{}, leftAlone: change{}}
	for _, s := range steps {
		hasOtherWriter := s.Writer != "" && len(writers) > 0 && !slices.Contains(writers, s.Writer)
		switch {
		case isSurelyOwn(s):
			found.take(s)
		case s.IsStamped || s.isLate:
			found.isOvertaken = found.isOvertaken || !s.change.inSlices().difference.isZero()
		case s.removesOutside() && !hasOtherWriter:
			found.take(s)
			found.doubtful = append(found.doubtful, s.Version)
		default:
			found.leftAlone.addAll(s.change)
		}
	}
	return found
}

func (e *effect) take(s step) {
	e.own = append(e.own, s)
	e.change.addAll(s.change)
}

// spans joins the program's commits that follow one another.
func (e effect) spans() []engine.Span {
	var spans []engine.Span
	for _, s := range e.own {
		spans = appendSpan(spans, engine.Span{Before: s.parent.Version, After: s.Version})
	}
	return spans
}

func appendSpan(spans []engine.Span, next engine.Span) []engine.Span {
	if last := len(spans) - 1; last >= 0 && spans[last].After == next.Before {
		spans[last].After = next.After
		return spans
	}
	return append(spans, next)
}

// noteIn completes a launch's record.
func (e effect) noteIn(launch *engine.Launch) {
	launch.Ended = true
	launch.Wrote = e.wrote()
	launch.Commits = e.spans()
	launch.Doubtful = e.doubtful
	launch.Outside = e.change.spellOutside()
}

var errMadeAgain = errors.New("the table has been dropped and created again")

// logSince gives the commit that a launch began from, and those after it.
func (t *Table) logSince(ctx context.Context, launch engine.Launch) ([]engine.Commit, error) {
	log, err := t.description.Timeline.Log(ctx, launch.Before)
	if err == nil && !log[0].Time.Equal(launch.BeforeTime) {
		return nil, errMadeAgain
	}
	return log, err
}

// stepsOf reads what each commit of a log has changed, as far as the first for which isEnough holds.
func (g grid) stepsOf(ctx context.Context, log []engine.Commit, isEnough func(step) bool) ([]step, error) {
	var steps []step
	for i, commit := range log[1:] {
		if commit.KeepsRows {
			continue
		}
		changed, err := g.changeBetween(ctx, log[i].Version, commit.Version)
		if err != nil {
			return nil, err
		}
		next := step{Commit: commit, parent: log[i], change: changed}
		steps = append(steps, next)
		if isEnough(next) {
			break
		}
	}
	return steps, nil
}

func never(step) bool { return false }

// effectOf is for a launch that was seen to end. The time at which it did is zero if that was just now.
func (g grid) effectOf(ctx context.Context, launch engine.Launch, ended time.Time) (effect, error) {
	log, err := g.table.logSince(ctx, launch)
	if err != nil {
		return effect{}, err
	}
	steps, err := g.stepsOf(ctx, log, never)
	if err != nil {
		return effect{}, err
	}
	const clockSkew = 5 * time.Second
	for i := range steps {
		steps[i].isLate = !ended.IsZero() && steps[i].Time.After(ended.Add(clockSkew))
	}
	found := attribute(steps)
	found.present = log[len(log)-1].Version
	return found, nil
}

// effectOfLost is for a launch whose end nobody saw. It takes the program to have ended with the first commit that gave
// the slice rows or, with none, the first that touched it or only removed rows. So a later write counts as another writer's.
func (g grid) effectOfLost(ctx context.Context, launch engine.Launch) (effect, error) {
	log, err := g.table.logSince(ctx, launch)
	if err != nil {
		return effect{}, err
	}
	fillsSlice := func(s step) bool { return s.change.inSlices().adds }
	steps, err := g.stepsOf(ctx, log, fillsSlice)
	if err != nil {
		return effect{}, err
	}
	last := slices.IndexFunc(steps, func(s step) bool { return fillsSlice(s) && !s.IsStamped })
	if last < 0 {
		last = slices.IndexFunc(steps, func(s step) bool { return s.touchesSlice() || s.onlyRemoves() })
	}
	return attribute(steps[:last+1]), nil
}

// effectWithoutVersions has no commits to go by.
// A partition that has grown is left to other writers, and any other change is the program's.
func effectWithoutVersions(before, after census) effect {
	found := effect{change: change{}, leftAlone: change{}}
	for at, part := range changeBetween(before, after) {
		if at.slice == outside && part.difference.rows > 0 {
			found.leftAlone.add(at, part)
		} else {
			found.change.add(at, part)
		}
	}
	return found
}

// spellOutside says what has changed outside the slices, or gives "".
func (c change) spellOutside() string {
	var lost, gained int64
	var names []string
	for _, at := range c.changedOutside() {
		lost += max(-c[at].difference.rows, 0)
		gained += max(c[at].difference.rows, 0)
		names = append(names, at.String())
	}
	switch {
	case len(names) == 0:
		return ""
	case lost > 0 && gained > 0:
		return fmt.Sprintf("removed %s and added %s in %s", spellRows(lost), humanize.Comma(gained), listOf(names))
	case lost > 0:
		return fmt.Sprintf("removed %s from %s", spellRows(lost), listOf(names))
	case gained > 0:
		return fmt.Sprintf("added %s to %s", spellRows(gained), listOf(names))
	}
	return "changed rows of " + listOf(names)
}

func spellRows(count int64) string {
	return humanize.Comma(count) + " " + english.PluralWord(int(count), "row", "")
}

// listOf cuts a long list short.
func listOf(names []string) string {
	const mostNamed = 8
	if leftOut := len(names) - mostNamed; leftOut > 0 {
		return fmt.Sprintf("%s and %s more", strings.Join(names[:mostNamed], ", "), humanize.Comma(int64(leftOut)))
	}
	return english.WordSeries(names, "and")
}

func listOfVersions(versions []engine.Version) string {
	var names []string
	for _, version := range versions {
		names = append(names, string(version))
	}
	return english.PluralWord(len(names), "version", "") + " " + listOf(names)
}
