package dag

import (
	"context"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// Stale is a part of a table that a backfill makes out of date, and does not rebuild.
type Stale struct {
	Table string
	Job   string
	Range string
	Reads []string // the tables by which the change reaches it
}

// StaleAfter lists what a change to some tables leaves out of date in the others.
func (s Spreader) StaleAfter(all []*Table, changed Ranges) ([]Stale, error) {
	rebuilds, lost, err := s.follow(all, changed, true)
	var stale []Stale
	for _, rebuild := range rebuilds {
		if rebuild.Asked != nil {
			continue
		}
		stale = append(stale, Stale{
			Table: rebuild.Table.Name(),
			Job:   rebuild.Job.Path,
			Range: jobmodel.Describe(rebuild.Slices),
			Reads: rebuild.Sources(),
		})
	}
	for _, trail := range lost {
		stale = append(stale, Stale{Table: trail.table.Name(), Job: trail.table.Job().Path, Reads: []string{trail.source.Name()}})
	}
	return stale, err
}

// StaleInFolder is [Spreader.StaleAfter] for one job that is run alone, and the other jobs of its folder.
// Their connections are known only by name, so their queries are read in this job's dialect, and their names completed as its own.
func (s Spreader) StaleInFolder(job *sqlgen.Job, conn *engine.Connection, changed []sqlgen.Slice, folder []*sqlgen.Job) ([]Stale, error) {
	memberOf := func(job *sqlgen.Job) Member {
		member := MemberOn(conn, job)
		member.Place = job.Connection
		return member
	}
	own := memberOf(job)
	members := []Member{own}
	for _, other := range folder {
		isVersionOrDraft := own.writes(own.spellings(other.Table)...)
		if !isVersionOrDraft {
			members = append(members, memberOf(other))
		}
	}
	tables := Link(members)
	return s.StaleAfter(tables, Ranges{tables[0]: changed})
}

// StaleTail gives the slices after a range that were built on it, in a table that reads itself.
func StaleTail(ctx context.Context, conn *engine.Connection, job *sqlgen.Job, rebuilt []sqlgen.Slice) ([]Stale, error) {
	if job.Grain == sqlgen.Value {
		return nil, nil
	}
	later, err := laterSlices(job, rebuilt, time.Now())
	if err != nil {
		return nil, err
	}
	latest, err := latestWithRows(ctx, conn, job, later)
	if err != nil || latest < 0 {
		return nil, err
	}
	tail := sqlgen.Range(later[:latest+1])
	return []Stale{{Table: job.TableName(), Job: job.Path, Range: tail.String(), Reads: []string{job.TableName()}}}, nil
}
