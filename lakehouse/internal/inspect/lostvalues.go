package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/hazard"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// LostValues finds the slices that hold values which the query is written never to give, as the other
// countries are under AND country = 'US'. The query's text only raises the suspicion: the rows decide.
func (t Table) LostValues(ctx context.Context, query *sqlgen.Query, tasks []engine.Task, limits *pace.Pace) (Findings, error) {
	var found Findings
	filled := slicesWithRows(tasks)
	for _, pin := range query.Pins() {
		if t.Describe().CannotRead && pin.ByVar && job.ScopeOf(t.Job).ValuesOf(pin.Column) == nil {
			found.warn(hazard.LostValues, pin.Line, "the query keeps only some values of %s, and each slice is replaced whole. "+
				"This connection cannot tell whether the table holds others, whose rows would be deleted.", pin.Column)
		}
		column, isGuarded := t.guardedColumn(pin)
		if !isGuarded || len(filled) == 0 {
			continue
		}
		check := pinCheck{table: t, pin: pin, column: column, dialect: t.Reader().Dialect(), limits: limits}
		err := check.run(ctx, filled, &found)
		if ctx.Err() != nil {
			return Findings{}, ctx.Err()
		}
		if err != nil {
			found.warn(hazard.LostValues, pin.Line, "the query seems to keep only some values of %s, and any others would be deleted. "+
				"The table could not be checked for them: %v", column, err)
		}
	}
	return found, nil
}

// guardedColumn gives the table's own name for a pinned column, if losing its other values would be a hazard.
// A filter on any other column, such as status = 'paid', is as likely the very fix that is being backfilled.
func (t Table) guardedColumn(pin sqlgen.Pin) (name string, isGuarded bool) {
	table := t.Describe()
	isPinnedName := func(name string) bool { return strings.EqualFold(name, pin.Column) }
	isPinned := func(column rowcheck.Column) bool { return isPinnedName(column.Name) }
	at := slices.IndexFunc(table.Columns, isPinned)
	if at < 0 || slices.ContainsFunc(table.Adds, isPinned) {
		return "", false
	}
	isPartition := slices.ContainsFunc(table.Partitions, isPinnedName)
	filtersOnClustering := pin.Filters && slices.ContainsFunc(table.Clustering, isPinnedName)
	return table.Columns[at].Name, pin.ByVar || isPartition || filtersOnClustering
}

// pinCheck looks for the rows that one pin would delete. It calls a value "other" if the query does not give it.
type pinCheck struct {
	table   Table
	pin     sqlgen.Pin
	column  string
	dialect rowcheck.Dialect
	limits  *pace.Pace
	// given holds values that the query gave and that the pin's own condition does not allow, as upper(country) would.
	given []string
}

// run adds a hazard or a warning, if any of these slices would lose rows.
func (c *pinCheck) run(ctx context.Context, filled []sqlgen.Slice, found *Findings) error {
	affected, err := c.affectedSlices(ctx, filled)
	if err != nil || len(affected) == 0 {
		return err
	}
	message, err := c.describeLoss(ctx, affected)
	if err != nil {
		return err
	}
	mayBeRelabelling := false
	if !c.pin.Filters {
		mayBeRelabelling, err = c.holdOneValue(ctx, affected)
	}
	switch {
	case err != nil:
		return err
	case mayBeRelabelling:
		found.warn(hazard.LostValues, c.pin.Line, "%s That is right only if the new rows take their place.", message)
	default:
		message += fmt.Sprintf(" To replace only the rows that it gives, pass %s %s=VALUE.", option.Where, c.column)
		found.Hazards = append(found.Hazards, engine.Hazard{Name: hazard.LostValues, Message: message, Slices: affected})
	}
	return nil
}

// affectedSlices gives those that hold other values. It gives none if the query's rows show that it is not held to a few after all.
func (c *pinCheck) affectedSlices(ctx context.Context, filled []sqlgen.Slice) ([]sqlgen.Slice, error) {
	affected, err := c.slicesWithOthers(ctx, filled)
	if err != nil {
		return nil, err
	}
	emptyTries := 0
	for emptyTries < min(len(affected), mostTrials) {
		sample, err := c.sample(ctx, affected[emptyTries])
		switch {
		case errors.Is(err, engine.ErrOtherZone): // only a sample could clear the query
			return affected, nil
		case err != nil:
			return nil, err
		case sample.values == 0:
			emptyTries++
			continue
		case len(sample.unexpected) == 0:
			return affected, nil
		case c.disprovesPin(sample):
			return nil, nil
		}
		// The query gives a few values, but not those that its text names. Look again for any besides these.
		c.given = append(c.given, sample.unexpected...)
		affected, err = c.slicesWithOthers(ctx, affected)
		if err != nil {
			return nil, err
		}
	}
	return affected, nil
}

func (c *pinCheck) disprovesPin(sample pinSample) bool {
	return sample.givesNull || sample.values > c.pin.Values || len(c.given)+len(sample.unexpected) > c.pin.Values
}

func (c *pinCheck) columnAsText() string { return c.dialect.AsText(c.dialect.QuoteName(c.column)) }

