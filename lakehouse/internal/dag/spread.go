package dag

import (
	"fmt"
	"slices"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// Spreader carries a change from the slices that were asked for to every slice that reads them.
type Spreader struct {
	Now time.Time
	// Latest gives the position of the newest of these slices in which the table has rows, or -1.
	Latest func(table *Table, among []sqlgen.Slice) (int, error)
}

// Spread gives the rebuilds of the tables that were asked for and, with downstream, of all that depend on them.
// Each comes after those that it reads. It refuses a change that reaches a table in slices that cannot be told.
func (s Spreader) Spread(all []*Table, asked Ranges, downstream bool) ([]*Rebuild, error) {
	rebuilds, lost, err := s.follow(all, asked, downstream)
	if err == nil && len(lost) > 0 {
		return nil, lost[0].error()
	}
	return rebuilds, err
}

func (s Spreader) follow(all []*Table, asked Ranges, downstream bool) (rebuilds []*Rebuild, lost []lostTrail, err error) {
	tables := slices.DeleteFunc(slices.Clone(all), func(table *Table) bool { return asked[table] == nil })
	if downstream {
		tables = withDependents(tables, all)
	}
	tables, err = inRunningOrder(tables)
	if err != nil {
		return nil, nil, err
	}
	for _, table := range tables {
		if at := slices.IndexFunc(lost, func(l lostTrail) bool { return table.reads(l.table) }); at >= 0 {
			lost = append(lost, lostTrail{table: table, source: lost[at].table})
			continue
		}
		sources := sourcesOf(table, rebuilds)
		if source := untraceable(table, sources); source != nil {
			lost = append(lost, lostTrail{table: table, source: source.Table})
			continue
		}
		finder := rangeFinder{Spreader: s, table: table, asked: asked[table], upstream: sources}
		chosen, err := finder.find()
		if err != nil {
			return nil, nil, err
		}
		rebuilds = finder.appendRebuilds(rebuilds, chosen)
	}
	return rebuilds, lost, nil
}

// rebuildsOf picks those of some tables.
func rebuildsOf(rebuilds []*Rebuild, isWanted func(*Table) bool) []*Rebuild {
	return slices.DeleteFunc(slices.Clone(rebuilds), func(r *Rebuild) bool { return !isWanted(r.Table) })
}

// rangeFinder finds the slices of one table that must be rebuilt.
type rangeFinder struct {
	Spreader
	table    *Table
	asked    []sqlgen.Slice
	upstream []*Rebuild // of the tables that it reads
	notes    []string
}

// appendRebuilds shares the chosen slices among the table's versions. The last of them gets the notes.
func (f *rangeFinder) appendRebuilds(rebuilds []*Rebuild, chosen []sqlgen.Slice) []*Rebuild {
	var last *Rebuild
	for _, version := range f.table.Versions {
		own := slices.DeleteFunc(slices.Clone(chosen), func(slice sqlgen.Slice) bool { return !version.isFor(slice) })
		if len(own) > 0 {
			after := slices.DeleteFunc(rebuildsOf(rebuilds, version.reads), func(earlier *Rebuild) bool {
				return earlier.Table != f.table && !slices.Contains(f.upstream, earlier)
			})
			last = &Rebuild{Version: version, Table: f.table, Slices: own, Asked: f.asked, After: after}
			rebuilds = append(rebuilds, last)
		}
	}
	if last != nil {
		last.Notes = f.notes
	}
	return rebuilds
}

func (f *rangeFinder) note(format string, args ...any) {
	f.notes = append(f.notes, fmt.Sprintf(format, args...))
}

func (f *rangeFinder) find() ([]sqlgen.Slice, error) {
	if len(f.upstream) == 0 {
		return f.asked, nil
	}
	if !f.table.hasDates() {
		return changedValues(f.table, f.asked, f.upstream)
	}
	candidates, err := f.candidates()
	if err != nil {
		return nil, err
	}
	reach, isReached := f.reachAmong(candidates)
	if !isReached {
		return nil, nil
	}

	end := reach.end
	if reach.tail < end {
		due, err := f.countDue(candidates[reach.tail:], end-reach.tail)
		if err != nil {
			return nil, err
		}
		end = reach.tail + due
	}
	if end < reach.end {
		f.note("Its lookback also reaches %s, which is not there yet and is left to the schedule.", sqlgen.Range(candidates[end:reach.end]))
	}
	if f.table.ReadsItself() && reach.first < end {
		builtOnThem, err := f.countUpToLatest(candidates[end:])
		if err != nil {
			return nil, err
		}
		end += builtOnThem
	}
	if f.table.ReadsItself() { // the change goes on through the slices between those that it reaches
		return candidates[reach.first:end], nil
	}
	var chosen []sqlgen.Slice
	for _, position := range reach.positions {
		if position < end {
			chosen = append(chosen, candidates[position])
		}
	}
	return chosen, nil
}

// candidates runs from the start of the change to its end or, if it may spread, to the present.
func (f *rangeFinder) candidates() ([]sqlgen.Slice, error) {
	job := f.table.Job()
	whole := extentOf(f.upstream[0].Slices, job.Timezone)
	for _, source := range f.upstream {
		whole = whole.join(extentOf(source.Slices, job.Timezone))
	}
	if len(f.asked) > 0 {
		whole = whole.join(extentOf(f.asked, job.Timezone))
	}
	looksBack := slices.ContainsFunc(f.table.Versions, func(version *Version) bool { return version.Job.Lookback > 0 })
	if looksBack || f.table.ReadsItself() {
		whole = whole.join(extent{from: whole.from, until: wallIn(f.Now, job.Timezone)})
	}
	return job.SlicesOver(whole.from, whole.until)
}

// reach holds positions among the candidates. The change reaches some of those from first to before end.
// From tail on it does so only through their lookback.
type reach struct {
	first, tail, end int
	positions        []int // of all that it reaches
}

func (f *rangeFinder) reachAmong(candidates []sqlgen.Slice) (found reach, isReached bool) {
	var unversioned []sqlgen.Slice
	for i, slice := range candidates {
		version := f.table.versionFor(slice)
		holdsChange := isAmong(slice, f.asked) || f.readsChange(slice, version, 0)
		if version == nil {
			if holdsChange {
				unversioned = append(unversioned, slice)
			}
			continue
		}
		if !holdsChange && !f.readsChange(slice, version, version.Job.Lookback) {
			continue
		}
		if !isReached {
			isReached = true
			found = reach{first: i, tail: i}
		}
		found.end = i + 1
		found.positions = append(found.positions, i)
		if holdsChange {
			found.tail = i + 1
		}
	}
	if len(unversioned) > 0 {
		f.note("No version of the job is valid for %s, so that is left as it is.", jobmodel.Describe(unversioned))
	}
	return found, isReached
}

// readsChange reports whether a slice reads any that are rebuilt upstream. With no version, any source of the table counts.
func (f *rangeFinder) readsChange(slice sqlgen.Slice, version *Version, lookback time.Duration) bool {
	job := f.table.Job()
	read := readBy(slice, job, lookback)
	return slices.ContainsFunc(f.upstream, func(source *Rebuild) bool {
		isSource := version == nil || version.reads(source.Table)
		return isSource && read.overlapsAny(source.Slices, job.Timezone)
	})
}

// countDue takes slices of which the first few are reached only through their lookback, and counts how many of those to rebuild:
// those up to the table's latest, and those that are closed and that a source has reached. Any other would be built from too few
// rows, and would move the watermark of a scheduled job past it.
func (f *rangeFinder) countDue(tail []sqlgen.Slice, reached int) (int, error) {
	// Mostly the last of them has rows, and one look is enough.
	latest, err := f.Latest(f.table, tail[reached-1:reached])
	if err != nil || latest == 0 {
		return reached, err
	}
	latest, err = f.Latest(f.table, tail)
	if err != nil {
		return 0, err
	}
	due := min(latest+1, reached)
	for _, source := range f.upstream {
		if due == reached {
			break
		}
		sourceEnds, err := f.endOfRows(source)
		if err != nil {
			return 0, err
		}
		for due < reached && f.isComplete(tail[due], sourceEnds) {
			due++
		}
	}
	return due, nil
}

func (f *rangeFinder) isComplete(slice sqlgen.Slice, sourceEnds time.Time) bool {
	isClosed := !slice.End.Add(f.table.Job().Late).After(f.Now)
	return isClosed && !slice.End.After(sourceEnds)
}

// endOfRows gives the end of a source's latest slice, once it has been rebuilt.
func (f *rangeFinder) endOfRows(source *Rebuild) (time.Time, error) {
	later, err := laterSlices(source.Job, source.Slices, f.Now)
	if err != nil {
		return time.Time{}, err
	}
	latest, err := f.Latest(source.Table, later)
	if err != nil || latest < 0 {
		return source.Slices[len(source.Slices)-1].End, err
	}
	return later[latest].End, nil
}

// countUpToLatest counts those of the later slices that a table which reads itself has built on the earlier ones.
func (f *rangeFinder) countUpToLatest(later []sqlgen.Slice) (int, error) {
	later = slices.DeleteFunc(slices.Clone(later), func(slice sqlgen.Slice) bool { return f.table.versionFor(slice) == nil })
	latest, err := f.Latest(f.table, later)
	if err != nil || latest < 0 {
		return 0, err
	}
	f.note("It reads its own table, so it is rebuilt in order up to its latest slice, %s.", later[latest])
	return latest + 1, nil
}

// laterSlices gives a job's slices after these, up to the present one, or as many as a range may hold.
func laterSlices(job *sqlgen.Job, some []sqlgen.Slice, now time.Time) ([]sqlgen.Slice, error) {
	_, from := some[len(some)-1].Wall()
	until := wallIn(now, job.Timezone)
	if furthest := from.Add(sqlgen.MaxSlices * time.Hour); job.Grain == sqlgen.Hour && furthest.Before(until) {
		until = furthest
	}
	return job.SlicesOver(from, until)
}
