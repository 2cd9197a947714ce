package driver

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

const shopColumns = "id:int,shop:string,code:char(2),is_test:boolean,day:date"

// choose makes the scene's request one for a selection of a job with this header, on a table of shopColumns.
func (s *scene) choose(header string, selection job.Selection, provider string, partitions ...string) {
	source := "/* lakefill\ntable: sales.orders\n" + header + "\n*/\nSELECT * FROM raw"
	parsed, err := sqlgen.ParseJob("job.sql", []byte(source), sqlgen.JobOptions{})
	require.NoError(s, err)
	query, err := parsed.Query(token.Spark)
	require.NoError(s, err)
	chosen, err := job.Select(parsed, selection)
	require.NoError(s, err)
	s.request = engine.Request{Job: parsed, Producer: engine.Compute{Query: query}, Slices: chosen}
	s.HasTable(orders, shopColumns, partitions, []string{"Provider", provider}, []string{"Name", "ice.sales.orders"})
	s.HasColumns(ofQuery, shopColumns)
}

var firstOfMarch = job.Selection{Dates: []string{"2025-03-01"}}

func TestIcebergMergesUnlessTheSelectionIsWholePartitions(t *testing.T) {
	year := job.Selection{Dates: []string{"2025-01-01"}}
	values := job.Selection{Values: []string{"2025-01-01"}}
	for _, c := range []struct {
		header           string
		selection        job.Selection
		partitions, want string
	}{
		{"where: {SHOP: a}", firstOfMarch, "day shop", "REPLACE WHERE"},
		{"where: {shop: a}", firstOfMarch, "day", "MERGE"},
		{"where: {shop: a, id: 1}", firstOfMarch, "day shop", "MERGE"},
		{"where: {shop: a}", firstOfMarch, "day truncate(shop)", "MERGE"},
		{"where: {is_test: true}", firstOfMarch, "day is_test", "REPLACE WHERE"},
		{"where: {is_test: FALSE}", firstOfMarch, "day is_test", "MERGE"},
		{"grain: year", year, "years(day)", "REPLACE WHERE"},
		{"grain: quarter", year, "years(day)", "MERGE"},
		{"grain: quarter", year, "months(day)", "REPLACE WHERE"},
		{"grain: value", values, "day", "REPLACE WHERE"},
		{"grain: value", values, "years(day)", "MERGE"},
	} {
		s := newIcebergScene(t, "day")
		s.choose("partition: day\n"+c.header, c.selection, "iceberg", strings.Fields(c.partitions)...)
		strategy := s.open().Describe().Strategy
		require.True(t, strings.HasPrefix(strategy, c.want), "%v: %s", c, strategy)
	}
}

func TestAScopeThatCannotBeKeptToIsRefused(t *testing.T) {
	for _, c := range []struct{ where, provider, want string }{
		{"{shop: a}", "parquet", ""},
		{"{shop: a, id: 1}", "parquet", "not partitioned by `id`, so the scope is not made of whole partitions"},
		{"{id: 1}", "delta", ""},
		{"{code: US}", "delta", ""},
		{"{code: [US, X]}", "delta", "X is shorter than the column code, a CHAR(2)"},
	} {
		s := newDeltaScene(t)
		s.choose("partition: day\nwhere: "+c.where, firstOfMarch, c.provider, "day", "shop")
		s.Answer(tableCount)
		refusals := s.open().Describe().Refusals
		require.Equal(t, c.want != "", len(refusals) > 0, "%v: %s", c, refusals)
		require.Contains(t, strings.Join(refusals, ""), c.want)
	}
}

func TestValuesThatACollationTakesForOneAreRefused(t *testing.T) {
	s := newDeltaScene(t)
	s.choose("partition: shop\ngrain: value", job.Selection{Values: []string{"us", "US"}}, "delta")
	s.HasTable(orders, strings.Replace(shopColumns, "string", "string collate UTF8_LCASE", 1), nil, []string{"Provider", "delta"})
	s.Answer("GROUP BY CAST(v AS STRING COLLATE UTF8_LCASE)", []string{"US", "us"})
	opened := s.open()
	require.Contains(t, opened.Describe().Refusals[0], "US and us are one value")

	rows, err := opened.Reader().Computed(t.Context(), opened.Describe().Slices[0])
	require.NoError(t, err)
	require.Contains(t, rows, "CAST(`shop` AS STRING COLLATE UTF8_LCASE)", "new rows are compared as old ones are")
}

func TestAStampHoldsNothingThatSparkWouldSubstitute(t *testing.T) {
	scope := job.Scope{"shop": {"${env:HOME}"}}
	stored := storedForm(engine.Stamp{Origin: engine.Origin{Slicing: &engine.Slicing{Where: scope}}})
	require.NotContains(t, stored, "${")

	stamps, err := stampsOf([]commit{{stamp: stored}})
	require.NoError(t, err)
	require.Equal(t, scope, stamps[0].Scope())
}