// isOther is a condition that holds for a row with another value.
func (c *pinCheck) isOther() string {
	isKept := c.pin.Keeps(c.dialect.QuoteName(c.column))
	for _, value := range c.given {
		isKept += " OR " + c.columnAsText() + " = " + c.dialect.QuoteText(value)
	}
	return "NOT coalesce(" + isKept + ", false)"
}

// storedRows gives a FROM clause for the rows that are to be replaced in these neighbouring slices.
func (c *pinCheck) storedRows(ctx context.Context, batch []sqlgen.Slice) (string, error) {
	stored, err := c.table.Reader().Stored(ctx, c.table.Describe().Version, batch)
	return "FROM (" + stored + "\n) AS lakefill_a", err
}

func (c *pinCheck) positionIn(batch []sqlgen.Slice) string {
	return c.table.Reader().Key().Index(c.dialect.Dialect, batch...)
}

func (c *pinCheck) slicesWithOthers(ctx context.Context, some []sqlgen.Slice) ([]sqlgen.Slice, error) {
	var found []sqlgen.Slice
	for batch := range slices.Chunk(some, slicesPerQuery) {
		from, err := c.storedRows(ctx, batch)
		if err != nil {
			return nil, err
		}
		position := c.dialect.AsText(c.positionIn(batch))
		rows, err := c.table.Reader().Rows(ctx, fmt.Sprintf("SELECT DISTINCT %s %s WHERE %s", position, from, c.isOther()))
		if err != nil {
			return nil, err
		}
		for i, slice := range batch {
			if slices.ContainsFunc(rows, func(row rowcheck.Row) bool { return row.Text(0) == strconv.Itoa(i) }) {
				found = append(found, slice)
			}
		}
	}
	return found, nil
}

// holdOneValue reports whether each slice has a single value in the column. A constant such as 'v2' AS version
// may then be meant to take its place, whereas several values show that the table has other sources.
func (c *pinCheck) holdOneValue(ctx context.Context, some []sqlgen.Slice) (bool, error) {
	for batch := range slices.Chunk(some, slicesPerQuery) {
		from, err := c.storedRows(ctx, batch)
		if err != nil {
			return false, err
		}
		pairs := fmt.Sprintf("SELECT DISTINCT %s AS lakefill_slice, %s AS lakefill_value %s", c.positionIn(batch), c.columnAsText(), from)
		rows, err := c.table.Reader().Rows(ctx, fmt.Sprintf("SELECT %s FROM (%s) AS lakefill_pairs", c.dialect.AsText("count(*)"), pairs))
		if err != nil || rows[0].Text(0) != strconv.Itoa(len(batch)) {
			return false, err
		}
	}
	return true, nil
}

// pinSample is the values that the query gave for one slice.
type pinSample struct {
	values     int      // counted up to one more than the pin allows
	unexpected []string // those among them that were taken for others
	givesNull  bool     // though it was not expected to
}

func (c *pinCheck) sample(ctx context.Context, slice sqlgen.Slice) (pinSample, error) {
	var rows []rowcheck.Row
	err := c.limits.Bounded(ctx, 1, func(ctx context.Context) error {
		computed, err := c.table.Reader().Computed(ctx, slice)
		if err != nil {
			return err
		}
		rows, err = c.table.Reader().Rows(ctx, fmt.Sprintf(
			"SELECT DISTINCT %s AS lakefill_value, CASE WHEN %s THEN 'other' ELSE 'pinned' END AS lakefill_kind "+
				"FROM (%s\n) AS lakefill_a ORDER BY lakefill_kind LIMIT %d", c.columnAsText(), c.isOther(), computed, c.pin.Values+1))
		return err
	})
	sample := pinSample{values: len(rows)}
	for _, row := range rows {
		if row.Text(1) != "other" {
			continue
		}
		sample.unexpected = append(sample.unexpected, row.Text(0))
		if row[0] == nil {
			sample.givesNull = true
		}
	}
	return sample, err
}

// describeLoss names the other values of the first affected slice.
func (c *pinCheck) describeLoss(ctx context.Context, affected []sqlgen.Slice) (string, error) {
	from, err := c.storedRows(ctx, affected[:1])
	if err != nil {
		return "", err
	}
	rows, err := c.table.Reader().Rows(ctx, fmt.Sprintf("SELECT DISTINCT %s AS lakefill_value %s WHERE %s ORDER BY 1 LIMIT %d",
		c.columnAsText(), from, c.isOther(), mostNamedValues+1))
	if err != nil {
		return "", err
	}
	var values []string
	for _, row := range rows {
		values = append(values, spellValue(row[0]))
	}
	return fmt.Sprintf("%s: this would delete the rows whose %s is %s, because %s:%d keeps only %s and a slice is replaced whole.",
		namesOf(affected), c.column, listOf(values, "or"), c.table.Job.Path, c.pin.Line, c.pin.Written(c.column)), nil
}

// spellValue quotes a value for a message, and cuts a long one short.
func spellValue(value *string) string {
	if value == nil {
		return "NULL"
	}
	return fmt.Sprintf("%.60q", *value)
}
