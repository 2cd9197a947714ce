package cli

import (
	"context"

	"github.com/lakefill/lakefill/cmd/internal/connect"
)

// sequel is what publish and undo share: they write what an earlier run has kept, and need no job.
type sequel struct {
	writer
	table  string
	dryRun bool
}

// planSequel plans the work on a run that has been found.
type planSequel func(ctx context.Context, pool *connect.Pool, earlier locatedRun) (work, error)

func (s *sequel) addFlags() {
	s.writer.addFlags()
	s.addRunArgument(s.command, &s.table)
	addAllowFlag(s.command, &s.options.Allow)
	flags := s.command.Flags()
	flags.IntVar(&s.options.Concurrency, "concurrency", 0,
		"how many batches of slices to prepare at a time (default 4, or 1 where writes would conflict)")
	flags.BoolVar(&s.dryRun, "dry-run", false, "show the plan, and write nothing")
}

// follow finds the run that an argument names, and takes the work on it from its plan to its summary.
func (s *sequel) follow(argument string, plan planSequel) (err error) {
	if err := s.completeOptions(); err != nil {
		return err
	}
	pool := s.connector.NewPool()
	defer closePool(pool, &err)
	earlier, err := s.locateRun(s.command.Context(), pool, argument, s.table)
	if err != nil {
		return err
	}
	notices, err := s.startNotices(earlier.settingsDir)
	if err != nil {
		return err
	}
	defer notices.Close()

	s.options.Command = s.commandLine(commandSubject{word: earlier.id}, pool.Only())
	activity := showActivity(s.command, &s.options, s.quiet)
	prepared, err := plan(s.command.Context(), pool, earlier)
	activity.Finish()
	if err != nil {
		return err
	}
	defer s.closeWork(prepared)
	if s.dryRun {
		return s.showPlan(prepared)
	}
	return s.execute(prepared, s.newWatcher())
}
