package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse"
)

// markup matches what could start emphasis, a link, HTML, a mention, a formula or a new cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$@#!]|://")

// plain keeps a user's text as text, on one line.
func plain(text string) string {
	text = markup.ReplaceAllStringFunc(text, func(m string) string { return fmt.Sprintf("&#%d;%s", m[0], m[1:]) })
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "<br>")
}

// Paragraph gives text as Markdown.
func Paragraph(text string) string { return plain(text) + "\n" }

// markdownTable leaves out the middle of a long list, as a job summary has a limit on its size.
func markdownTable[T any](heading []string, items []T, cells func(T) []string) string {
	lines := []string{""}
	for _, row := range append([][]string{slices.Clone(heading)}, abridged(len(heading), items, cells)...) {
		for i := range row {
			row[i] = plain(row[i])
		}
		lines = append(lines, "| "+strings.Join(row, " | ")+" |")
	}
	return strings.Join(slices.Insert(lines, 2, strings.Repeat("|---", len(heading))+"|"), "\n") + "\n"
}

func items(facts []fact) string {
	var out strings.Builder
	for _, f := range facts {
		if f.text != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", f.label, plain(f.text))
		}
	}
	return out.String()
}

// PlanMarkdown describes a plan for a job summary.
func PlanMarkdown(plan lakehouse.Plan) string {
	facts := []fact{{"Connection", plan.Connection + " (" + plan.Location + ")"}}
	if !plan.TableExists {
		facts = append(facts, fact{"Creates", plan.Table})
	}
	facts = append(facts, planFacts(plan)...)
	for _, warning := range plan.Warnings {
		facts = append(facts, fact{"Warning", warning.String()})
	}
	for _, refusal := range plan.Refusals {
		facts = append(facts, fact{"Refused", refusal})
	}
	text := fmt.Sprintf("### Plan for %s, %s\n\n%s", plain(plan.Table), span(plan.Slices), items(facts))
	if plan.TableExists && !plan.Unread {
		heading, cells := plannedColumns(plan)
		text += markdownTable(heading, plan.Slices, cells)
	}
	return text + "\n"
}

var linkable = regexp.MustCompile(`^https?://[\w./:?=#%-]+$`)

// RunMarkdown describes a run for a job summary.
func RunMarkdown(run lakehouse.Run) string {
	var out strings.Builder
	id := plain(run.ID)
	if linkable.MatchString(run.URL) {
		id = "[" + id + "](" + run.URL + ")"
	}
	fmt.Fprintf(&out, "### Backfill of %s, %s: %s\n\nRun %s on %s: %s. %s\n", plain(run.Table), span(run.Slices), run.Status, id, plain(run.Connection), counts(tally(run.Slices)), plain(nextStep(run)))
	if found := troubles(run); len(found) > 0 {
		out.WriteString(markdownTable([]string{"Slices", "Problem"}, found, func(group []lakehouse.SliceState) []string {
			return []string{span(group), string(group[0].Status) + ": " + group[0].Message}
		}))
	}
	return out.String() + markdownTable(ranHeading, run.Slices, ranCells(run)) + "\n"
}

// RunsMarkdown lists runs.
func RunsMarkdown(runs []lakehouse.Run) string {
	return markdownTable(runHeading, runs, runCells)
}

// ChecksMarkdown lists what doctor found.
func ChecksMarkdown(checks []lakehouse.Check) string {
	return markdownTable([]string{"Check", "Result", "Detail", "Remedy"}, checks, func(c lakehouse.Check) []string { return []string{c.Name, verdict(c), c.Detail, c.Remedy} })
}
