package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/notify"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
)

// writeFlags are shared by the commands that replace slices.
type writeFlags struct {
	options    lakehouse.Options
	format     *string
	yes, quiet bool
}

func (f *writeFlags) addTo(command *cobra.Command, moreFormats ...string) {
	f.format = frame.Choice(command, "format", "text", "output", slices.Concat(reportFormats, moreFormats)...)
	flags, o := command.Flags(), &f.options
	flags.BoolVar(&o.Atomic, "atomic", false, "check the whole range first, then publish it in one commit")
	flags.Var(&parsed[time.Duration]{kind: "duration", into: &o.Keep, parse: parseKeep}, "keep", "how long to keep the old data for an undo (default 7d); if given, a table that cannot is refused")
	flags.Var(durationFlag(&o.LeaseTTL), "lease-ttl", "how long the lease outlasts a holder that has gone silent (default 1m)")
	flags.StringVar(&o.Strategy, "strategy", "", "on Postgres, the `name` of how to replace slices: delete-insert, partition-swap, table-swap or view-swap")
	flags.Var(&parsed[int64]{kind: "size", into: &o.MemoryLimit, parse: parseMemory}, "memory-limit", "for the native engine, such as 1GB; a larger slice spills to disk (default 80% of the machine's)")
	flags.BoolVar(&o.NoWait, "no-wait", false, "on Databricks, return once the run is submitted")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask before writing")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no plan or progress, only the result")
}

// complete fills in what every run takes from its command.
func (f *writeFlags) complete(command *cobra.Command, g *globals) error {
	if f.options.Concurrency == 0 && command.Flags().Changed("concurrency") { // the library would take it for the default
		return &sqlgen.InputError{Cause: "a concurrency of 0 is out of range", Remedy: fmt.Sprintf("Use 1 to %d.", lakehouse.MaxConcurrency)}
	}
	f.options.StateDir = g.state
	f.options.Notice = func(text string) { command.PrintErrln(frame.Printable(text)) }
	return nil
}

// announce sends the run's events to the targets in the lakefill.yaml of this folder, until stop is called.
func (f *writeFlags) announce(g *globals, dir string) (stop func(), err error) {
	file, err := g.file(dir)
	if err != nil {
		return nil, err
	}
	targets, err := notify.Targets(file.Notify, f.options.Notice)
	if err != nil {
		return nil, err
	}
	sender := notify.Start(targets, f.options.Notice)
	f.options.OnEvent = sender.Send
	return sender.Close, nil
}

// backfillFlags are shared by plan and run, so that a run can be previewed by changing one word.
type backfillFlags struct {
	jobFlags
	writeFlags
	canary, downstream bool
	// A run of a saved plan is repeated by naming that plan, which implies some flags.
	subject string
	implied map[string][]string
}

func (f *backfillFlags) addTo(command *cobra.Command, moreFormats ...string) {
	f.jobFlags.addTo(command)
	f.writeFlags.addTo(command, moreFormats...)
	addOrderFlags(command, &f.options)
	flags, o := command.Flags(), &f.options
	flags.BoolVar(&f.downstream, "downstream", false, "also rebuild every job in the folder that the change reaches")
	frame.NotFromEnvironment(command, "downstream")
	flags.BoolVar(&o.Restart, "restart", false, "redo the whole range instead of resuming an unfinished run")
	flags.BoolVar(&o.Create, "create", false, "create the table if it is missing (the embedded lake always does)")
	flags.BoolVar(&o.AddColumns, "add-columns", false, "add to the table the columns that only the query has")
	flags.BoolVar(&o.OnlyMissing, "only-missing", false, "fill only the slices that have no rows")
	flags.BoolVar(&f.canary, "canary", false, "publish one slice, show old against new, and ask before the rest; with --yes, stop there")
	flags.BoolVar(&o.Twice, "twice", false, "first compute one slice twice, and refuse if its rows differ")
	flags.BoolVar(&o.Sample, "sample", false, "first time one slice, which is not published, and scale that up")
	flags.Var(&parsed[lakehouse.Price]{kind: "price", into: &o.Price, parse: parsePrice}, "price", "such as 5/TB or 12/hour, in place of the connection's")
	flags.Var(&parsed[float64]{kind: "amount", into: &o.MaxCost, parse: parseCost}, "max-cost", "refuse if the estimated cost is higher")
	flags.StringVar(&o.OnlyDuring, "only-during", "", "start slices only in this `window`, such as \"Mon-Fri 22:00-06:00 Europe/Berlin\"")
	flags.Float64Var(&o.Rate, "rate", 0, "start at most this many `slices` a minute")
	flags.IntVar(&o.Retries, "retries", 0, "try a slice again up to this many `times`, after a transient error only")
	flags.Var(durationFlag(&o.Timeout), "timeout", "fail a slice that takes longer to compute and check")
}

