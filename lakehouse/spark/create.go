package spark

import (
	"context"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// design describes the table that --create will make.
func (t *target) design(ctx context.Context, returned []sparksql.Field) (*sparksql.Table, error) {
	fullName, provider, err := t.catalogOfTarget(ctx)
	if err != nil {
		return nil, err
	}
	designed, err := sparksql.Design(t.Job, returned, provider)
	if err == nil {
		designed.FullName = fullName
	}
	return designed, err
}

// catalogOfTarget gives the table's name with its catalog, and the format that the catalog is made for.
func (t *target) catalogOfTarget(ctx context.Context) (fullName []string, provider string, err error) {
	fullName = t.Job.Table
	class, err := t.session.Setting(ctx, "spark.sql.catalog."+fullName[0])
	if err == nil && (class == "" || len(fullName) == 1) {
		var rows []sparksql.Row
		if rows, err = t.session.Rows(ctx, "SELECT current_catalog()"); err == nil {
			fullName = append([]string{rows[0].Text(0)}, fullName...)
			class, err = t.session.Setting(ctx, "spark.sql.catalog."+fullName[0])
		}
	}
	for _, provider := range []string{"iceberg", "delta"} {
		if strings.Contains(class, provider) {
			return fullName, provider, err
		}
	}
	return fullName, "parquet", err
}

func (t *target) create(ctx context.Context) (err error) {
	if err := t.table.Create(ctx, t.session, t.Job.Table); err != nil {
		return err
	}
	// The catalog may have changed a type, so the table is opened afresh.
	t.Create = false
	return t.open(ctx)
}
