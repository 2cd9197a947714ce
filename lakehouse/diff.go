package lakehouse

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// Diff sets the rows that a run replaced against those that it wrote, or a table's rows against those that a job gives.
type Diff struct {
	Run        string       `json:"run"` // "" for a job's
	Connection string       `json:"connection"`
	Table      string       `json:"table"`
	Grain      sqlgen.Grain `json:"grain"`
	Slices     []SliceDiff  `json:"slices"` // oldest first
	Total      SliceDiff    `json:"total"`
	Notes      []string     `json:"notes"` // on what could not be read
	// Where is as in [Plan].
	Where map[string][]string `json:"where,omitempty"`

	// Staged means that the run has published nothing yet, and that the old rows are those which the table has now.
	Staged bool `json:"staged,omitempty"`

	// These are set by [DiffJob]. Dates, or Values, choose the slices that differ, as in [Options].
	Job    string   `json:"job,omitempty"`
	Dates  []string `json:"dates,omitempty"`
	Values []string `json:"values,omitempty"`
	// NotCompared names the slices that [DiffPipeline] has left out. A note says why.
	NotCompared string `json:"not_compared,omitempty"`
}

// SliceDiff compares one slice, or all. A figure is nil where the rows are no longer kept, or there is no such figure.
type SliceDiff struct {
	Name           string       `json:"name"`
	Start          string       `json:"start"`
	End            string       `json:"end"` // excluded
	RowsBefore     int64        `json:"rows_before"`
	RowsAfter      int64        `json:"rows_after"`
	RowsChange     *float64     `json:"rows_change_percent"`
	ChecksumBefore *string      `json:"checksum_before"` // of all but the audit columns, in any order of rows
	ChecksumAfter  *string      `json:"checksum_after"`
	Changed        *bool        `json:"changed"`
	Columns        []ColumnDiff `json:"columns"`

	Verdict Verdict `json:"verdict"`
	// RowsAdded and RowsRemoved count repeats. With a key, a row that keeps it is neither, and counts in RowsChanged.
	RowsAdded   *int64      `json:"rows_added"`
	RowsRemoved *int64      `json:"rows_removed"`
	RowsChanged *int64      `json:"rows_changed,omitempty"`
	Samples     []RowSample `json:"samples"`
	Problem     string      `json:"problem,omitempty"` // why a job's slice could not be compared
}

// ColumnDiff compares one column.
type ColumnDiff struct {
	Name        string   `json:"name"`
	NullsBefore *int64   `json:"nulls_before"`
	NullsAfter  *int64   `json:"nulls_after"`
	TotalBefore *float64 `json:"total_before"`
	TotalAfter  *float64 `json:"total_after"`
	TotalChange *float64 `json:"total_change_percent"`
	Changed     *bool    `json:"changed"`                // false for an audit column
	RowsChanged *int64   `json:"rows_changed,omitempty"` // with a key
}

// DiffOptions say where to find a run.
type DiffOptions struct {
	StateDir string // as in [Options]
	Table    string // needed only for a run that has no journal, on a connection that cannot list its tables
	Samples  int    // how many differing rows to show for each slice, up to [MaxSamples]
	// Steps, if set, is told what [Options].OnStep would be. It is no function, so that these options stay comparable.
	Steps interface{ Step(doing string) }
}

// DiffRun reads the table as it was before and after a run, or compares it with the rows that the run has staged. It writes nothing.
func DiffRun(ctx context.Context, conn *Connection, id string, options DiffOptions) (*Diff, error) {
	if err := checkSamples(options.Samples); err != nil {
		return nil, err
	}
	onStep := func(string) {}
	if options.Steps != nil {
		onStep = options.Steps.Step
	}
	onStep("Looking for the commits of run " + id)
	records, err := openLedger(ctx, conn, options.StateDir)
	if err != nil {
		return nil, err
	}
	past, err := findPast(ctx, records, id, options.Table)
	if wroteNothing(err) {
		staged := JobDiffOptions{Options: Options{OnStep: onStep}, Samples: options.Samples}
		return diffIfStaged(ctx, records, id, options.Table, staged, err)
	}
	if err != nil {
		return nil, err
	}
	replaced, err := past.Slices()
	if err != nil {
		return nil, err
	}
	opened, err := engine.DriverOf(conn).Open(ctx, engine.Request{Job: past.Job, Producer: engine.Restore{}, Slices: replaced})
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	table := inspect.Table{Table: opened, Job: past.Job}
	if err := checkReadable(table); err != nil {
		return nil, err
	}

	written := past.WrittenAmong(opened.Describe().Slices)
	onStep("Reading " + past.Job.TableName() + " before and after the run")
	changes := table.Changes(ctx, written, past.Writes)
	onStep("Comparing the rows of " + past.Job.TableName())
	compareErr := table.CompareRows(ctx, changes, past.Writes, options.Samples)
	diff := newDiff(id, conn, table, changes)
	diff.noteRowsNotCompared(compareErr)
	for _, launch := range past.Launches {
		if launch.Outside != "" {
			diff.Notes = append(diff.Notes, "Outside these slices, the run "+launch.Outside+".")
		}
	}
	if past.Partial {
		diff.Notes = append(diff.Notes, "The table no longer records all of the run's commits, so slices may be missing here.")
	}
	if slices.ContainsFunc(written, func(slice sqlgen.Slice) bool { return past.Writes.Of(slice).After == engine.Now }) {
		diff.Notes = append(diff.Notes, "Where the table kept no version, the new rows are those that it holds now.")
	}
	return diff, ctx.Err()
}

