package lakehouse_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestAListSpreadsWithoutItsGaps(t *testing.T) {
	inShop(t, versioned, func(s shop) {
		s.source("121111112111")
		run := s.run(lakehouse.PipelineOptions{Options: onDays(9, 2), Table: []string{"shop", "orders"}, Downstream: true})
		require.Equal(s, []string{
			"shop.orders 02, 09 dd",
			"shop.monthly 1999-12 d",
			"shop.rolling 02..04, 09..11 dddddd",
			"shop.total 02..12 ddddddddddd",
		}, jobsOf(run))
		s.holds("1 2 1 1 1 1 1 1 2 1 1 1", "1 3 4 4 3 3 3 3 4 4 4 3", "14", "1 3 4 5 6 7 8 9 11 12 13 14")
	})
}

// inRegions has orders of two regions, and one table to which a job of each region writes its own rows.
func inRegions(t *testing.T, test func(s shop)) {
	inEmptyShop(t, versioned, func(s shop) {
		s.lake.Exec("CREATE TABLE shop.orders (day DATE, region TEXT, v INT)", "CREATE TABLE shop.copy (day DATE, region TEXT, v INT)")
		const regions = "(SELECT 'eu' AS region UNION SELECT 'us')"
		s.setJob("orders", "table: shop.orders", "SELECT day, region, v FROM source, "+regions+" WHERE day = :day")
		s.setJob("eu", "table: shop.copy; where: {region: eu}", "SELECT * FROM shop.orders WHERE day = :day")
		s.setJob("us", "table: shop.copy; where: {region: us}", "SELECT * FROM shop.orders WHERE day = :day")
		s.setJob("sum", "table: shop.sum", "SELECT :day AS day, sum(v) AS v FROM shop.copy WHERE day = :day")
		s.run(wholeFolder(1, 2))
		s.source("55")
		test(s)
	})
}

func TestAScopeReachesOnlyTheJobsThatMayShareItsRows(t *testing.T) {
	inRegions(t, func(s shop) {
		options := ordersAndDownstream(2, 2)
		options.Where = []string{"region=eu"}
		pipeline := s.mustPrepare(options)
		require.Contains(s, pipeline.Plan().Jobs[0].Notes[0], "not to reach shop.copy, whose own scope is region = us")

		run := s.finish(pipeline)
		require.Equal(s, []string{"shop.orders 02 d", "shop.copy 02 d", "shop.sum 02 d"}, jobsOf(run))
		require.Equal(s, "2 6", s.valuesOf("shop.sum"))
		require.Empty(s, run.Jobs[2].Where)

		s.finish(s.prepareUndo(run, defaults))
		require.Equal(s, "2 2", s.valuesOf("shop.sum"))
	})
}

func TestAChangeReachesATableWithNoDatesOnlyByItsScope(t *testing.T) {
	inRegions(t, func(s shop) {
		const source = "/* lakefill\ntable: shop.regions\npartition: region\ngrain: value\n*/\n" +
			"SELECT region, sum(v) AS v FROM shop.orders WHERE region = :value GROUP BY region"
		var err error
		s.jobs["regions"], err = sqlgen.ParseJob("regions.sql", []byte(source), sqlgen.JobOptions{})
		require.NoError(s, err)

		options := ordersAndDownstream(2, 2)
		_, err = s.prepare(options)
		requireBadInput(s, err, "regions.sql:4: the change to shop.orders reaches shop.regions, and does not show for which values of region")
		stale := s.mustPrepare(ordersAlone(2, 2)).Plan().Stale
		require.Contains(s, stale, lakehouse.Stale{Table: "shop.regions", Job: "regions.sql", Reads: []string{"shop.orders"}})

		options.Where = []string{"region=us"}
		s.run(options)
		require.Equal(s, []string{"us,6"}, s.lake.Rows("SELECT * FROM shop.regions"))
	})
}
