package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

const (
	aRun = "a run's id, or " + latestRun
	// latestRun stands for the id of the run that started last.
	latestRun = "last"
)

// idOfRun gives the id that an argument stands for. That of a pipeline's run is the pipeline's own, and not its last job's.
func (p *program) idOfRun(ctx context.Context, pool *connect.Pool, argument string) (string, error) {
	if argument != latestRun {
		return argument, nil
	}
	runs, err := lakehouse.Runs(p.stateDir)
	if err == nil && len(runs) == 0 {
		runs, err = p.submittedRuns(ctx, pool)
	}
	if err != nil {
		return "", err
	}
	if len(runs) == 0 {
		return "", &sqlgen.InputError{Cause: "there is no run yet in " + p.stateDir, Remedy: "Give a run's id, or the --state that it had."}
	}
	latest := slices.MaxFunc(runs, func(a, b lakehouse.Run) int { return a.Started.Compare(b.Started) })
	id, _, _ := strings.Cut(latest.ID, "_")
	return id, nil
}

// addRunArgument makes a command take a run's id, and the flag that names the run's table.
func (p *program) addRunArgument(command *cobra.Command, table *string) {
	command.Args = frame.Takes(aRun)
	command.ValidArgsFunction = p.completeRuns
	command.Flags().StringVar(table, "table", "", "the run's table, by `name`; needed only on Spark, for a run that has no journal")
}

func (p *program) completeRuns(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	runs, _ := lakehouse.Runs(p.stateDir) // a shell has no use for an error
	var ids []string
	for _, run := range runs {
		ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Table))
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// locatedRun is a pipeline's run, or else the connection on which to look for one job's run.
type locatedRun struct {
	id          string
	pipeline    *lakehouse.PipelineRun
	conn        *lakehouse.Connection
	settingsDir string // where its lakefill.yaml is looked for
}

// locateRun looks for a run in the state first. If that has no journal of it, the tables' own commits may show it to be a
// pipeline's. They are not asked if a table is named, since that means one job's run.
func (p *program) locateRun(ctx context.Context, pool *connect.Pool, argument, table string) (locatedRun, error) {
	id, err := p.idOfRun(ctx, pool, argument)
	if err != nil {
		return locatedRun{}, err
	}
	pipeline, err := lakehouse.FindPipeline(ctx, p.stateDir, id)
	if err != nil {
		return locatedRun{}, err
	}
	if pipeline != nil {
		return locatedPipeline(pipeline), nil
	}

	conn, journal, err := p.connectionOfRun(pool, id)
	if err != nil {
		return locatedRun{}, err
	}
	if journal.ID != id && table == "" {
		if pipeline := lakehouse.FindPipelineOn(ctx, conn, p.stateDir, id); pipeline != nil {
			return locatedPipeline(pipeline), nil
		}
	}
	return locatedRun{id: id, conn: conn, settingsDir: connect.SettingsDir(journal)}, nil
}

func locatedPipeline(run *lakehouse.PipelineRun) locatedRun {
	return locatedRun{id: run.ID, pipeline: run, settingsDir: connect.SettingsDir(run.Jobs[0].Run)}
}

// connectionOfRun opens the connection that a run's journal names, or the journal of one of its jobs, and gives that journal.
// If there is none, it opens the connection that is chosen here, and gives the zero Run.
func (p *program) connectionOfRun(pool *connect.Pool, id string) (*lakehouse.Connection, lakehouse.Run, error) {
	journals, err := lakehouse.Runs(p.stateDir)
	if err != nil {
		return nil, lakehouse.Run{}, err
	}
	for _, journal := range journals {
		if lakehouse.IsPartOf(journal.ID, id) {
			conn, err := pool.Reconnect(journal)
			return conn, journal, err
		}
	}
	conn, err := pool.OpenHere()
	return conn, lakehouse.Run{}, err
}

// findJournal gives the state's journal of exactly this run, or nil.
func (p *program) findJournal(id string) (*lakehouse.Run, error) {
	journals, err := lakehouse.Runs(p.stateDir)
	if err != nil {
		return nil, err
	}
	for i := range journals {
		if journals[i].ID == id {
			return &journals[i], nil
		}
	}
	return nil, nil
}

// remoteToAsk opens the connection that may know a run of which the state has no journal. It fails if there is none.
func (p *program) remoteToAsk(pool *connect.Pool, id string) (*lakehouse.Connection, error) {
	conn, err := p.openIfRemote(pool)
	if err != nil || conn != nil {
		return conn, err
	}
	return nil, &sqlgen.InputError{
		Cause:  fmt.Sprintf("no run %q in %s", id, p.stateDir),
		Remedy: "List the runs with lakefill status, or pass the --state or --connection that the run had.",
	}
}

// openIfRemote gives nil unless a connection is chosen that keeps journals of its own.
func (p *program) openIfRemote(pool *connect.Pool) (*lakehouse.Connection, error) {
	choice, err := p.connector.ChooseHere()
	switch {
	case connect.IsUndecided(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !choice.Type.Remote:
		return nil, nil
	}
	return pool.Open(choice)
}
