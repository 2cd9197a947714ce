package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// The labels of the facts that a pipeline's plan picks out of a job's.
const (
	labelReplaces    = "Replaces"
	labelCommits     = "Commits"
	labelFingerprint = "Fingerprint"
	labelResumes     = "Resumes"
	labelSources     = "Sources"
	labelStages      = "Staged"
	labelStreaming   = "Streaming"
)

const maxGapsListed = 10

// BriefPlan describes a plan without its slices, as a run does before it starts.
func BriefPlan(plan lakehouse.Plan) string {
	name := plan.Table
	if !plan.TableExists {
		name += " (will be created)"
	}
	heading := facts{
		{"Table", name},
		{"Connection", connectionAt(plan.Connection, plan.Location)},
		{"Range", span(plan.Slices)},
	}
	return heading.text() + planFacts(plan).text() + warningLines(plan.Warnings)
}

// Plan describes a plan in full: with a line for each slice, and with what it would submit.
func Plan(plan lakehouse.Plan) string {
	text := BriefPlan(plan)
	if hasCountedRows(plan) {
		text += "\n" + plannedSlices(plan).text()
	}
	if plan.Submission != nil {
		text += submission(*plan.Submission)
	}
	return text
}

// PlanMarkdown describes a plan for a job summary.
func PlanMarkdown(plan lakehouse.Plan) string {
	list := facts{{"Connection", connectionAt(plan.Connection, plan.Location)}}
	if !plan.TableExists {
		list.add("Creates", plan.Table)
	}
	list = slices.Concat(list, planFacts(plan), warningFacts(plan.Warnings), refusalFacts(plan.Refusals))
	text := fmt.Sprintf("### Plan for %s, %s\n\n%s", escaped(plan.Table), escaped(span(plan.Slices)), list.markdown())
	if hasCountedRows(plan) {
		text += plannedSlices(plan).markdown()
	}
	return text + "\n"
}

func hasCountedRows(plan lakehouse.Plan) bool { return plan.TableExists && !plan.Unread }

func warningLines(warnings []lint.Finding) string {
	var out strings.Builder
	for _, warning := range warnings {
		out.WriteString(warning.String() + "\n")
	}
	return out.String()
}

func warningFacts(warnings []lint.Finding) facts {
	var list facts
	for _, warning := range warnings {
		list.add("Warning", warning.String())
	}
	return list
}

func refusalFacts(refusals []string) facts {
	var list facts
	for _, refusal := range refusals {
		list.add("Refused", refusal)
	}
	return list
}

// planFacts is what every form of a job's plan says.
func planFacts(plan lakehouse.Plan) facts {
	list := facts{
		{"Only where", job.Scope(plan.Where).String()},
		{"Undoes", prefixed("run ", plan.Undoes)},
		{"Publishes", prefixed("the rows that were staged by run ", plan.Publishes)},
		{labelReplaces, replaces(plan)},
		{"Gaps", gaps(plan)},
		{labelCommits, commits(plan)},
	}
	if plan.Undoes == "" {
		list.add(labelFingerprint, plan.Fingerprint)
	}
	for _, line := range plan.Script {
		list.add("Script", line)
	}
	if plan.Stages {
		list.add(labelStages, "the checked rows are kept, and nothing is replaced until lakefill publish")
	}
	list.add("Fills", fills(plan))
	list.add("Adds", strings.Join(plan.AddsColumns, ", "))
	list.add(labelResumes, prefixed("run ", plan.Resumes))
	list = append(list, skipFacts(plan)...)
	list.add(labelSources, strings.Join(plan.Pinned, ", "))
	list.add("Repeatable", suffixed(plan.Repeatable, " gave the same rows twice"))
	if plan.Estimate != nil {
		list = append(list, estimateFacts(*plan.Estimate)...)
	}
	if plan.InOrder {
		list.add("Order", "strictly oldest first, since the query reads its own table")
	}
	list = append(list, staleFacts(plan.Stale)...)
	list.add("Undo", plan.Undo)
	list.add(labelStreaming, plan.Streaming)
	for _, hazard := range plan.Hazards {
		if hazard.Allowed {
			list.add("Allowed", hazard.Name+": "+hazard.Message)
		}
	}
	return list
}

func replaces(plan lakehouse.Plan) string {
	pending := totalOf(plan.Slices, lakehouse.Pending)
	if plan.Unread {
		return fmt.Sprintf("%s, by %s (the table was not read: that needs a warehouse_id)", count(pending.slices, "slice"), plan.Strategy)
	}
	text := count(pending.rowsBefore, "row") + " in " + count(pending.slices, "slice")
	switch {
	case plan.Undoes != "":
		text += " with the " + count(pending.rowsAfter, "old row")
	case plan.Publishes != "":
		text += " with the " + count(pending.rowsAfter, "staged row")
	case pending.bytesBefore > 0:
		text += " (" + size(pending.bytesBefore) + ")"
	}
	return text + ", by " + plan.Strategy
}

