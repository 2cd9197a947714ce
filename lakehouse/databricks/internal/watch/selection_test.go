package watch

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/sparktest"
	"github.com/lakefill/lakefill/sqlgen/job"
)

func TestOneScopesCommitIsNotTakenForAnothers(t *testing.T) {
	const (
		gaps = "((`d` = DATE '2025-03-01' AND `c` = 'US') OR (`d` = DATE '2025-03-05' AND `c` = 'US'))"
		hour = "`ts` >= TIMESTAMP '2025-03-02 05:00:00-05:00' AND `c` = 'US'"
	)
	for _, c := range []struct {
		predicate, recorded string
		want                bool
	}{
		{"`c` = 'US'", "(c = 'US')", true},
		{"`c` = 'US'", `["(c = 'US')"]`, true},
		{"`c` = 'US'", "(c = 'DE')", false},
		{"`c` = 'US'", "(c = 'USA')", false},
		{"`c` = 'US'", "((c = 'US') AND flag)", false},
		{"`c` = 'US'", "", false},
		{"(`c` = concat('o', chr(39), 'b') OR `c` = chr(92))", `((c = 'o\'b') OR (c = '\\'))`, true},
		{"`a` = 1 AND `b` = 2", "((a = 1S) AND (b = 2L))", true},
		{"`a` = 1 AND `b` = 2", "((a = 2) AND (b = 1))", false},
		{"`a` = TRUE AND `b` = FALSE", "((a = false) AND (b = true))", false},
		{"(`m` = 1.5 OR `m` = (-20))", "((m = 1.50BD) OR (m = -20.00BD))", true},
		{"`m` = 2", "(m = -2)", false},
		{gaps, "((c = 'US') AND ((d = DATE '2025-03-01') OR (d = DATE '2025-03-05')))", true},
		{gaps, "((c = 'US') AND (d = DATE '2025-03-01'))", false},
		{hour, "((ts >= TIMESTAMP '2025-03-02 05:00:00') AND (c = 'US'))", true},
	} {
		require.Equal(t, c.want, replacesByConstants(commitOf("1", 0, "WRITE", c.recorded), c.predicate), c)
	}
}

func TestAnAttemptIsReadBackInTheScopeThatItsJobFileLacks(t *testing.T) {
	const metrics = `{"numOutputRows":"3","numCopiedRows":"0","numDeletedRows":"2"}`
	commitOfShop := func(version string, second int, shop string) []string {
		parameters := `{"predicate":"day >= DATE '2025-03-01' AND day < DATE '2025-03-02' AND shop = '` + shop + `'"}`
		return sparktest.HistoryRow(version, at(second), "WRITE", parameters, metrics, "")
	}
	w, warehouse, files := newScene(endedRun{result: remote.Succeeded})
	warehouse.HasTable("`orders`", "shop:string,day:date", []string{"day"}, []string{"Provider", "delta"})
	warehouse.Answer("DESCRIBE HISTORY", commitOfShop("8", 35, "c"), commitOfShop("7", 30, "a"), commitOfShop("6", 25, "b"))
	w.Attempt.Selection = "digest"
	w.Attempt.Slicing = &engine.Slicing{Partition: []string{"day"}, Grain: "day", Timezone: "UTC", Where: job.Scope{"shop": {"a"}}}

	slice := poll(t, w)

	require.Equal(t, engine.Done, slice.Status, slice.Message)
	require.Equal(t, "7", w.Ended.Commits[slice.Name].Version)
	require.Contains(t, warehouse.Ran(writtenCount)[0], "`shop` = 'a'")
	require.Contains(t, string(files["/state/tables/orders/000001.ended.json"]), `{"version":2,`)
}
