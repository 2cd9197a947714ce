package iceberg

import (
	"fmt"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/columns"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/layout"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// keepToScope drops the rows outside the job's scope from a query that has the table's columns.
func (c *computing) keepToScope(fitted string) string {
	if sqltext.HasWord(fitted, "COLLATE") {
		fitted = c.withoutCollations(fitted)
	}
	return job.FilterToScope(c.table.slicer.Key, token.DuckDB, fitted)
}

// withoutCollations has the text that places a row compared as the table will compare it, byte by byte.
// Under the query's own collation, a row of "US" could pass for one of "us".
func (c *computing) withoutCollations(fitted string) string {
	t := c.table
	placing := slices.Concat(t.slicer.Key.Columns(), job.ScopeOfKey(t.slicer.Key).Columns())
	var replaced []string
	for _, field := range t.layout.Schema.Fields() {
		if field.Type.Equals(ice.PrimitiveTypes.String) && slices.Contains(placing, field.Name) {
			replaced = append(replaced, fmt.Sprintf("%[1]s COLLATE C AS %[1]s", duck.Name(field.Name)))
		}
	}
	if len(replaced) == 0 {
		return fitted
	}
	return fmt.Sprintf("SELECT * REPLACE (%s) FROM (%s)", strings.Join(replaced, ", "), fitted)
}

// narrowSources lets the sources skip what the scope leaves out. The query's columns must be the same for every slice.
// Only a column that has the table's values before it is fitted can be filtered that early.
func (c *computing) narrowSources(fitted fitting) error {
	key, _, err := layout.FindKey(c.table.job, fitted.layout.Schema)
	if err != nil {
		return err
	}
	scope := job.ScopeOfKey(key)
	var early []string
	for _, field := range fitted.layout.Schema.Fields() {
		values, isInScope := scope[field.Name]
		if !isInScope {
			continue
		}
		if condition := columns.EarlyFilter(fitted.returned, field, values); condition != "" {
			early = append(early, condition)
		}
	}
	c.table.sources.Narrow(strings.Join(early, " AND "))
	return nil
}
