package replace

import (
	"slices"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Route is the way by which the new rows reach the table.
type Route int

// The routes. All but the first need a target on Spark.
const (
	// ByStatement is SQL alone.
	ByStatement Route = iota
	// ByDataFrame is a guarded query that PySpark writes. That code matches columns by name, and checks casts itself.
	ByDataFrame
	// ByDeclarativePipeline is a guarded query that Databricks writes, by name. Such a query cannot read its own table.
	ByDeclarativePipeline
)

// Request says which statements to write.
type Request struct {
	Job      *job.Job
	Slices   []job.Slice // oldest first
	Target   *Target
	Strategy string // "" for the target's default
	Route    Route
	// SparkVersion is the oldest Spark that will run the statements. The default is 4.0.
	SparkVersion string
	// Allows picks the slices that go without the guard of a hazard: empty-slice, shrink or lost-values.
	Allows func(hazard string, s job.Slice) bool
}

// Writer writes the statements that replace a range of one job's slices, on one target.
type Writer struct {
	// Job has its names in the letter case that the target gives to a name without quotes.
	Job    *job.Job
	Query  *job.Query
	Target *Target

	slices   []job.Slice
	strategy strategy
	route    Route
	allows   func(hazard string, s job.Slice) bool
	fill     *Fill // nil for a job of whole rows
	canPin   bool  // INSERT takes options, as it does from Spark 4.0

	dialect token.Dialect
	table   string   // quoted
	key     *job.Key // of whole slices
	scope   []choice
	inScope string // the scope's condition
	storage job.Storage
	pins    []job.Pin
	probes  columnProbes

	// The rest is worked out once, since it is the same for every step.
	isMerge      bool
	mayBeEmpty   bool
	keyText      string      // a row's key, for messages
	survey       *job.Survey // nil if the slices are no dates
	surveyGuards []guard     // one, or none without a survey
	sparkOpening []string
}

// Step is the statements that replace one batch, or the whole range if the strategy does that at once.
type Step struct {
	Slices     []job.Slice
	Statements []string // without semicolons
}

// batch is neighbouring slices that one query computes, or all the slices of a swap, which may have gaps.
type batch struct {
	slices []job.Slice
	name   string // for the middle of a message's string constant
	where  string // holds for exactly their rows
}

// NewWriter checks that the job can be written as requested. Every error is a [*job.InputError].
func NewWriter(request Request) (*Writer, error) {
	target := request.Target
	folded := withFoldedNames(request.Job, target.Dialect)
	chosen, err := target.findStrategy(request.Strategy)
	if err != nil {
		return nil, err
	}
	if chosen.refuse != nil && !job.IsFill(folded) { // which has refusals of its own
		if err := chosen.refuse(folded); err != nil {
			return nil, err
		}
	}
	canPin := false
	if target.Spark != nil {
		canPin, err = canPinOn(request.SparkVersion)
		if err != nil {
			return nil, err
		}
	}
	// The query's fingerprint must not depend on the target, so it comes from the job as it was written.
	query, err := request.Job.Query(target.Dialect)
	if err != nil {
		return nil, err
	}
	key, err := folded.Key()
	if err != nil {
		return nil, err
	}
	w := &Writer{
		Job:      folded,
		Query:    query,
		Target:   target,
		strategy: chosen,
		route:    request.Route,
		allows:   request.Allows,
		canPin:   canPin,
		dialect:  target.Dialect,
		table:    target.Dialect.QuoteName(folded.Table...),
		key:      job.Unscoped(key),
		scope:    scopeChoices(request.Job, target.Dialect),
		probes:   target.probes,
	}
	if err := w.useFill(request); err != nil {
		return nil, err
	}
	if err := w.useScript(); err != nil {
		return nil, err
	}
	w.prepare(request.Slices)
	if form := target.Spark; form != nil && form.refuse != nil {
		if err := form.refuse(w); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// withFoldedNames copies a job. The statements quote every name, so they must fold its case as the engine would have.
func withFoldedNames(j *job.Job, dialect token.Dialect) *job.Job {
	fold := func(names []string) []string {
		folded := slices.Clone(names)
		for i, name := range names {
			folded[i] = dialect.FoldName(name)
		}
		return folded
	}
	folded := *j
	folded.Table = fold(j.Table)
	folded.Partition = fold(j.Partition)
	folded.Columns = fold(j.Columns)
	folded.Audit = fold(j.Audit)
	return &folded
}

// prepare works out what all steps share.
func (w *Writer) prepare(all []job.Slice) {
	w.slices = w.typedValues(w.key.Align(all))
	w.inScope = w.holdAll(w.scope)
	w.storage = job.StorageOf(w.key)
	w.pins = w.pinsInScope(PinsOnTable(w.Job, w.Query))
	w.isMerge = w.choosesMerge()
	if w.isMerge {
		w.probes.laysOut = nil // it asks for a row's file, which the source of a MERGE must not
	}
	w.mayBeEmpty = slices.ContainsFunc(w.slices, func(s job.Slice) bool { return w.limitsOf(s).AllowEmpty })
	if len(w.slices) == 0 {
		return
	}
	if w.Job.Grain == job.Value {
		w.keyText = w.dialect.CastToText(w.dialect.QuoteName(w.Job.Partition[0]))
	} else {
		w.survey = job.NewSurvey(w.key, w.dialect, w.slices)
		w.surveyGuards = []guard{w.newSurveyGuard()}
		w.keyText = w.survey.Text
	}
	if w.Target.Spark != nil {
		w.sparkOpening = w.openingOnSpark()
	}
}

// Steps writes the statements, oldest slice first.
func (w *Writer) Steps() []Step {
	var batches []batch
	for _, neighbours := range w.Job.Batches(w.slices) {
		batches = append(batches, w.batchOf(neighbours))
	}
	if w.strategy.atOnce && len(batches) > 0 {
		return []Step{{Slices: w.slices, Statements: w.withScriptSettings(w.strategy.write(w, batches))}}
	}
	var steps []Step
	for _, b := range batches {
		steps = append(steps, Step{Slices: b.slices, Statements: w.withScriptSettings(w.strategy.write(w, []batch{b}))})
	}
	return steps
}

func (w *Writer) batchOf(some []job.Slice) batch {
	return batch{slices: some, name: w.Label(some), where: w.Predicate(some)}
}

// isFirst reports whether a batch opens the script.
func (w *Writer) isFirst(b batch) bool { return b.slices[0].Start.Equal(w.slices[0].Start) }

// Notice says which tables the statements are for, and how to run them.
func (w *Writer) Notice() []string {
	notice := slices.Concat(w.strategy.notice(w), w.scopeNotice(), w.scriptNotice())
	if w.IsPositional() {
		notice = append(notice, "Columns match by position: the query must list them in the table's order.")
	}
	return notice
}

// Doubts lists what may go wrong with this query under this strategy.
func (w *Writer) Doubts() []job.Doubt {
	if !w.strategy.atOnce || len(w.Job.Batches(w.slices)) < 2 {
		return nil
	}
	return job.SwapDoubts(w.Query)
}

// IsPositional reports whether the query's columns must be in the table's order, with nothing to check that.
func (w *Writer) IsPositional() bool {
	isInOrder := len(w.Job.Columns) > 0 || job.FollowsTableOrder(w.Query)
	return w.route == ByStatement && !w.Target.MatchesByName && !isInOrder
}

// MayBeEmpty reports whether some slice goes without the empty-result guard.
func (w *Writer) MayBeEmpty() bool { return w.mayBeEmpty }

// readsTable reports whether a guard can read the table's old rows.
func (w *Writer) readsTable() bool { return w.route != ByDeclarativePipeline }

// tableToRead names the table for a guard that reads it.
func (w *Writer) tableToRead() string {
	if w.Target.OverwritesPartitions && w.canPin && w.route == ByStatement {
		// Spark looks a table up once for a statement, so a read without the pin would take it off the write.
		return w.table + DynamicPin
	}
	return w.table
}

// exactColumns are the listed columns whose values must reach the table unchanged. A load's time may be rounded.
func (w *Writer) exactColumns() []string {
	return slices.DeleteFunc(slices.Clone(w.Job.Columns), func(name string) bool { return sqltext.HasName(w.Job.Audit, name) })
}
