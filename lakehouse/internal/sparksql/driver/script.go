package driver

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// prepareForScript gives a run's own session the settings and functions of its job's script.
// None of those is a key that a write or a guard relies on: the job has left such keys out, or refused them.
func prepareForScript(ctx context.Context, session Session, request engine.Request) error {
	query := request.Query()
	if query == nil {
		return nil
	}
	for _, setting := range job.SettingsOf(query) {
		if err := session.Set(ctx, map[string]string{setting.Key: setting.Value}); err != nil {
			return sparksql.InFile(err, request.Job.Path, setting.Line)
		}
	}
	for _, statement := range job.SetupOf(query) {
		if err := session.Exec(ctx, statement.Text); err != nil {
			return sparksql.InFile(err, request.Job.Path, statement.Line)
		}
	}
	return nil
}
