package fill

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// tallies answers a proof's query with these counts and checksums.
type tallies struct {
	answers [2][2]string
	asked   string
}

func (*tallies) Dialect() rowcheck.Dialect {
	hash := func(columns []string) string { return "hash(" + strings.Join(columns, ", ") + ")" }
	return rowcheck.Dialect{Dialect: token.DuckDB, Text: "VARCHAR", RowHash: hash}
}

func (t *tallies) Rows(_ context.Context, query string) ([]rowcheck.Row, error) {
	t.asked = query
	old, staged := t.answers[0], t.answers[1]
	return []rowcheck.Row{{&old[0], &old[1]}, {&staged[0], &staged[1]}}, nil
}

func TestAProofNeedsTheSameCountAndChecksum(t *testing.T) {
	for staged, holds := range map[[2]string]bool{{"4", "77"}: true, {"5", "77"}: false, {"4", "78"}: false} {
		runner := &tallies{answers: [2][2]string{{"4", "77"}, staged}}
		err := Prove(t.Context(), runner, []string{"day", "id"}, "old", "staged")
		if holds {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, WouldChangeOthers)
		}
		require.Equal(t, 2, strings.Count(runner.asked, `sum(hash("day", "id"))`))
	}
}
