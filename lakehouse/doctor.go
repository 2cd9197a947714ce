package lakehouse

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

// Check is one thing that a backfill needs: its Name, whether it is OK, a Detail and, if it is not, a Remedy.
type Check = engine.Check

// Diagnose checks a connection and, unless job is nil, the job's table. It writes nothing to that table.
func Diagnose(ctx context.Context, conn *Connection, job *sqlgen.Job) []Check {
	driver := engine.DriverOf(conn)
	if doctor, ok := driver.(engine.Doctor); ok {
		return doctor.Diagnose(ctx, job)
	}
	checks := []Check{engine.Checked("compute", "it runs queries", "", driver.Query(ctx, "SELECT 1", engine.Discard{}))}
	if job != nil && checks[0].OK {
		err := driver.Query(ctx, "SELECT * FROM "+driver.Dialect().QuoteName(job.Table...)+" LIMIT 0", engine.Discard{})
		checks = append(checks, engine.Checked("table", job.TableName()+" can be read", "Check its name, or let run create it.", err))
	}
	return checks
}
