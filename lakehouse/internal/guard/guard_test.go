package guard_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/guard"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestRefusalsAtTheirBoundaries(t *testing.T) {
	half := sqlgen.Checks{MaxShrink: 0.5}
	for _, c := range []struct {
		task engine.Task
		rows int64
		want string
	}{
		{engine.Task{RowsBefore: 10, Checks: half}, 5, ""},
		{engine.Task{RowsBefore: 11, Checks: half}, 5, "(shrink)"},
		{engine.Task{RowsBefore: 10, Checks: sqlgen.Checks{MaxShrink: 0.7}}, 3, ""},
		{engine.Task{RowsBefore: 10, Checks: sqlgen.Checks{MaxShrink: 1}}, 0, "(empty-slice)"},
		{engine.Task{RowsBefore: 10, Checks: half, AllowShrink: true}, 0, "(empty-slice)"},
		{engine.Task{RowsBefore: 10, Checks: half, AllowEmpty: true}, 1, ""},
		{engine.Task{Checks: half}, 0, ""},
		{engine.Task{Checks: sqlgen.Checks{MinRows: 3}}, 2, "min_rows is 3"},
	} {
		got := guard.Refusal(c.task, c.rows)
		require.Contains(t, got, c.want)
		require.Equal(t, c.want == "", got == "", got)
	}
}

func TestAStrayRowsRemedyNamesTheMarkersOfItsGrain(t *testing.T) {
	require.ErrorContains(t, guard.StrayRow("day = NULL", sqlgen.Week), "on :start and :end,")
	require.ErrorContains(t, guard.StrayRow("tenant = b", sqlgen.Value), "on :value,")
}
