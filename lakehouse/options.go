package lakehouse

import (
	"fmt"
	"math"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
)

// Limits on how many slices are computed at a time.
const (
	DefaultConcurrency = 4
	MaxConcurrency     = 256
)

// Defaults of [Options].
const (
	DefaultKeep     = 7 * 24 * time.Hour
	DefaultLeaseTTL = time.Minute
)

// KeepNothing is the [Options].Keep that leaves old data to the table's own expiry.
const KeepNothing time.Duration = -1

// Options choose a backfill's range and how it runs.
type Options struct {
	// The slices are a range, a list of dates or a list of values. The job's scope picks among their rows.
	From, To string   // both included
	Dates    []string // each DATE or DATE..DATE
	Values   []string // for grain: value
	Where    []string // each COLUMN=VALUE; narrows the job's scope

	Allow       []string // hazards, each NAME or NAME=DATE[..DATE]
	StateDir    string   // a folder or s3://BUCKET/PREFIX; default DefaultStateDir
	Concurrency int      // default DefaultConcurrency, or 1 where writes would conflict
	NewestFirst bool
	KeepGoing   bool   // go on past a slice that fails or is refused
	Restart     bool   // redo the whole range instead of resuming an unfinished run
	Create      bool   // create the table if it is missing
	AddColumns  bool   // add to the table the columns that only the query has
	MemoryLimit int64  // the bytes that the native engine may use before it spills to disk; 0 for most of the machine's
	Strategy    string // how slices are replaced, where the engine has several ways; by default the table's shape decides
	NoStaging   bool   // on a remote engine, run the query twice instead of staging it: the hazard unstaged
	NoWait      bool   // return once the run is submitted; see [Submits]
	// Notice, if set, is told a submitted run's URL at once, why a run waits, and what it tries again.
	Notice func(text string)
	// OnStep, if set, is told in a few words what planning is busy with. It may be called concurrently.
	OnStep func(doing string)

	// Stage keeps the checked rows, and publishes none. See [PreparePublish], which keeps to Allow, Atomic, Keep and Strategy.
	Stage bool

	Atomic      bool // publish the whole range in one commit, or none of it
	OnlyChanged bool // skip the slices whose rows the job would not change
	OnlyMissing bool // skip the slices that have rows
	// Keep is how long old data is kept for an undo; default DefaultKeep. If it is set, a table that
	// cannot keep it so long is the hazard no-undo.
	Keep time.Duration
	// Canary, if set, is shown the first slice once that is published, and says whether the rest follow.
	Canary func(Diff) bool

	Measure bool    // put sizes and an [Estimate] in the plan; Sample and MaxCost do so too
	Sample  bool    // time one slice, which is not published
	Twice   bool    // compute one slice twice, and refuse if its rows differ
	Price   Price   // the connection's
	MaxCost float64 // refuse if the estimate is higher; 0 for no limit

	OnlyDuring string        // when slices may start, such as "Mon-Fri 22:00-06:00 Europe/Berlin"
	Rate       float64       // the most slices to start in a minute; 0 for no limit
	Retries    int           // how often to try a slice again after a transient error
	Timeout    time.Duration // for computing and checking a slice; 0 for none
	LeaseTTL   time.Duration // how long the lease outlasts a silent holder; default DefaultLeaseTTL

	// Folder holds the jobs beside this one. The plan lists those of their tables that go stale.
	Folder []*sqlgen.Job

	// HideSecrets, if set, is applied to the output of a job's program before that is kept or shown.
	HideSecrets func(text string) string

	Command string      // the shell line that resumes or repeats the run; it is stored
	OnEvent func(Event) // may be called concurrently, and must not block
}

func (o Options) withDefaults() Options {
	if o.LeaseTTL == 0 {
		o.LeaseTTL = DefaultLeaseTTL
	}
	if o.HideSecrets == nil {
		o.HideSecrets = func(text string) string { return text }
	}
	if o.OnStep == nil {
		o.OnStep = func(string) {}
	}
	if o.Notice == nil {
		o.Notice = func(string) {}
	}
	return o
}

// keep is how long old data is kept for an undo, or 0 for no longer than the table keeps it anyway.
func (o Options) keep() time.Duration {
	if o.Keep == 0 {
		return DefaultKeep
	}
	return max(o.Keep, 0)
}

func (o Options) concurrencyFor(table engine.Description) int {
	switch {
	case o.Concurrency != 0:
		return o.Concurrency
	case table.Conflicts:
		return 1
	}
	return DefaultConcurrency
}

func (o Options) pace() (*pace.Pace, error) {
	window, err := pace.ParseWindow(o.OnlyDuring)
	return &pace.Pace{Window: window, Rate: o.Rate, Retries: o.Retries, Timeout: o.Timeout, Notice: o.Notice}, err
}

// leastRate is about one slice a week. The pause between far slower ones would overflow a time.Duration.
const leastRate = 1e-4

// validate refuses values that are out of range, and options that contradict one another or the connection.
func (o Options) validate(conn *Connection) error {
	switch {
	case o.NoWait && !Submits(conn):
		return badOption(option.NoWait+": a run on the connection "+conn.Name()+" needs lakefill until it ends",
			"Leave it out, or use a connection that takes whole runs.")
	case o.Concurrency < 0 || o.Concurrency > MaxConcurrency:
		return badOption(fmt.Sprintf("a concurrency of %d is out of range", o.Concurrency), fmt.Sprintf("Use 1 to %d.", MaxConcurrency))
	case o.OnlyChanged && o.OnlyMissing:
		return badOption(option.OnlyChanged+" takes in the missing slices already", "Leave out "+option.OnlyMissing+".")
	case o.Canary != nil && o.Atomic:
		return badOption(option.Canary+" publishes one slice before the rest, and "+option.Atomic+" all at once",
			"Keep one of the two. To try a slice without publishing it, use "+option.Sample+" or "+option.Twice+".")
	case o.Canary != nil && o.NoWait:
		return badOption(option.Canary+" must wait for its slice", "Leave out "+option.NoWait+".")
	case !isAmount(o.Rate) || o.Rate > 0 && o.Rate < leastRate:
		return badOption(fmt.Sprintf("%s %v is out of range", option.Rate, o.Rate), "Give slices a minute, such as 10 or 0.5.")
	case o.MemoryLimit < 0:
		return badOption(option.MemoryLimit+" is negative", "Give a size, such as 1GB.")
	case o.Retries < 0:
		return badOption(option.Retries+" is negative", "Give a number of tries, such as 3.")
	case o.Timeout < 0:
		return badOption(option.Timeout+" is negative", "Give a length of time, such as 30m.")
	case o.LeaseTTL < time.Second:
		return badOption(option.LeaseTTL+" is under a second", "Give a length of time, such as 1m.")
	case !isAmount(o.MaxCost):
		return badOption(fmt.Sprintf("%s %v is out of range", option.MaxCost, o.MaxCost),
			"Give an amount in the currency of the connection's price.")
	case o.MaxCost > 0 && o.Price == Price{}:
		return badOption(option.MaxCost+": the connection "+conn.Name()+" has no price",
			"Give it one in lakefill.yaml, as in price: 5/TB or price: 12/hour.")
	}
	return o.validateStaging(conn)
}

// isAmount is false for a negative number, an infinity and a NaN.
func isAmount(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

func badOption(cause, remedy string) error { return &sqlgen.InputError{Cause: cause, Remedy: remedy} }
