package pyspark

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
)

var _ driver.CheckpointSession = (*session)(nil)

type checkpointRequest struct {
	Session string `json:"session"`
	View    string `json:"view"`
	// IsHandedOver means that the rows come from the caller's own session, and the view goes in a copy.
	// It holds for all of a function's checkpoints, so that the driver's trial takes the same way as the rest.
	IsHandedOver bool `json:"is_handed_over"`
}

func (s *session) Checkpoint(ctx context.Context, view, query string) error {
	place := checkpointRequest{Session: s.copyID(), View: view, IsHandedOver: s.isCopy && s.frames.areUsed()}
	_, err := s.run(ctx, statementRequest{Statement: query, Wants: wantCheckpoint, Checkpoint: place})
	return err
}

func (s *session) DropCheckpoint(ctx context.Context, view string) {
	_ = ask(ctx, s.client, "release", viewRequest{View: view}, nil) // the client tries again at the end
}
