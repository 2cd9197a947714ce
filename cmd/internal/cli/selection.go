package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// selectionFlags choose slices in other ways than by --from and --to.
type selectionFlags struct {
	dates  listValue
	values listValue
	last   string
}

func (f *selectionFlags) addListFlags(command *cobra.Command) {
	f.dates = listValue{syntax: dateList}
	f.values = listValue{syntax: valueList}
	flags := command.Flags()
	flags.Var(&f.dates, "dates", "dates and A..B ranges with commas between them, or @FILE with one a line")
	flags.Var(&f.values, "values", "for grain: value, values with commas between them, or @FILE with one a line")
}

func (f *selectionFlags) addSelectionFlags(command *cobra.Command, options *lakehouse.Options) {
	flags := command.Flags()
	flags.Var(boundFlag(&options.From), "from", "the first slice: a `date` such as 2025-03-01, 2025-03-01T05 or 2025-03")
	flags.Var(boundFlag(&options.To), "to", "the last slice's `date`; it is included")
	flags.StringVar(&f.last, "last", "", "the latest slices that have ended, for a `time` such as 7d, 36h, 4w or 3mo")
	f.addListFlags(command)
}

// chooseSlices puts the flags' selection into the options. The job is the one whose calendar counts.
func (f *selectionFlags) chooseSlices(command *cobra.Command, calendar *sqlgen.Job, options *lakehouse.Options) error {
	if err := f.checkOneChoice(*options); err != nil {
		return err
	}
	if f.last != "" {
		return f.setLatestRange(command, calendar)
	}
	return f.readLists(calendar, options)
}

func (f *selectionFlags) checkOneChoice(options lakehouse.Options) error {
	const remedy = "Give --from and --to, or --dates, --last or --values."
	hasRange := options.From != "" || options.To != ""
	hasList := f.dates.isGiven() || f.values.isGiven()
	switch {
	case f.last != "" && (hasRange || hasList):
		return &sqlgen.InputError{Cause: "--last chooses the slices by itself", Remedy: remedy}
	case f.last != "" || hasList:
		return nil
	case !hasRange:
		return &sqlgen.InputError{Cause: "no slices are chosen", Remedy: remedy}
	case options.To == "":
		return &sqlgen.InputError{Cause: "--from needs --to", Remedy: "Give the last date too. For one date alone, use --dates."}
	case options.From == "":
		return &sqlgen.InputError{Cause: "--to needs --from", Remedy: "Give the first date too. For one date alone, use --dates."}
	}
	return nil
}

// setLatestRange turns --last into --from and --to. A stored command or a saved plan then has the dates, and does not drift.
func (f *selectionFlags) setLatestRange(command *cobra.Command, calendar *sqlgen.Job) error {
	latest, err := job.Last(calendar, f.last, time.Now())
	if err != nil {
		return err
	}
	return errors.Join(command.Flags().Set("from", latest.From), command.Flags().Set("to", latest.To))
}

// readLists puts --dates and --values into the options. With a job, it checks each line of a file of dates against its calendar.
func (f *selectionFlags) readLists(calendar *sqlgen.Job, options *lakehouse.Options) (err error) {
	checkDate := func(entry string) error {
		if calendar == nil || calendar.Grain == sqlgen.Value {
			return nil
		}
		_, err := job.SlicesOfDates(calendar.ForAllDates(), entry)
		return err
	}
	options.Dates, err = f.dates.read(checkDate)
	if err != nil {
		return err
	}
	options.Values, err = f.values.read(job.CheckValue)
	return err
}
