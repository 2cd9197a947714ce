package fill

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
)

// WouldChangeOthers is the cause for which a slice fails its proof.
const WouldChangeOthers = "the checksums show that the fill would change other columns or rows of the slice"

// Prove fails unless a slice's staged rows have the number of its old ones, and their checksum in these columns.
func Prove(ctx context.Context, runner rowcheck.Runner, others []string, old, staged string) error {
	dialect := runner.Dialect()
	quoted := make([]string, len(others))
	for i, name := range others {
		quoted[i] = dialect.QuoteName(name)
	}
	tallyOf := func(rows string) string {
		return fmt.Sprintf("SELECT %s AS lakefill_rows, %s AS lakefill_checksum FROM (%s\n) AS lakefill_compared",
			dialect.AsText("count(*)"), dialect.AsText(dialect.Checksum(quoted)), rows)
	}

	tallies, err := runner.Rows(ctx, tallyOf(old)+" UNION ALL "+tallyOf(staged))
	if err != nil {
		return err
	}
	first, second := tallies[0], tallies[1]
	if first.Text(0) == second.Text(0) && first.Text(1) == second.Text(1) {
		return nil
	}
	const remedy = "Look for another writer, and run again"
	return pace.Final{Err: errors.New(WouldChangeOthers + ", so its rows were kept\n  " + remedy)}
}
