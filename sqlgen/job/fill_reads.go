package job

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
)

// This file tells what a fill reads of its own table. Only the filled columns change during its run,
// so the order of its slices matters only if one may read those columns of another.

// NeedsOrder is for a query that reads its own table. It reports whether each slice must see the ones before it published.
// That holds for every job but a fill, and for a fill such as a running total.
func NeedsOrder(q *Query) bool {
	if !IsFill(q.job) {
		return true
	}
	reads := q.ownReads()
	if len(q.filledColumnsRead(reads)) == 0 {
		return false
	}
	// With no mention of the table it is read through a view, which may show any of its rows.
	if len(reads) == 0 || q.job.Lookback > 0 {
		return true
	}
	return slices.ContainsFunc(reads, func(read ownRead) bool { return !q.staysInSlice(read) })
}

// ownRead is a mention of the job's own table in a FROM clause.
type ownRead struct {
	reader *shape.Select
	names  []string // those by which its columns may be qualified
}

func (q *Query) ownReads() []ownRead {
	var reads []ownRead
	for i, t := range q.tokens {
		startsSource := q.shape.At(i-1).Is("FROM", "JOIN", ",", "(") && t.IsName() && q.shape.ClauseAt(i) == shape.Sources
		if !startsSource || !q.namesTable(i, q.job.Table) {
			continue
		}
		last := i
		for q.shape.At(last + 1).Is(".") {
			last += 2
		}
		next := q.shape.At(last + 1)
		if next.Is("AS") {
			next = q.shape.At(last + 2)
		}
		// The word after the name is its alias, or else a keyword, which qualifies no column.
		names := []string{q.shape.At(last).Value(), next.Value()}
		reads = append(reads, ownRead{reader: q.shape.SelectAt(i), names: names})
	}
	return reads
}

// filledColumnsRead lists the mentions of filled columns that may be the table's own.
func (q *Query) filledColumnsRead(reads []ownRead) []shape.Column {
	mentions := q.shape.Columns(shape.Span{To: len(q.tokens)})
	mentions = slices.DeleteFunc(mentions, func(column shape.Column) bool { return !q.job.fill.Sets(column.Name) })
	if len(reads) == 0 || slices.ContainsFunc(reads, q.passesAllColumns) {
		return mentions
	}
	return slices.DeleteFunc(mentions, func(column shape.Column) bool {
		return !slices.ContainsFunc(reads, func(read ownRead) bool { return q.mayBelongTo(column, read) })
	})
}

// passesAllColumns reports whether other parts of the query may get the table's columns from this read, as through a star.
func (q *Query) passesAllColumns(read ownRead) bool {
	if read.reader == nil || len(read.reader.Items) == 0 {
		return true
	}
	return slices.ContainsFunc(read.reader.Items, func(item shape.Item) bool {
		for i := item.Value.From; i < item.Value.To; i++ {
			if q.tokens[i].Is("*") && (i == item.Value.From || q.shape.At(i-1).Is(".")) {
				return true
			}
		}
		return false
	})
}

func (q *Query) mayBelongTo(column shape.Column, read ownRead) bool {
	const nameWithQualifier = 3 // tokens
	if column.Len() < nameWithQualifier {
		owner := q.shape.SelectAt(column.From)
		return owner == read.reader || owner == nil || owner.Sources.Len() == 0
	}
	qualifier := q.tokens[column.To-nameWithQualifier].Value()
	return sqltext.HasName(read.names, qualifier)
}

// buildsOnOwnValues is false for a fill whose values do not come from the columns that it fills.
func (q *Query) buildsOnOwnValues() bool {
	if !IsFill(q.job) {
		return true
	}
	isSelected := func(column shape.Column) bool { return q.shape.ClauseAt(column.From) == shape.List }
	return slices.ContainsFunc(q.filledColumnsRead(q.ownReads()), isSelected)
}
