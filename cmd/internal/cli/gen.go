package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// The formats that gen has beside those of sqlgen and JSON.
const (
	formatBundle  = "bundle"
	formatAirflow = "airflow"
	formatDBT     = "dbt"
)

type genCommand struct {
	*program
	jobFlags
	options      lakehouse.Options // the range and the hazards and, for a bundle or a DAG, the order
	target       string
	format       string
	sparkVersion string
	strategy     string
	outDir       string

	// For an orchestrator.
	name    string
	workdir string
}

// outputFile is one file that gen writes. Without --out, the first goes to standard output.
type outputFile struct {
	name    string
	content string
}

func newGenCommand(p *program) *cobra.Command {
	c := &genCommand{program: p}
	command := &cobra.Command{
		Use: "gen JOB {--from DATE [--to DATE] | --dates LIST | --last TIME | --values LIST} " +
			"{--target TARGET | --format airflow | --format dbt}",
		Short: "Write a backfill's statements, script, notebook, DAG or dbt model, with no connection",
		Example: `  lakefill gen orders.sql --from 2025-03-01 --to 2025-03-31 --target delta
  lakefill gen orders.sql --from 2025-03-01 --to 2025-03-31 --target spark --out statements/
  lakefill gen orders.sql --from 2025-03-01 --to 2025-03-31 --target delta --format ipynb > march.ipynb
  lakefill gen orders.sql --from 2025-03-01 --to 2025-03-31 --target databricks --format bundle --out bundle/
  lakefill gen orders.sql --from 2025-04-01 --format airflow --out dags/
  lakefill gen orders.sql --from 2025-01-01 --format dbt --out my_dbt_project/
  lakefill gen select.sql --table sales.orders --partition order_date \
      --from 2025-03-01 --to 2025-03-31 --target spark --format json`,
		RunE: c.run,
	}
	c.addJobFlags(command, &c.options)
	frame.ChoiceVar(command, &c.target, "target", "", "the engine and table format", sqlgen.Targets()...)
	cobra.CheckErr(command.MarkFlagRequired("target"))
	formats := slices.Concat(sqlgen.Formats(), []string{formatJSON, formatBundle, formatAirflow, formatDBT})
	frame.ChoiceVar(command, &c.format, "format", string(sqlgen.SQL), "output", formats...)
	addOrderFlags(command, &c.options)

	flags := command.Flags()
	flags.Lookup("concurrency").Usage = "how many slices a bundle (default 4) or a DAG (default 1) computes at a time"
	flags.StringVar(&c.sparkVersion, "spark-version", "4.0", "the oldest Spark `version` that will run it, from 3.5")
	flags.StringVar(&c.strategy, "strategy", "", "for a warehouse, the `name` of how to replace rows, such as table-swap")
	flags.StringVar(&c.outDir, "out", "", "write into this `folder`; as SQL, one file a slice")
	c.addScheduleFlags(command)
	return command
}

func (c *genCommand) run(command *cobra.Command, args []string) error {
	job, err := c.loadJob(args[0])
	if err != nil {
		return err
	}
	files, err := c.generate(command, job)
	if err != nil {
		return err
	}
	if c.outDir == "" {
		_, err = io.WriteString(command.OutOrStdout(), files[0].content)
		return err
	}
	if err := writeFiles(c.outDir, files); err != nil {
		return frame.FileError(c.outDir, err)
	}
	command.PrintErrf("wrote %s to %s\n", english.Plural(len(files), "file", ""), c.outDir)
	return nil
}

func (c *genCommand) generate(command *cobra.Command, job *sqlgen.Job) ([]outputFile, error) {
	if c.isScheduled() {
		return c.scheduledFiles(command, job)
	}
	if err := c.chooseSlices(command, job, &c.options); err != nil {
		return nil, err
	}
	if c.format == formatBundle {
		return c.bundleFiles(command, job)
	}
	return c.scriptFiles(command, job)
}

func writeFiles(dir string, files []outputFile) error {
	for _, file := range files {
		path := filepath.Join(dir, file.name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
