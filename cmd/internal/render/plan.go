package render

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/lakefill/lakefill/lakehouse"
)

// fact is one labelled line of a plan or run.
type fact struct{ label, text string }

func lines(facts []fact) string {
	var out strings.Builder
	for _, f := range facts {
		if f.text != "" {
			fmt.Fprintf(&out, "%-12s %s\n", f.label+":", f.text)
		}
	}
	return out.String()
}

// Plan describes a plan: in full with a line for each slice, or else briefly.
func Plan(plan lakehouse.Plan, full bool) string {
	table := plan.Table
	if !plan.TableExists {
		table += " (will be created)"
	}
	text := lines(append([]fact{{"Table", table}, {"Connection", plan.Connection + " (" + plan.Location + ")"}, {"Range", span(plan.Slices)}}, planFacts(plan)...))
	for _, warning := range plan.Warnings {
		text += warning.String() + "\n"
	}
	if full && plan.TableExists && !plan.Unread {
		heading, cells := plannedColumns(plan)
		text += "\n" + grid(heading, plan.Slices, cells)
	}
	if full && plan.Submission != nil {
		text += submission(*plan.Submission)
	}
	return text
}

func planFacts(plan lakehouse.Plan) []fact {
	facts := []fact{{"Undoes", prefixed("run ", plan.Undoes)}, {"Replaces", replaces(plan)}, {"Gaps", gaps(plan)}, {"Commits", commits(plan)}}
	if plan.Undoes == "" {
		facts = append(facts, fact{"Fingerprint", plan.Fingerprint})
	}
	facts = append(facts, fact{"Adds", strings.Join(plan.AddsColumns, ", ")}, fact{"Resumes", prefixed("run ", plan.Resumes)})
	for _, group := range neighbours(plan.Slices, func(s lakehouse.SliceState) string { return fmt.Sprint(s.Status, s.WrittenAt.IsZero()) }) {
		if group[0].Status == lakehouse.Skipped {
			facts = append(facts, fact{"Skips", span(group) + ", " + whySkipped(plan, group[len(group)-1])})
		}
	}
	facts = append(facts, fact{"Sources", strings.Join(plan.Pinned, ", ")}, fact{"Repeatable", suffixed(plan.Repeatable, " gave the same rows twice")})
	if plan.Estimate != nil {
		facts = append(facts, estimateFacts(*plan.Estimate)...)
	}
	if plan.InOrder {
		facts = append(facts, fact{"Order", "strictly oldest first, since the query reads its own table"})
	}
	facts = append(facts, staleFacts(plan.Stale)...)
	facts = append(facts, fact{"Undo", plan.Undo}, fact{"Streaming", plan.Streaming})
	for _, hazard := range plan.Hazards {
		if hazard.Allowed {
			facts = append(facts, fact{"Allowed", hazard.Name + ": " + hazard.Message})
		}
	}
	return facts
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

func suffixed(text, suffix string) string {
	if text == "" {
		return ""
	}
	return text + suffix
}

func whySkipped(plan lakehouse.Plan, s lakehouse.SliceState) string {
	switch {
	case !s.WrittenAt.IsZero():
		return "written " + s.WrittenAt.UTC().Format(timeLayout)
	case plan.Undoes != "":
		return "already put back"
	}
	return "not missing"
}

func replaces(plan lakehouse.Plan) string {
	pending := tally(plan.Slices)[lakehouse.Pending]
	if plan.Unread {
		return fmt.Sprintf("%s, by %s (the table was not read: that needs a warehouse_id)", count(pending.slices, "slice"), plan.Strategy)
	}
	text := fmt.Sprintf("%s in %s", count(pending.before, "row"), count(pending.slices, "slice"))
	if plan.Undoes != "" {
		text += " with the " + count(pending.after, "old row")
	} else if pending.bytes > 0 {
		text += " (" + size(pending.bytes) + ")"
	}
	return text + ", by " + plan.Strategy
}

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func gaps(plan lakehouse.Plan) string {
	var spans []string
	isGap := func(s lakehouse.SliceState) string {
		return fmt.Sprint(s.Status == lakehouse.Pending && s.RowsBefore == 0)
	}
	for _, group := range neighbours(plan.Slices, isGap) {
		if isGap(group[0]) == "true" {
			spans = append(spans, span(group))
		}
	}
	if len(plan.Gaps) == 0 || !plan.TableExists {
		return ""
	} else if len(spans) > mostProblemsListed {
		spans = append(spans[:mostProblemsListed], "...")
	}
	return fmt.Sprintf("%s with no rows now: %s", count(int64(len(plan.Gaps)), "slice"), strings.Join(spans, ", "))
}

func commits(plan lakehouse.Plan) string {
	if plan.CommitsExact {
		return humanize.Comma(int64(plan.Commits))
	}
	return "at most " + humanize.Comma(int64(plan.Commits)) + "; slices that are ready together share one"
}

func estimateFacts(e lakehouse.Estimate) []fact {
	money := func(amount float64) string {
		if amount >= 0.1 {
			return strings.TrimSpace(fmt.Sprintf("%s %s", humanize.FormatFloat("#,###.##", amount), e.Price.Currency))
		}
		return strings.TrimSpace(fmt.Sprintf("%.2g %s", amount, e.Price.Currency))
	}
	reads, sample, took, cost := "not known", "", "not estimated: pass --sample", ""
	if e.BytesToRead != nil {
		reads = size(*e.BytesToRead) + " (estimated: " + e.BytesBasis + ")"
	}
	if e.Sample != nil {
		sample = fmt.Sprintf("%s gave %s in %s (measured, and not published)", e.Sample.Slice, count(e.Sample.Rows, "row"), duration(e.Sample.Seconds))
		took = duration(*e.Seconds) + " (estimated: the sample's for each slice in turn, without the writes)"
	}
	var rates []string
	for _, rate := range []struct {
		amount float64
		unit   string
	}{{e.Price.PerTB, "TB"}, {e.Price.PerHour, "hour"}} {
		if rate.amount > 0 {
			rates = append(rates, money(rate.amount)+" per "+rate.unit)
		}
	}
	if e.Cost != nil {
		cost = fmt.Sprintf("%s (estimated, at %s)", money(*e.Cost), strings.Join(rates, " and "))
	} else if len(rates) > 0 {
		cost = "not estimated, for want of the figure above"
	}
	return []fact{{"Reads", reads}, {"Sample", sample}, {"Time", took}, {"Cost", cost}}
}

func duration(seconds float64) string {
	d := time.Duration(seconds * float64(time.Second))
	if d < time.Minute {
		return d.Round(time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// plannedColumns has a third column if there is a third thing to say.
func plannedColumns(plan lakehouse.Plan) (heading []string, cells func(lakehouse.SliceState) []string) {
	heading = []string{"Slice", "Rows now"}
	if plan.Undoes != "" {
		heading = append(heading, "Rows put back")
	} else if tally(plan.Slices)[lakehouse.Pending].bytes > 0 {
		heading = append(heading, "Bytes now")
	}
	return heading, func(s lakehouse.SliceState) []string {
		row := []string{s.Name, humanize.Comma(s.RowsBefore), "-"}
		switch {
		case s.Status == lakehouse.Skipped:
			row[1] = rowsAfter(s) + " (skipped)"
		case s.BytesBefore != nil:
			row[2] = size(*s.BytesBefore)
		case plan.Undoes != "":
			row[2] = rowsAfter(s)
		}
		return row[:len(heading)]
	}
}

var taskStart = regexp.MustCompile(`\{"(depends_on|disable_auto_optimization|existing_cluster_id|job_cluster_key|notebook_task|sql_task)"`)

// submission gives each request whole, a task to a line, and the first of the files.
func submission(s lakehouse.Submission) string {
	var out strings.Builder
	for _, request := range s.Requests {
		var body strings.Builder
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(request.Body) // it is what the SDK will encode
		fmt.Fprintf(&out, "\n%s %s\n%s", request.Method, request.Path, taskStart.ReplaceAllString(body.String(), "\n  $0"))
	}
	if len(s.Files) > 0 {
		fmt.Fprintf(&out, "\nThe first of %s (--format json has them all), %s:\n\n%s", count(int64(len(s.Files)), "file"), s.Files[0].Path, s.Files[0].Content)
	}
	return out.String()
}
