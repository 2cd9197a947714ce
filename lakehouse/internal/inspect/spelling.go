package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
)

// Spelling refuses a table that spells its dates otherwise than the job, because the old rows would stay beside the new.
// It only warns where the table has both spellings, and the other one is not found in the range.
func (t Table) Spelling(ctx context.Context) (Findings, error) {
	var found Findings
	table := t.Describe()
	if table.CannotRead || !table.Exists || t.Job.Grain == sqlgen.Value {
		return found, nil
	}
	reader := t.Reader()
	if reader.Key().Values(table.Slices[0]) == nil {
		return found, nil // a date or a timestamp has no spelling
	}
	keys, err := reader.Keys(ctx)
	if err != nil {
		return found, err
	}
	rows, err := reader.Rows(ctx, reader.Key().SpellingSurvey(reader.Dialect().Dialect, keys, table.Slices))
	if err != nil {
		return found, fmt.Errorf("reading how %s spells its dates: %w", t.Job.TableName(), err)
	}
	otherInRange := rows[0].Text(0)
	otherAnywhere := rows[0].Text(1)
	hasOwnSpelling := rows[0].Text(2) != ""

	const remedy = "Set partition_format and grain to match the table, or first rewrite those rows in the job's spelling."
	switch {
	case otherAnywhere == "":
	case otherInRange != "":
		found.refuse(t.contrastSpelling(otherInRange)+", so old rows of the range would stay beside the new ones.", remedy)
	case !hasOwnSpelling:
		found.refuse(t.contrastSpelling(otherAnywhere)+". No row has the job's spelling, so readers would miss the new ones.", remedy)
	default:
		found.warn("mixed-spelling", 0, "%s. Rows in another spelling are not replaced: make sure that none belongs to the range.",
			t.contrastSpelling(otherAnywhere))
	}
	return found, nil
}

// contrastSpelling sets one of the table's dates beside one of the job's.
func (t Table) contrastSpelling(stored string) string {
	own := firstValueOf(t.Reader().Key(), t.Describe().Slices[0])
	columns := strings.Join(t.Job.Partition, "/")
	return fmt.Sprintf("%s spells a date as %q in %s, and the job as in %q", t.Job.TableName(), stored, columns, own)
}

// firstValueOf spells the start of a slice as the job does, with a slash between columns.
func firstValueOf(key *sqlgen.Key, slice sqlgen.Slice) string {
	var parts []string
	for _, values := range key.Values(slice)[0] {
		parts = append(parts, values[0])
	}
	return strings.Join(parts, "/")
}
