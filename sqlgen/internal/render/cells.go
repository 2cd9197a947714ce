package render

import (
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// cell is a part of a notebook or of a PySpark script. Its id names its template in cells.tmpl.
type cell struct{ id, source string }

var cellIDs = []string{"description", "setup", "parameters", "write", "steps", "checks", "backfill", "summary"}

func (c cell) isText() bool { return c.id == "description" }

// host is where the cells run.
type host int

const (
	inJupyter host = iota
	inDatabricks
	inPySparkScript // which writes DataFrames, where a notebook runs statements
)

// cellData is what cells.tmpl is filled from.
type cellData struct {
	Job          *job.Job
	Target       *replace.Target
	InDatabricks bool
	IsScript     bool
	IsFill       bool

	Notice      []string
	First, Last string // the names of slices
	// Listed names the slices if they are no unbroken range of dates. Otherwise it is "".
	Listed      string
	Count       int
	AllowsEmpty bool

	Table string
	// Partitions are the columns that a write of whole partitions relies on, and OtherRows is what it would erase without them.
	Partitions []string
	OtherRows  string
	Setup      []string // statements
	Settings   []replace.Setting
	DataFrame  replace.DataFrameWrite
	// ChecksOrder means that the write matches columns by position, and the job says what their order is.
	ChecksOrder bool

	// These are Python.
	Survey    string // "" if the slices are no dates
	Statement string // the write, or for a script the query, with placeholders
	Steps     string // defines STEPS, the values of the placeholders
	// CountsDays means that Steps needs the module datetime.
	CountsDays bool
}

// cellsOf writes one loop over the steps, so that a long range makes no more code than a short one.
func cellsOf(s Script, where host) []cell {
	w := s.Writer
	all := s.slices()
	zone := replace.Setting{Key: "spark.sql.session.timeZone", Value: w.Job.Timezone.String()}
	data := cellData{
		Job:          w.Job,
		Target:       w.Target,
		InDatabricks: where == inDatabricks,
		IsScript:     where == inPySparkScript && !w.IsFill(), // no DataFrame write updates in place
		IsFill:       w.IsFill(),
		Notice:       s.Notice,
		First:        all[0].String(),
		Last:         all[len(all)-1].String(),
		Count:        len(all),
		AllowsEmpty:  w.MayBeEmpty(),
		Table:        token.Spark.QuoteName(w.Job.Table...),
		Settings:     append([]replace.Setting{zone}, w.Settings()...),
		Setup:        w.Setup(),
		DataFrame:    w.Target.Spark.DataFrame(w),
		Partitions:   w.PartitionColumns(),
		OtherRows:    "other dates",
	}
	if survey := w.SurveyStatement(); survey != "" {
		data.Survey = pythonBlock(survey)
	}
	areValues := w.Job.Grain == job.Value
	if areValues || hasGaps(all) {
		data.Listed = sqltext.Inert(job.Describe(all))
	}
	if areValues || len(job.ScopeOf(w.Job)) > 0 {
		data.OtherRows = "other rows"
	}
	l := newLoop(w, s.batches())
	data.Steps, data.CountsDays = l.python()
	if data.IsScript {
		data.Statement = pythonBlock(asPythonFormat(w.GuardedRows(l.text)))
	} else {
		data.Statement = pythonBlock(asPythonFormat(w.SparkWrite(l.text)))
		data.ChecksOrder = !w.Target.MatchesByName && len(w.Job.Columns) > 0 && !w.IsFill()
	}

	var cells []cell
	for _, id := range cellIDs {
		cells = append(cells, cell{id: id, source: fill(id, data)})
	}
	return cells
}