// gaps names the slices that have no rows now. It says nothing of a new table, where that is all of them.
func gaps(plan lakehouse.Plan) string {
	if len(plan.Gaps) == 0 || !plan.TableExists {
		return ""
	}
	isGap := func(state lakehouse.SliceState) bool {
		return state.Status == lakehouse.Pending && state.RowsBefore == 0
	}
	var spans []string
	for _, group := range neighbours(plan.Slices, isGap) {
		if isGap(group[0]) {
			spans = append(spans, span(group))
		}
	}
	if len(spans) > maxGapsListed {
		spans = append(spans[:maxGapsListed], "...")
	}
	return count(len(plan.Gaps), "slice") + " with no rows now: " + strings.Join(spans, ", ")
}

func commits(plan lakehouse.Plan) string {
	n := humanize.Comma(int64(plan.Commits))
	if plan.OwnWrite {
		return "the program's own, in " + count(plan.Commits, "start")
	}
	if plan.CommitsExact {
		return n
	}
	return "at most " + n + "; slices that are ready together share one"
}

// skipFacts has a line for each stretch of slices that are skipped for the same reason.
func skipFacts(plan lakehouse.Plan) facts {
	type reason struct {
		status     lakehouse.Status
		wasWritten bool
	}
	reasonOf := func(state lakehouse.SliceState) reason { return reason{state.Status, !state.WrittenAt.IsZero()} }
	var list facts
	for _, group := range neighbours(plan.Slices, reasonOf) {
		last := group[len(group)-1]
		if last.Status == lakehouse.Skipped || last.Status == lakehouse.Staged {
			list.add("Skips", span(group)+", "+whySkipped(plan, last))
		}
	}
	return list
}

func whySkipped(plan lakehouse.Plan, state lakehouse.SliceState) string {
	switch {
	case !state.WrittenAt.IsZero():
		return "written " + timestamp(state.WrittenAt)
	case !state.StagedAt.IsZero():
		return "staged " + timestamp(state.StagedAt)
	case plan.Undoes != "":
		return "already put back"
	case plan.Publishes != "":
		return "in no need of publishing"
	case plan.OnlyChanged:
		return "unchanged"
	}
	return "not missing"
}

// staleFacts says which tables the backfill leaves out of date. One that reads itself gets a line of its own.
func staleFacts(stale []lakehouse.Stale) facts {
	var list facts
	var downstream []string
	for _, part := range stale {
		readsItself := slices.Equal(part.Reads, []string{part.Table})
		if readsItself {
			list.add("Stale", fmt.Sprintf("%s reads its own table, so its later slices, %s, go stale. "+
				"Extend the range to the latest to rebuild them.", part.Table, part.Range))
		} else {
			downstream = append(downstream, part.Table+prefixed(" ", part.Range))
		}
	}
	names := strings.Join(slices.Compact(downstream), ", ")
	list.add("Stale", suffixed(names, " will go stale. Pass --downstream to rebuild what the change reaches."))
	return list
}

// plannedSlices has a third column for the rows of an undo or a staged run, or for sizes that were measured.
func plannedSlices(plan lakehouse.Plan) *table {
	list := newTable("Slice", "Rows now")
	switch {
	case plan.Undoes != "":
		list.Heading = append(list.Heading, "Rows put back")
	case plan.Publishes != "":
		list.Heading = append(list.Heading, "Rows staged")
	case totalOf(plan.Slices, lakehouse.Pending).bytesBefore > 0:
		list.Heading = append(list.Heading, "Bytes now")
	}
	for _, state := range plan.Slices {
		rowsNow := humanize.Comma(state.RowsBefore)
		third := unknown
		switch {
		case state.Status == lakehouse.Skipped:
			rowsNow = optionalCount(state.RowsAfter) + " (skipped)"
		case state.BytesBefore != nil:
			third = size(*state.BytesBefore)
		case plan.Undoes != "" || plan.Publishes != "":
			third = optionalCount(state.RowsAfter)
		}
		cells := []string{state.Name, rowsNow, third}
		list.add(cells[:len(list.Heading)]...)
	}
	return list
}

// taskStart finds a task in a request's JSON, by the keys that can be its first.
var taskStart = regexp.MustCompile(`\{"(depends_on|disable_auto_optimization|existing_cluster_id|job_cluster_key|notebook_task|sql_task)"`)

// submission gives each request whole, a task to a line, and the first of the files.
func submission(submitted lakehouse.Submission) string {
	var out strings.Builder
	for _, request := range submitted.Requests {
		var body strings.Builder
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(request.Body) // it is what the SDK will encode
		fmt.Fprintf(&out, "\n%s %s\n%s", request.Method, request.Path, taskStart.ReplaceAllString(body.String(), "\n  $0"))
	}
	if files := submitted.Files; len(files) > 0 {
		fmt.Fprintf(&out, "\nThe first of %s (--format json has them all), %s:\n\n", count(len(files), "file"), files[0].Path)
		out.WriteString(files[0].Content)
	}
	return out.String()
}
