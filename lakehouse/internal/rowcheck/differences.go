package rowcheck

import (
	"fmt"
	"slices"
	"strings"
)

// differingSlices have one side only, or two counts or checksums. The rows of the others need not be grouped.
const differingSlices = "SELECT lakefill_slice FROM lakefill_profiles GROUP BY lakefill_slice " +
	"HAVING count(*) = 1 OR min(lakefill_c0) <> max(lakefill_c0) OR min(lakefill_c1) <> max(lakefill_c1)"

// slicesWithRepeatedKeys have a key more than once on one side.
const slicesWithRepeatedKeys = "SELECT DISTINCT lakefill_slice FROM lakefill_keys WHERE lakefill_new > 1 OR lakefill_old > 1"

// differences has a row for each key that differs or, with no key, for each distinct row that does. It says how many rows
// only the new side has and only the old, which columns change, and the hash of one such row of each side.
//
// Where no key is repeated, one grouping by key tells all of that. Only the other slices need one by row before it.
func (c comparing) differences() string {
	if len(c.RowKey) == 0 {
		return c.differencesOfRows(differingSlices)
	}
	list := []string{"lakefill_new", "lakefill_old", "0 AS lakefill_copies", "lakefill_new_row", "lakefill_old_row"}
	for _, position := range c.changeablePositions() {
		list = append(list, changeOfColumn(position))
	}
	ofUniqueKeys := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, %s FROM lakefill_keys WHERE lakefill_slice NOT IN (%s)",
		strings.Join(list, ", "), slicesWithRepeatedKeys)
	return ofUniqueKeys + "\nUNION ALL " + c.differencesOfRows(slicesWithRepeatedKeys)
}

// differingKeys has a row for each key but those that have one row on each side, and the same one.
func (c comparing) differingKeys() string {
	list := []string{
		"count(CASE WHEN lakefill_side > 0 THEN 1 END) AS lakefill_new",
		"count(CASE WHEN lakefill_side < 0 THEN 1 END) AS lakefill_old",
		"min(CASE WHEN lakefill_side > 0 THEN lakefill_row END) AS lakefill_new_row",
		"min(CASE WHEN lakefill_side < 0 THEN lakefill_row END) AS lakefill_old_row",
	}
	for _, position := range c.changeablePositions() {
		list = append(list, fmt.Sprintf("min(%s) <> max(%[1]s) AS %[2]s", hashOfColumn(position), changeOfColumn(position)))
	}
	byKey := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, %s FROM lakefill_sides WHERE lakefill_slice IN (%s) "+
		"GROUP BY lakefill_slice, lakefill_key", strings.Join(list, ", "), differingSlices)
	const differs = "lakefill_new <> 1 OR lakefill_old <> 1 OR lakefill_new_row <> lakefill_old_row"
	return fmt.Sprintf("SELECT * FROM (%s) AS lakefill_all_keys WHERE %s", byKey, differs)
}

// differencesOfRows gives the differences of the slices that a query lists. Equal rows cancel out, and with a key the rest pair up.
func (c comparing) differencesOfRows(chosenSlices string) string {
	ofRow := []string{"CAST(sum(lakefill_side) AS BIGINT) AS lakefill_gain", "max(lakefill_side) AS lakefill_kept"}
	for _, position := range c.changeablePositions() {
		// The remainder keeps the sums below from overflowing.
		ofRow = append(ofRow, fmt.Sprintf("CAST(min(%s) %% 2147483647 AS BIGINT) AS %[1]s", hashOfColumn(position)))
	}
	byRow := fmt.Sprintf("SELECT lakefill_slice, lakefill_key, lakefill_row, %s FROM lakefill_sides WHERE lakefill_slice IN (%s) "+
		"GROUP BY lakefill_slice, lakefill_key, lakefill_row HAVING sum(lakefill_side) <> 0", strings.Join(ofRow, ", "), chosenSlices)

	count, first, grouping := "%s", "%s", ""
	if len(c.RowKey) > 0 {
		count, first = "CAST(sum(%s) AS BIGINT)", "min(%s)"
		grouping = " GROUP BY lakefill_slice, lakefill_key"
	}
	list := []string{
		fmt.Sprintf(count, "CASE WHEN lakefill_gain > 0 THEN lakefill_gain ELSE 0 END") + " AS lakefill_new",
		fmt.Sprintf(count, "CASE WHEN lakefill_gain < 0 THEN -lakefill_gain ELSE 0 END") + " AS lakefill_old",
		fmt.Sprintf(count, "CASE WHEN lakefill_gain < 0 AND lakefill_kept > 0 THEN -lakefill_gain ELSE 0 END") + " AS lakefill_copies",
		fmt.Sprintf(first, "CASE WHEN lakefill_gain > 0 THEN lakefill_row END") + " AS lakefill_new_row",
		fmt.Sprintf(first, "CASE WHEN lakefill_gain < 0 THEN lakefill_row END") + " AS lakefill_old_row",
	}
	for _, position := range c.changeablePositions() {
		// The two are equal if both sides have the same values, or if all of the key's rows have one value.
		const changes = "sum(lakefill_gain * %[1]s) <> sum(lakefill_gain) * min(%[1]s) AS %[2]s"
		list = append(list, fmt.Sprintf(changes, hashOfColumn(position), changeOfColumn(position)))
	}
	return fmt.Sprintf("SELECT lakefill_slice, lakefill_key, %s FROM (%s) AS lakefill_rows%s", strings.Join(list, ", "), byRow, grouping)
}

// changeablePositions are those of the columns in which a row that keeps its key can change.
func (c comparing) changeablePositions() []int {
	return slices.DeleteFunc(c.comparedPositions(), func(position int) bool {
		return len(c.RowKey) == 0 || hasName(c.RowKey, c.Columns[position].Name)
	})
}

func changeOfColumn(position int) string { return fmt.Sprint("lakefill_d", position) }
