package remote

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/fixtures/standin"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

func TestAUsersJobGetsItsParametersOnceForAToken(t *testing.T) {
	for name, defined := range map[string]map[string]string{"job parameters": {"day": "today"}, "notebook parameters": nil} {
		t.Run(name, func(t *testing.T) {
			workspace, client := newWorkspace(t)
			scheduler := Scheduler{Client: client}
			fails := func(_ context.Context, parameters map[string]string) error {
				return errors.New("no rows for " + parameters["day"])
			}
			id := workspace.AddJob(standin.UserJob{Parameters: defined, Notebook: fails})
			require.NoError(t, scheduler.CheckJob(t.Context(), id, []string{"day"}))

			workspace.Inject(standin.Fault{Route: "run-now", Times: 1, After: true, Do: standin.HangUp("", true)})
			var runs [2]engine.JobRun
			for i := range runs {
				var err error
				runs[i], err = scheduler.StartJob(t.Context(), id, map[string]string{"day": "2025-03-02"}, "token")
				require.NoError(t, err)
			}
			started, _, _ := workspace.Counts()
			require.Equal(t, 1, started)
			require.Equal(t, runs[0], runs[1])

			end, err := scheduler.FollowJob(t.Context(), runs[0].ID)
			require.NoError(t, err)
			require.Equal(t, "an error in notebook", end.Failure)
			require.Contains(t, end.Output, "no rows for 2025-03-02")
		})
	}
}

func TestAUsersJobIsCheckedAndCancelled(t *testing.T) {
	workspace, client := newWorkspace(t)
	scheduler := Scheduler{Client: client}
	hangs := func(ctx context.Context, _ map[string]string) error {
		<-ctx.Done()
		return ctx.Err()
	}
	id := workspace.AddJob(standin.UserJob{Parameters: map[string]string{"run_date": "today"}, Notebook: hangs})
	require.ErrorContains(t, scheduler.CheckJob(t.Context(), id, []string{"rundate"}), `Did you mean "run_date"?`)
	require.ErrorContains(t, scheduler.CheckJob(t.Context(), id+1, nil), "cannot be read")

	run, err := scheduler.StartJob(t.Context(), id, nil, "token")
	require.NoError(t, err)
	active, err := scheduler.ActiveRuns(t.Context(), id)
	require.NoError(t, err)
	require.Equal(t, []engine.JobRun{run}, active)

	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	end, err := scheduler.FollowJob(interrupted, run.ID)
	require.NoError(t, err)
	require.NotEmpty(t, end.Failure)
	require.True(t, workspace.IsIdle())
}
