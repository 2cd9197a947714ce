package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// jobFlags say how a job's file is read, and which of its slices are meant.
type jobFlags struct {
	selectionFlags
	owner     *cobra.Command
	where     []string
	table     string
	partition string
	grain     string
	vars      []string
	bindings  []string
}

// addJobFlags makes a command take one job, with the selection and the hazards that it is run for.
func (f *jobFlags) addJobFlags(command *cobra.Command, options *lakehouse.Options) {
	command.Args = frame.Takes("a job's file")
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"sql", "hql", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
	f.addTableFlags(command)
	addAllowFlag(command, &options.Allow)
	flags := command.Flags()
	flags.StringArrayVar(&f.vars, "var", nil, "`name=value` for :name, ${name} and {{ params.name }}; may be repeated")
	flags.StringArrayVar(&f.bindings, "bind", nil,
		"`name=spelling` of a variable that is the slice's start, as in dt=yyyyMMdd, "+
			"or its end, as in until=end:yyyy-MM-dd; may be repeated")
	flags.StringVar(&f.grain, "grain", "", "the `length` of a slice, such as hour or week, in place of the header's or a script's")
	flags.StringArrayVar(&f.where, "where", nil, "replace only the rows with this `COLUMN=VALUE`; may be repeated")
	f.addSelectionFlags(command, options)
}

func (f *jobFlags) addTableFlags(command *cobra.Command) {
	f.owner = command
	flags := command.Flags()
	flags.StringVar(&f.table, "table", "", "the table's `name`, in place of the header's")
	flags.StringVar(&f.partition, "partition", "", "the partition `column`, in place of the header's")
}

func addAllowFlag(command *cobra.Command, into *[]string) {
	command.Flags().StringSliceVar(into, "allow", nil, "accept a `hazard`: NAME, or NAME=DATE[..DATE] for some slices; may be repeated")
	frame.Complete(command, "allow", lakehouse.HazardNames())
}

func (f *jobFlags) loadJob(path string) (*sqlgen.Job, error) {
	data, err := frame.ReadJob(f.owner.Context(), path, sqlgen.MaxJobBytes)
	if err != nil {
		return nil, err
	}
	vars, err := f.variables()
	if err != nil {
		return nil, err
	}
	return sqlgen.ParseJob(path, data, sqlgen.JobOptions{
		Table:     f.table,
		Partition: f.partition,
		Grain:     f.grain,
		Vars:      vars,
		Bind:      f.bindings,
		Where:     f.where,
	})
}

func (f *jobFlags) variables() (map[string]string, error) {
	vars := map[string]string{}
	for _, assignment := range f.vars {
		name, value, hasValue := strings.Cut(assignment, "=")
		if !hasValue {
			return nil, &sqlgen.InputError{Cause: "--var needs a name and a value", Remedy: "Write it as --var region=EU."}
		}
		vars[name] = value
	}
	return vars, nil
}
