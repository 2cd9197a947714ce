package sqlgen

import (
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

var postgres = warehouse{
	dialect: token.Postgres, fold: strings.ToLower, raise: raiseByCast, usual: "delete-insert",
	strategies: map[string]strategy{"delete-insert": {
		notice: []string{"lakefill: for PostgreSQL. Each step is one transaction, which any failure rolls back.", "Run it with psql -v ON_ERROR_STOP=1 to stop at the first."},
		write: func(s *warehouseScript, batches [][]Slice) []string {
			batch := batches[0]
			return []string{
				"BEGIN",
				"SET LOCAL TIME ZONE " + s.zone(),
				// Without it, two runs of one slice would both insert.
				"SELECT pg_advisory_xact_lock(hashtext(" + s.dialect.QuoteText(s.job.Table[len(s.job.Table)-1]) + "))",
				"CREATE TEMPORARY TABLE " + rowsName + " " + s.rows(batch),
				s.guards(batch),
				"DELETE FROM " + s.table("") + " WHERE " + s.where(batch),
				s.insert(s.table("")),
				"DROP TABLE " + rowsName,
				"COMMIT",
			}
		},
	}},
}