// addOrderFlags adds the flags that shape a run, wherever it is run from.
func addOrderFlags(command *cobra.Command, options *lakehouse.Options) {
	flags := command.Flags()
	flags.IntVar(&options.Concurrency, "concurrency", 0, "how many slices to compute at a time (default 4, or 1 where writes would conflict)")
	flags.BoolVar(&options.NewestFirst, "newest-first", false, "publish the newest slice first")
	flags.BoolVar(&options.KeepGoing, "keep-going", false, "go on past a slice that fails or is refused")
	flags.BoolVar(&options.NoStaging, "no-staging", false, "on Spark or Databricks, run the query twice instead of staging its rows (the hazard unstaged)")
}

// withBackfill prepares the backfill, and closes it after use.
func (f *backfillFlags) withBackfill(command *cobra.Command, g *globals, job *sqlgen.Job, use func(*lakehouse.Backfill) error) (err error) {
	chosen, err := g.choose(filepath.Dir(job.Path), job.Connection)
	if err == nil && !command.Flags().Changed("price") {
		f.options.Price, err = priceOf(chosen.keys["price"])
	}
	if err != nil {
		return err
	}
	conn, err := g.open(chosen)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	f.options.From, f.options.To, f.options.Allow, f.options.Folder = f.from, f.to, f.allow, f.jobsBeside(job)
	f.options.Command = g.commandLine(command, conn, cmp.Or(f.subject, absolute(job.Path)), f.implied)
	backfill, err := lakehouse.Prepare(command.Context(), conn, job, f.options)
	if err != nil {
		return err
	}
	defer closeBackfill(command, backfill)
	return use(backfill)
}

// closeBackfill only warns: what is left over is litter, and must not turn a finished run into a failure.
func closeBackfill(command *cobra.Command, backfill io.Closer) {
	if err := backfill.Close(); err != nil {
		command.PrintErrln("warning: cleaning up:", err)
	}
}

// notRepeated are the flags that concern one start of a run, or that commandLine spells for itself.
var notRepeated = []string{"yes", "quiet", "format", "restart", "canary", "sample", "twice", "out", "plan", "dry-run", "state", "lake", "config", "connection"}

// repeatedFlags gives the values of the other flags that were set, from the command line or the environment.
func repeatedFlags(command *cobra.Command) map[string][]string {
	values := map[string][]string{}
	command.Flags().Visit(func(flag *pflag.Flag) {
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values[flag.Name] = list.GetSlice()
		} else if !slices.Contains(notRepeated, flag.Name) {
			values[flag.Name] = []string{flag.Value.String()}
		}
	})
	return values
}

// commandLine spells the command so that it does the same from any folder. It leaves out the flags that the subject implies.
func (g *globals) commandLine(command *cobra.Command, conn *lakehouse.Connection, subject string, implied map[string][]string) string {
	words := []string{"lakefill", command.Name(), frame.ShellWord(subject)}
	values := repeatedFlags(command)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.Equal(values[name], implied[name]) {
			continue
		}
		for _, value := range values[name] {
			if command.Flags().Lookup(name).NoOptDefVal == "" {
				words = append(words, "--"+name, frame.ShellWord(value))
			} else if value == "true" {
				words = append(words, "--"+name)
			}
		}
	}
	switch {
	case conn == nil: // each job has its own
	case conn.Name() == iceberg.EmbeddedName:
		words = append(words, "--lake", frame.ShellWord(conn.Location()))
	default:
		words = append(words, "--connection", frame.ShellWord(conn.Name()))
	}
	if g.config != "" {
		words = append(words, "--config", frame.ShellWord(absolute(g.config)))
	}
	return strings.Join(append(words, "--state", frame.ShellWord(absolute(g.state))), " ")
}

// absolute leaves a URL as it is.
func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && !strings.Contains(path, "://") {
		return full
	}
	return path
}
