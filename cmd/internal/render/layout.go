package render

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

// fact is one labelled line of a plan or run. One with no text is not shown.
type fact struct{ label, text string }

// facts are a description, which is laid out as text or as Markdown.
type facts []fact

func (all *facts) add(label, text string) { *all = append(*all, fact{label, text}) }

func (all facts) text() string {
	var out strings.Builder
	for _, fact := range all {
		if fact.text != "" {
			fmt.Fprintf(&out, "%-12s %s\n", fact.label+":", fact.text)
		}
	}
	return out.String()
}

func (all facts) markdown() string {
	var out strings.Builder
	for _, fact := range all {
		if fact.text != "" {
			fmt.Fprintf(&out, "- **%s:** %s\n", fact.label, escaped(fact.text))
		}
	}
	return out.String()
}

// maxRows is the most rows that a table shows as text or Markdown. A job summary has a limit on its size, and the JSON
// always has every row.
const maxRows = 62

// table is rows of cells under a heading. Its fields are exported for the page's template.
type table struct {
	Heading []string
	Rows    [][]string
}

func newTable(heading ...string) *table { return &table{Heading: heading} }

func (t *table) add(cells ...string) { t.Rows = append(t.Rows, cells) }

func (t *table) insertColumn(at int, heading string, cellOf func(row int) string) {
	t.Heading = slices.Insert(t.Heading, at, heading)
	for i, row := range t.Rows {
		t.Rows[i] = slices.Insert(row, at, cellOf(i))
	}
}

// abridgedRows leaves out the middle of a long table.
func (t *table) abridgedRows() [][]string {
	if len(t.Rows) <= maxRows {
		return t.Rows
	}
	gap := make([]string, len(t.Heading))
	gap[0] = fmt.Sprintf("(%d more)", len(t.Rows)-maxRows)
	first := t.Rows[:maxRows/2]
	last := t.Rows[len(t.Rows)-maxRows/2:]
	return slices.Concat(first, [][]string{gap}, last)
}

func (t *table) text() string {
	lines := []string{strings.ToUpper(strings.Join(t.Heading, "\t"))}
	for _, row := range t.abridgedRows() {
		lines = append(lines, strings.Join(row, "\t"))
	}
	return aligned(lines)
}

// markdown starts with a blank line, which sets the table off from what is before it.
func (t *table) markdown() string {
	var out strings.Builder
	out.WriteString("\n" + markdownRow(t.Heading))
	out.WriteString(strings.Repeat("|---", len(t.Heading)) + "|\n")
	for _, row := range t.abridgedRows() {
		out.WriteString(markdownRow(row))
	}
	return out.String()
}

func markdownRow(cells []string) string {
	row := "|"
	for _, cell := range cells {
		row += " " + escaped(cell) + " |"
	}
	return row + "\n"
}

func newAligner(out io.Writer) *tabwriter.Writer {
	const padding = 2
	return tabwriter.NewWriter(out, 0, 0, padding, ' ', 0)
}

// aligned lines up the cells of lines that have tabs between them.
func aligned(lines []string) string {
	var out strings.Builder
	aligner := newAligner(&out)
	for _, line := range lines {
		fmt.Fprintln(aligner, line)
	}
	_ = aligner.Flush() // a strings.Builder cannot fail
	return out.String()
}

// markup matches what could start emphasis, a link, HTML, a mention, a formula or a new cell in Markdown.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$@#!]|://")

// escaped keeps a user's text as text in Markdown, on one line.
func escaped(text string) string {
	text = markup.ReplaceAllStringFunc(text, func(match string) string { return fmt.Sprintf("&#%d;%s", match[0], match[1:]) })
	return strings.ReplaceAll(strings.TrimSpace(text), "\n", "<br>")
}

// Paragraph gives text as Markdown.
func Paragraph(text string) string { return escaped(text) + "\n" }
