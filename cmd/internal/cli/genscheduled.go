package cli

import (
	"cmp"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// isScheduled reports whether the format is an orchestrator's. Those go on from their first slice, and leave the write
// to another program.
func (c *genCommand) isScheduled() bool { return c.format == formatAirflow || c.format == formatDBT }

func (c *genCommand) addScheduleFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&c.name, "name", "", "the `name` of the DAG or the dbt model (default: from the table's)")
	flags.StringVar(&c.workdir, "workdir", "", "the `folder` in which Airflow's workers run lakefill (default: this one)")

	// A schedule needs no --target. That is decided whenever --format is set, since it may come from the
	// environment, which is read just before the required flags are looked for.
	format := flags.Lookup("format")
	format.Value = observedValue{Value: format.Value, afterSet: func() {
		isRequired := []string{strconv.FormatBool(!c.isScheduled())}
		cobra.CheckErr(flags.SetAnnotation("target", cobra.BashCompOneRequiredFlag, isRequired))
	}}
}

// observedValue is a flag's value that says when it has been set.
type observedValue struct {
	pflag.Value
	afterSet func()
}

func (v observedValue) Set(text string) error {
	defer v.afterSet()
	return v.Value.Set(text)
}

// scheduledFiles writes an Airflow DAG or a dbt model.
func (c *genCommand) scheduledFiles(command *cobra.Command, job *sqlgen.Job) ([]outputFile, error) {
	if c.options.NewestFirst {
		return nil, &sqlgen.InputError{Cause: "a schedule goes oldest first", Remedy: "Leave out --newest-first."}
	}
	dialect, err := c.dialectOf(job)
	if err != nil {
		return nil, err
	}
	write := func(schedule sqlgen.Schedule) (*sqlgen.Project, error) {
		if c.format == formatDBT {
			return sqlgen.DBT(job, sqlgen.DBTOptions{Schedule: schedule, Dialect: dialect})
		}
		return sqlgen.Airflow(job, sqlgen.AirflowOptions{
			Schedule:    schedule,
			Folder:      cmp.Or(c.workdir, absolute(".")),
			Flags:       flagsForRun(command),
			Concurrency: c.options.Concurrency,
		})
	}
	schedule, err := c.chooseSchedule(command, job)
	if err != nil {
		return nil, err
	}
	project, warnings, err := lakehouse.GenerateScheduled(job, dialect, schedule, c.options.Allow, write)
	printWarnings(command, warnings)
	if err != nil {
		return nil, err
	}

	for _, line := range project.Notice {
		tell(command, line)
	}
	if c.outDir == "" && len(project.Files) > 1 {
		command.PrintErrln("This is the model alone. Pass --out with your dbt project's folder to get its tests too.")
	}
	var files []outputFile
	for _, file := range project.Files {
		files = append(files, outputFile{name: file.Path, content: file.Text})
	}
	return files, nil
}

// chooseSchedule reads the flags that choose slices. Unlike any other selection, a schedule may have --from alone.
func (c *genCommand) chooseSchedule(command *cobra.Command, job *sqlgen.Job) (sqlgen.Schedule, error) {
	hasList := c.dates.isGiven() || c.values.isGiven()
	if c.options.From == "" || c.last != "" || hasList {
		if err := c.chooseSlices(command, job, &c.options); err != nil {
			return sqlgen.Schedule{}, err
		}
	}
	chosen := c.options
	if hasList {
		list := jobmodel.Selection{From: chosen.From, To: chosen.To, Dates: chosen.Dates, Values: chosen.Values}
		return sqlgen.Schedule{Name: c.name, List: &list}, nil
	}
	return sqlgen.Schedule{Name: c.name, From: chosen.From, To: chosen.To, Rolling: c.last != ""}, nil
}

// dialectOf gives the dialect of --target, or else of the job's connection.
func (c *genCommand) dialectOf(job *sqlgen.Job) (token.Dialect, error) {
	if c.target != "" {
		return sqlgen.Target(c.target).Dialect(), nil
	}
	// With no lakefill.yaml here, the job's connection may be known only where it will run, and that is no mistake.
	file, err := c.connector.File(filepath.Dir(job.Path))
	if err != nil || file.Path == "" {
		return connect.LakeDialect, err
	}
	choice, err := c.connector.ChooseFor(job)
	return choice.Type.Dialect, err
}

// passedOnFlags are the flags of gen that a DAG passes on to run.
var passedOnFlags = []string{
	"config", "connection", "lake", "state",
	"table", "partition", "grain", "var", "bind", "where", "allow", "strategy", "no-staging", "keep-going",
}

func flagsForRun(command *cobra.Command) []string {
	var words []string
	for _, name := range passedOnFlags {
		flag := command.Flags().Lookup(name)
		if !flag.Changed {
			continue
		}
		for _, value := range valuesOf(flag) {
			words = append(words, "--"+name+"="+value)
		}
	}
	return words
}
