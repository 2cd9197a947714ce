package driver

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

const commitTries = 12

// outlastRaces tries a commit again, after growing pauses, for as long as that says that it may be.
func outlastRaces(ctx context.Context, commit func() (mayTryAgain bool, err error)) error {
	try := func() (struct{}, error) {
		mayTryAgain, err := commit()
		if !mayTryAgain {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	pauses := backoff.NewExponentialBackOff()
	pauses.Multiplier = 2
	pauses.MaxInterval = 30 * time.Second
	_, err := backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(commitTries), backoff.WithMaxElapsedTime(0))
	return err
}

// changeTag runs a statement that sets or drops a tag. That is a commit too, so it can lose a race with any writer.
func changeTag(ctx context.Context, session Session, statement string) error {
	return outlastRaces(ctx, func() (bool, error) {
		err := session.Exec(ctx, statement)
		return sparksql.IsLostRace(err), err
	})
}