func (d *Diff) noteRowsNotCompared(err error) {
	if err != nil {
		d.Notes = append(d.Notes, "Some rows could not be compared one by one: "+err.Error())
	}
}

func checkReadable(table inspect.Table) error {
	if table.Describe().CannotRead {
		return &sqlgen.InputError{Cause: "a diff reads the table, and this connection cannot", Remedy: table.Describe().ReadRemedy}
	}
	return nil
}

func newDiff(id string, conn *Connection, table inspect.Table, changes []inspect.Change) *Diff {
	diff := &Diff{Run: id, Connection: conn.Name(), Table: table.Job.TableName(), Grain: table.Job.Grain, Notes: []string{}}
	diff.Where = table.Describe().Scope
	columns := table.Describe().Columns
	hasKey := table.RowKey() != nil
	var all sqlgen.Range
	var allBefore, allAfter inspect.Reading
	for _, change := range changes {
		slice := compareSlices(sqlgen.Range{change.Slice}, columns, change.Before, change.After)
		slice.addRowChanges(change.Rows, hasKey)
		diff.Slices = append(diff.Slices, slice)
		all = append(all, change.Slice)
		allBefore.Add(change.Before)
		allAfter.Add(change.After)
	}
	diff.Total = compareSlices(all, columns, allBefore, allAfter)
	diff.Total.addRowChanges(totalRowChanges(changes), hasKey)

	const onlyCounted = "Some %s rows are only counted, because they cannot be read: %v"
	if allBefore.Err != nil {
		diff.Notes = append(diff.Notes, fmt.Sprintf(onlyCounted, "old", allBefore.Err))
	}
	if allAfter.Err != nil {
		diff.Notes = append(diff.Notes, fmt.Sprintf(onlyCounted, "new", allAfter.Err))
	}
	return diff
}

func compareSlices(some sqlgen.Range, columns []rowcheck.Column, before, after inspect.Reading) SliceDiff {
	start, end := some.Bounds()
	diff := SliceDiff{
		Name:           job.Describe(some),
		Start:          start,
		End:            end,
		RowsBefore:     before.Rows,
		RowsAfter:      after.Rows,
		RowsChange:     percentChange(new(float64(before.Rows)), new(float64(after.Rows))),
		ChecksumBefore: checksumOf(before),
		ChecksumAfter:  checksumOf(after),
	}
	// Without the rows, only another count proves anything.
	bothWereRead := before.Err == nil && after.Err == nil
	if bothWereRead || before.Rows != after.Rows {
		diff.Changed = new(!before.Same(after.Profile))
	}
	for i, column := range columns {
		diff.Columns = append(diff.Columns, compareColumn(column.Name, i, before, after))
	}
	return diff
}

func compareColumn(name string, position int, before, after inspect.Reading) ColumnDiff {
	diff := ColumnDiff{Name: name}
	if before.Err == nil {
		diff.NullsBefore = &before.Nulls[position]
		diff.TotalBefore = finiteOrNil(before.Totals[position])
	}
	if after.Err == nil {
		diff.NullsAfter = &after.Nulls[position]
		diff.TotalAfter = finiteOrNil(after.Totals[position])
	}
	totalAfter := diff.TotalAfter
	if after.Rows == 0 { // no rows have no total, and yet all of it has gone
		totalAfter = new(0.0)
	}
	diff.TotalChange = percentChange(diff.TotalBefore, totalAfter)
	return diff
}

func checksumOf(reading inspect.Reading) *string {
	if reading.Err != nil {
		return nil
	}
	return new(fmt.Sprintf("%016x", reading.Checksum))
}

func finiteOrNil(number *big.Rat) *float64 {
	if number == nil {
		return nil
	}
	value, _ := number.Float64()
	if math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// percentChange gives nil for a change from nothing.
func percentChange(before, after *float64) *float64 {
	switch {
	case before == nil || after == nil:
		return nil
	case *before == *after:
		return new(0.0)
	}
	change := (*after - *before) / math.Abs(*before) * 100
	if math.IsInf(change, 0) {
		return nil
	}
	return &change
}
