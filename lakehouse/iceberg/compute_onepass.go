package iceberg

import (
	"context"
	"slices"
	"strings"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/datafile"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/divisible"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// A pass commits nothing and shows no progress until it ends, so only a short one is tried, and a long one is given up.
const (
	mostBytesInOnePass = 1 << 30
	longestPass        = 2 * time.Minute
)

// writeInOnePass writes the files of all batches with one statement, where each slice would read the same files again.
// The slices are still checked and published one by one.
//
// It reports whether it did. After any failure the slices are computed singly, which tells the one that is at fault.
func (c *computing) writeInOnePass(ctx context.Context, work engine.Work) bool {
	c.writtenAhead.Clear()
	t, all := c.table, engine.SlicesOf(slices.Concat(work.Batches...))
	writesNothing := len(all) == 0 // as for a diff
	if writesNothing || !c.mayWriteInOnePass(work) {
		return false
	}
	ctx, end := duck.Scope(ctx)
	defer end()
	ctx, cancel := context.WithTimeout(ctx, longestPass)
	defer cancel()

	if !t.sources.RereadsFiles(ctx, c.repetition(len(work.Batches))) {
		return false
	}
	whole, isDivisible := c.joinQueries(ctx, all)
	if !isDivisible {
		return false
	}
	if bytes, err := t.sources.Bytes(ctx, []string{whole}); err != nil || bytes > mostBytesInOnePass {
		return false
	}
	query, err := c.fitted(ctx, whole)
	if err != nil {
		return false
	}
	written, err := c.writeBySlice(ctx, query, all)
	if err != nil {
		return false
	}

	bySlice := make([][]datafile.File, len(all))
	for _, file := range written {
		bySlice[file.Slice] = append(bySlice[file.Slice], file)
	}
	for position, slice := range all {
		c.writtenAhead.Store(t.slicer.IndexOf(slice), bySlice[position])
	}
	return true
}

// mayWriteInOnePass is false where the user has limited the work that is done at once, or where the checks read the sources too.
func (c *computing) mayWriteInOnePass(work engine.Work) bool {
	t := c.table
	for _, check := range work.Checks.Written {
		if t.sources.IsReadBy(check.Offenders.Bind(t.slicer.Slices[0])) {
			return false
		}
	}
	hasSameColumns := c.selectList != ""
	return hasSameColumns && !work.Pace.HasLimits() && !t.hasMemoryLimit
}

// joinQueries gives one query for the rows of all these slices, if that is sure to give what theirs would.
func (c *computing) joinQueries(ctx context.Context, all []sqlgen.Slice) (whole string, isDivisible bool) {
	key, isTime := c.keyOfResult()
	if !isTime || c.table.job.Grain == sqlgen.Hour || c.table.job.Grain == sqlgen.Value {
		return "", false
	}
	bindings := make([]divisible.Slice, len(all))
	for i, slice := range all {
		start, end := slice.Wall()
		bindings[i] = divisible.Slice{Query: c.sql(slice), Start: start, End: end}
	}
	parse := func(query string) (string, error) { return c.table.session.SyntaxTree(ctx, query) }
	return divisible.Join(bindings, key, parse)
}

// keyOfResult reports false unless the key is one date or timestamp with no zone, both in the query and in the table.
func (c *computing) keyOfResult() (divisible.Key, bool) {
	fields := c.table.slicer.KeyFields
	isStoredAsTime := fields[0].Type.Equals(ice.PrimitiveTypes.Date) || fields[0].Type.Equals(ice.PrimitiveTypes.Timestamp)
	if len(fields) > 1 || !isStoredAsTime {
		return divisible.Key{}, false
	}
	for _, column := range c.returned {
		if strings.EqualFold(column.Name, fields[0].Name) {
			hasTime := column.TypeName == "TIMESTAMP"
			return divisible.Key{Name: column.Name, HasTime: hasTime}, hasTime || column.TypeName == "DATE"
		}
	}
	return divisible.Key{}, false
}

// takeWrittenAhead gives a batch the files that one pass wrote for it. It does so once, and a second try computes them anew.
func (c *computing) takeWrittenAhead(batch []sqlgen.Slice) (files []datafile.File, wereWritten bool) {
	for position, slice := range batch {
		ofSlice, isThere := c.writtenAhead.LoadAndDelete(c.table.slicer.IndexOf(slice))
		if !isThere {
			return nil, false
		}
		for _, file := range ofSlice.([]datafile.File) {
			file.Slice = position
			files = append(files, file)
		}
	}
	return files, true
}
