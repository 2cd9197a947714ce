package cli

import (
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// frozenFlags decide which rows are written, so run --plan takes them from the plan alone.
var frozenFlags = []string{
	"from", "to", "dates", "last", "values", "where",
	"table", "partition", "grain", "var", "bind",
	"only-missing", "only-changed", "downstream",
}

// unsealedFlags are all that a sealed plan admits. None of them changes what is written, or whether it can be undone.
var unsealedFlags = []string{
	// Pace.
	"concurrency", "rate", "retries", "timeout", "only-during", "lease-ttl", "memory-limit", "no-wait",
	// Output.
	"format", "quiet", "yes", "help",
	// Where things are. A connection that leads elsewhere is refused with the plan.
	"plan", "state", "config", "connection", "lake",
	// It only puts off the publishing of the same rows.
	"stage",
}

func (b *backfiller) addPlanFlag(usage string) {
	b.command.Args = b.takeArguments
	b.command.Flags().StringVar(&b.planPath, "plan", "", usage)
	frame.NotFromEnvironment(b.command, "plan")
}

// takeArguments accepts one job or folder, or else loads the saved plan. That is done here because the plan's
// flags must be set before the environment is read.
func (b *backfiller) takeArguments(command *cobra.Command, args []string) (err error) {
	if b.planPath == "" {
		return frame.Takes("a job's file or a folder of jobs")(command, args)
	}
	if len(args) > 0 {
		return &sqlgen.InputError{Cause: "the saved plan names its job", Remedy: "Leave out " + args[0] + "."}
	}
	if b.saved, err = lakehouse.LoadPlan(b.planPath); err != nil {
		return err
	}
	if b.saved.Sealed {
		if err := b.closeSealedFlags(); err != nil {
			return err
		}
	}
	if err := b.applySavedFlags(); err != nil {
		return err
	}
	b.applySavedConnection()
	return nil
}

// closeSealedFlags refuses the flags that a sealed plan does not admit, and keeps the environment from setting them.
func (b *backfiller) closeSealedFlags() (err error) {
	b.command.Flags().VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(unsealedFlags, flag.Name) {
			return
		}
		frame.NotFromEnvironment(b.command, flag.Name)
		if flag.Changed {
			err = &sqlgen.InputError{
				Path:   b.planPath,
				Cause:  "the plan is sealed, and --" + flag.Name + " would change what was approved",
				Remedy: "Leave it out, or plan again with it.",
			}
		}
	})
	return err
}

// applySavedFlags sets the flags as they were planned. Unless it is sealed, the command line may add hazards, and change how the run goes.
func (b *backfiller) applySavedFlags() error {
	flags := b.command.Flags()
	for _, name := range frozenFlags {
		if flags.Changed(name) {
			return &sqlgen.InputError{Cause: "--" + name + " is part of the saved plan", Remedy: "Leave it out, or plan again."}
		}
	}
	frame.NotFromEnvironment(b.command, frozenFlags...)

	for _, name := range slices.Sorted(maps.Keys(b.saved.Flags)) {
		isOverridden := flags.Changed(name) && name != "allow" && name != "stage"
		if isOverridden {
			continue
		}
		for _, value := range b.saved.Flags[name] {
			// A plan that lakefill wrote holds no flag such as --yes, and one that was edited must not consent.
			if slices.Contains(notRepeated, name) {
				return b.unusableSavedFlag(name)
			}
			if err := flags.Set(name, value); err != nil {
				return b.unusableSavedFlag(name)
			}
		}
	}
	return nil
}

func (b *backfiller) unusableSavedFlag(name string) error {
	return &sqlgen.InputError{
		Path:   b.planPath,
		Cause:  "its flag --" + name + " cannot be used",
		Remedy: "Write it again with lakefill plan --out.",
	}
}

// applySavedConnection chooses the connection that the plan was made on, unless a flag chooses one.
func (b *backfiller) applySavedConnection() {
	flags := b.command.Flags()
	if flags.Changed("connection") || flags.Changed("lake") {
		return
	}
	if b.saved.Connection == b.connector.Engines.LakeName {
		b.connector.Lake = b.saved.Location
	} else {
		b.connector.Connection = b.saved.Connection
	}
}

// withJobs hands on the jobs of the saved plan or of the argument, with what a stored command names to repeat them.
func (b *backfiller) withJobs(args []string, use func(lakehouse.PlannedJobs, commandSubject) error) error {
	if b.saved == nil {
		jobs, err := b.loadJobs(b.command, args[0], b.downstream)
		if err != nil {
			return b.explainIfSavedPlan(args[0], err)
		}
		return use(jobs, subjectOfJobs(jobs))
	}
	jobs, err := b.saved.Jobs()
	if err != nil {
		return err
	}
	subject := commandSubject{word: "--plan=" + absolute(b.planPath), impliedFlags: b.saved.Flags}
	return b.saved.Explain(use(jobs, subject))
}

// explainIfSavedPlan gives the error of a file that is no job, unless that file is a saved plan.
func (b *backfiller) explainIfSavedPlan(path string, notAJob error) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return notAJob
	}
	if _, err := lakehouse.LoadPlan(path); err != nil {
		return notAJob
	}
	return &sqlgen.InputError{
		Path:   path,
		Cause:  "this is a saved plan, and not a job",
		Remedy: "Use: " + frame.ShellLine("lakefill", b.command.Name(), "--plan", path),
	}
}

// checkIfSaved fails if the work is no longer what a saved plan has.
func (b *backfiller) checkIfSaved(prepared work) error {
	if b.saved == nil {
		return nil
	}
	return prepared.checkAgainst(b.saved)
}
