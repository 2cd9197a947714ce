package cli

import (
	"maps"
	"slices"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/sqlgen"
)

// frozenFlags decide which rows are written, so run --plan takes them from the plan alone.
var frozenFlags = []string{
	"from", "to", "dates", "last", "values", "where", "table", "partition", "grain", "var", "bind", "only-missing", "downstream",
}

// applySavedFlags sets the flags as they were planned. The command line may add hazards, and change how the run goes.
func (c *runCommand) applySavedFlags() error {
	flags := c.command.Flags()
	for _, name := range frozenFlags {
		if flags.Changed(name) {
			return &sqlgen.InputError{Cause: "--" + name + " is part of the saved plan", Remedy: "Leave it out, or plan again."}
		}
	}
	frame.NotFromEnvironment(c.command, frozenFlags...)

	for _, name := range slices.Sorted(maps.Keys(c.saved.Flags)) {
		isOverridden := flags.Changed(name) && name != "allow"
		if isOverridden {
			continue
		}
		for _, value := range c.saved.Flags[name] {
			// A plan that lakefill wrote holds no flag such as --yes, and one that was edited must not consent.
			if slices.Contains(notRepeated, name) {
				return c.unusableSavedFlag(name)
			}
			if err := flags.Set(name, value); err != nil {
				return c.unusableSavedFlag(name)
			}
		}
	}
	return nil
}

func (c *runCommand) unusableSavedFlag(name string) error {
	return &sqlgen.InputError{
		Path:   c.planPath,
		Cause:  "its flag --" + name + " cannot be used",
		Remedy: "Write it again with lakefill plan --out.",
	}
}

// applySavedConnection chooses the connection that the plan was made on, unless a flag chooses one.
func (c *runCommand) applySavedConnection() {
	flags := c.command.Flags()
	if flags.Changed("connection") || flags.Changed("lake") {
		return
	}
	if c.saved.Connection == c.connector.Engines.LakeName {
		c.connector.Lake = c.saved.Location
	} else {
		c.connector.Connection = c.saved.Connection
	}
}

func (c *runCommand) runSavedPlan() error {
	jobs, err := c.saved.Jobs()
	if err != nil {
		return err
	}
	subject := commandSubject{word: "--plan=" + absolute(c.planPath), impliedFlags: c.saved.Flags}
	return c.saved.Explain(c.runJobs(jobs, subject))
}
