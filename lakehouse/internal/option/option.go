// Package option holds the names by which messages point to a backfill's options.
//
// They are spelled as the command line's flags. No other package of lakehouse spells a flag, so a renamed flag,
// or a front end that names its options otherwise, has one place to change.
package option

import "strings"

// The options that choose what is backfilled.
const (
	Connection  = "--connection"
	Dates       = "--dates"
	From        = "--from"
	Lake        = "--lake"
	OnlyChanged = "--only-changed"
	OnlyMissing = "--only-missing"
	State       = "--state"
	Table       = "--table"
	To          = "--to"
	Values      = "--values"
	Var         = "--var"
	Where       = "--where"
)

// The options that say how it is written.
const (
	AddColumns  = "--add-columns"
	Allow       = "--allow"
	Atomic      = "--atomic"
	Create      = "--create"
	Keep        = "--keep"
	MemoryLimit = "--memory-limit"
	NoStaging   = "--no-staging"
	Restart     = "--restart"
	Stage       = "--stage"
	Strategy    = "--strategy"
)

// The options that set a run's order and pace.
const (
	Concurrency = "--concurrency"
	LeaseTTL    = "--lease-ttl"
	NewestFirst = "--newest-first"
	NoWait      = "--no-wait"
	OnlyDuring  = "--only-during"
	Rate        = "--rate"
	Retries     = "--retries"
	Timeout     = "--timeout"
	Wait        = "--wait"
)

// The options that try a job before it is run.
const (
	Canary  = "--canary"
	MaxCost = "--max-cost"
	Sample  = "--sample"
	Twice   = "--twice"
)

// Samples is the option that says how many rows a diff shows.
const Samples = "--samples"

// Expire is the option of a clean-up that removes old versions too.
const Expire = "--expire"

// Release is the option that frees the range of a submitted run that cannot be seen.
const Release = "--release"

// Out is the option that names the file in which a plan is saved.
const Out = "--out"

// CleanAllOf spells, for a shell, the command that removes all that runs keep for a table.
func CleanAllOf(table string) string {
	return "lakefill clean --all --table '" + strings.ReplaceAll(table, "'", `'\''`) + "'"
}
