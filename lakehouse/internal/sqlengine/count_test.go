package sqlengine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
	"github.com/lakefill/lakefill/sqlgen"
)

func (b backfill) counter(answers ...[]rowcheck.Row) sqlengine.Counter {
	b.session.answers = answers
	return sqlengine.Counter{Session: b.session, Slicer: b.format.slicer, SlicesPerQuery: 8}
}

func TestStoredSlicesAreCountedWithoutTheGapsBetweenThem(t *testing.T) {
	b := newBackfill(t)
	counter := b.counter([]rowcheck.Row{row("1", "5", ""), row("2", "7", "")})
	counts, err := counter.CountStored(t.Context(), "orders", []sqlgen.Slice{b.days[0], b.days[1], b.days[3]})
	require.NoError(t, err)
	assert.Equal(t, []int64{0, 5, 7}, sqlengine.RowsIn(counts))
	require.Len(t, b.session.queries, 1)
	assert.Contains(t, b.session.queries[0], "FROM orders WHERE "+b.format.slicer.Predicate(b.days[0], b.days[1], b.days[3]))
}

func TestAResultIsReadWholeSoThatAStrayRowShows(t *testing.T) {
	b := newBackfill(t)
	counter := b.counter([]rowcheck.Row{row("0", "5", ""), row("", "1", "d = NULL")})
	counts, stray, err := counter.CountResult(t.Context(), "staged", b.days[:1])
	require.NoError(t, err)
	assert.Equal(t, []int64{5}, sqlengine.RowsIn(counts))
	assert.Equal(t, "d = NULL", stray)
	assert.NotContains(t, b.session.queries[0], "WHERE")
}

func TestASlicesGroupsKeepTheirOwnMeasures(t *testing.T) {
	b := newBackfill(t)
	counter := b.counter([]rowcheck.Row{row("0", "2", "", "20", "DE"), row("0", "3", "", "30", "")})
	counter.Measures = []sqlengine.Measure{{Value: "amount", Aggregate: "max(%[1]s)"}}
	counter.GroupBy = []string{"country"}
	counts, err := counter.CountStored(t.Context(), "orders", b.days[:1])
	require.NoError(t, err)
	groups := []sqlengine.Group{{Rows: 2, Measures: row("20"), Values: row("DE")}, {Rows: 3, Measures: row("30"), Values: row("")}}
	assert.Equal(t, []sqlengine.Count{{Rows: 5, Groups: groups}}, counts)
}

func TestACountThatIsNoNumberIsAnError(t *testing.T) {
	b := newBackfill(t)
	_, _, err := b.counter([]rowcheck.Row{row("0", "many", "")}).CountResult(t.Context(), "staged", b.days[:1])
	require.ErrorContains(t, err, "reading a slice's count")
}
