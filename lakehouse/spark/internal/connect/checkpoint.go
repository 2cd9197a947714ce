package connect

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
)

var _ driver.CheckpointSession = (*session)(nil)

func (s *session) newCommand(name string, fields object) *operation {
	return s.newOperation(object{"command": object{name: fields}})
}

// Checkpoint leaves the view as all that refers to the rows, so that dropping it lets Spark's driver collect them.
func (s *session) Checkpoint(ctx context.Context, view, query string) error {
	computing := s.newCommand("checkpointCommand", object{"relation": relationOf(query), "local": true, "eager": true})
	if err := computing.run(ctx); err != nil {
		return err
	}
	rows := object{"relationId": computing.checkpoint}
	naming := s.newCommand("createDataframeView", object{"input": object{"cachedRemoteRelation": rows}, "name": view})
	if err := naming.run(ctx); err != nil {
		return err
	}
	return s.newCommand("removeCachedRemoteRelationCommand", object{"relation": rows}).run(ctx)
}

func (s *session) DropCheckpoint(ctx context.Context, view string) {
	_ = s.Exec(ctx, "DROP VIEW IF EXISTS "+view)
}
