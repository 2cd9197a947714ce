package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// scriptSettings are those of a job's script. They hold in the sessions of that job's table, and in no other.
type scriptSettings struct {
	path     string
	settings []job.Setting
}

func scriptSettingsOf(request engine.Request) scriptSettings {
	query := request.Query()
	if query == nil {
		return scriptSettings{}
	}
	return scriptSettings{path: request.Job.Path, settings: job.SettingsOf(query)}
}

// apply sets them for a new session, and then pins lakefill's own again.
func (c scriptSettings) apply(ctx context.Context, s *session) error {
	if len(c.settings) == 0 {
		return nil
	}
	for _, setting := range c.settings {
		err := s.exec(ctx, "SET "+setting.Key+" = "+setting.Value)
		if cause, isFromServer := errors.AsType[*pgconn.PgError](err); isFromServer {
			return &sqlgen.InputError{Path: c.path, Line: setting.Line, Cause: cause.Message, Remedy: "Correct this SET, or remove it."}
		}
		if err != nil {
			return err
		}
	}
	return s.pinSettings(ctx, forSession)
}
