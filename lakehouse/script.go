package lakehouse

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/inspect"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// fittedScript is a job once its table has told what a script leaves open. For any other job there is nothing to tell.
type fittedScript struct {
	job *sqlgen.Job
	// unread is why the table could not be looked at. Opening it then tells whether it is only missing.
	unread error
}

func fitScript(ctx context.Context, conn *Connection, job *sqlgen.Job) (fittedScript, error) {
	fitted, unread := inspect.FitScript(ctx, engine.DriverOf(conn), job)
	if unread != nil {
		return fittedScript{job: fitted, unread: unread}, ctx.Err()
	}
	return fittedScript{job: fitted}, jobmodel.Unsettled(fitted)
}

// check fails if the table is there and its columns are not known, or if nothing tells a variable's spelling.
func (s fittedScript) check(table engine.Description) error {
	if s.unread != nil && table.Exists && !table.CannotRead {
		return s.unread
	}
	return jobmodel.Unsettled(s.job)
}

// planScript says what stands in for a script's own statements.
func (p planner) planScript(ctx context.Context) error {
	if !jobmodel.IsScript(p.script.job) {
		return nil
	}
	p.draft.summary.Script = jobmodel.DescribeScript(p.compute.Query)
	found, err := p.table.ScriptReach(ctx, p.compute.Query, p.draft.tasks())
	p.draft.note(found)
	return err
}

// withScriptFitted is for a pipeline, which cuts its jobs' slices before it prepares any. Each reports its own trouble in its turn.
func withScriptFitted(ctx context.Context, conn *Connection, job *sqlgen.Job) *sqlgen.Job {
	fitted, _ := fitScript(ctx, conn, job)
	return fitted.job
}
