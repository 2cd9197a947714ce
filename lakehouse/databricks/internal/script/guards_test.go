package script

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sqlengine"
)

func TestAValueInAnAddedColumnIsAnotherWriters(t *testing.T) {
	plan, batches, session := planFor(t, "delta", dailyQuery)
	plan.Request.NoStaging = true
	plan.Request.Producer = engine.Compute{Query: plan.Request.Query(), AddColumns: true}
	plan.ComparedVersion = "5"
	const withNewColumns = "id:int,day:date,tax:int,note:string"
	session.HasColumns("SELECT * FROM (", withNewColumns)
	reader := sparksql.NewTableReader(session, plan.Request, "test", nil)
	_, _, err := sqlengine.OpenToRead(t.Context(), plan.Request, session, reader)
	require.NoError(t, err)
	plan.Table, plan.Producer = reader.Table, ProducerFor(plan.Request, reader)
	require.NotContains(t, statementsOf(t, plan, batches[0])[1], "`tax` IS NULL", "the table does not have it yet")

	session.HasColumns("SELECT * FROM `orders`", withNewColumns)
	_, err = plan.Table.AddColumns(t.Context(), session)
	require.NoError(t, err)
	require.Contains(t, statementsOf(t, plan, batches[0])[1],
		" + CASE WHEN `tax` IS NULL AND `note` IS NULL THEN 0 ELSE 1 END, NULL FROM `orders` WHERE")
}
