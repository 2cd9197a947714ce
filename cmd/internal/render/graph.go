package render

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/lakefill/lakefill/lakehouse"
)

// node is a table in a drawing of a pipeline.
type node struct {
	table  string
	ranges []string // one for each version of its job
	slices int64
	reads  []string
	stale  bool
}

// nodesOf keeps the order of running, in which a table follows those that it reads.
func nodesOf(jobs []lakehouse.JobPlan, stale []lakehouse.Stale) (nodes []node) {
	add := func(n node) {
		last := len(nodes) - 1
		if last < 0 || nodes[last].table != n.table || nodes[last].stale != n.stale {
			nodes, last = append(nodes, node{table: n.table, stale: n.stale}), last+1
		}
		known := &nodes[last]
		known.ranges, known.slices = append(known.ranges, n.ranges...), known.slices+n.slices
		for _, name := range n.reads {
			if !slices.Contains(known.reads, name) {
				known.reads = append(known.reads, name)
			}
		}
	}
	for _, job := range jobs {
		add(node{table: job.Table, ranges: []string{job.Range}, slices: int64(len(job.Slices)), reads: job.Reads})
	}
	for _, s := range stale {
		add(node{table: s.Table, ranges: []string{s.Range}, reads: s.Reads, stale: true})
	}
	return nodes
}

// parentsOf gives the positions of the nodes that the one at this position reads.
func parentsOf(nodes []node, at int) (parents []int) {
	for i, n := range nodes[:at] {
		if slices.Contains(nodes[at].reads, n.table) && !slices.ContainsFunc(parents, func(p int) bool { return nodes[p].table == n.table }) {
			parents = append(parents, i)
		}
	}
	return parents
}

// tree draws each table under the last one that it waits for, and names the others.
func tree(nodes []node) string {
	children := map[int][]int{}
	for i := range nodes {
		parent := slices.Max(append(parentsOf(nodes, i), -1))
		children[parent] = append(children[parent], i)
	}
	var out strings.Builder
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	var draw func(parent int, indent string)
	draw = func(parent int, indent string) {
		for place, i := range children[parent] {
			n, branch, below := nodes[i], "├─ ", "│  "
			if parent < 0 {
				branch, below = "", ""
			} else if place == len(children[parent])-1 {
				branch, below = "└─ ", "   "
			}
			remark := count(n.slices, "slice")
			if n.stale {
				remark = "goes stale"
			}
			others := slices.DeleteFunc(slices.Clone(n.reads), func(name string) bool { return parent >= 0 && name == nodes[parent].table })
			fmt.Fprintf(aligned, "%s%s%s\t%s\t%s%s\n", indent, branch, n.table, strings.Join(n.ranges, ", "), remark, prefixed("; also reads ", strings.Join(others, ", ")))
			draw(i, indent+below)
		}
	}
	draw(-1, "")
	_ = aligned.Flush() // a strings.Builder cannot fail
	return out.String()
}

var oddInLabel = regexp.MustCompile(`[^\pL\pN ._,:+-]`)

func mermaid(nodes []node) string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	label := func(text string) string {
		return oddInLabel.ReplaceAllStringFunc(text, func(odd string) string { return fmt.Sprintf("#%d;", []rune(odd)[0]) })
	}
	for i, n := range nodes {
		lines, arrow := append([]string{n.table}, n.ranges...), "-->"
		if n.stale {
			lines, arrow = append(lines, "goes stale"), "-.->"
		}
		for j := range lines {
			lines[j] = label(lines[j])
		}
		fmt.Fprintf(&out, "  t%d[\"%s\"]\n", i, strings.Join(lines, "<br>"))
		for _, parent := range parentsOf(nodes, i) {
			fmt.Fprintf(&out, "  t%d %s t%d\n", parent, arrow, i)
		}
	}
	return out.String()
}

// PipelineMermaid draws a pipeline's plan as a Mermaid flowchart.
func PipelineMermaid(plan lakehouse.PipelinePlan) string {
	return mermaid(nodesOf(plan.Jobs, plan.Stale))
}

// PlanMermaid draws one job's plan, with the tables that it leaves stale.
func PlanMermaid(plan lakehouse.Plan) string {
	return mermaid(nodesOf([]lakehouse.JobPlan{{Plan: plan, Range: span(plan.Slices)}}, plan.Stale))
}

func staleFacts(stale []lakehouse.Stale) (facts []fact) {
	var others []string
	for _, s := range stale {
		if slices.Equal(s.Reads, []string{s.Table}) {
			facts = append(facts, fact{"Stale", fmt.Sprintf(
				"%s reads its own table, so its later slices, %s, go stale. Extend the range to the latest to rebuild them.", s.Table, s.Range)})
		} else {
			others = append(others, s.Table+prefixed(" ", s.Range))
		}
	}
	return append(facts, fact{"Stale", suffixed(strings.Join(slices.Compact(others), ", "), " will go stale. Pass --downstream to rebuild what the change reaches.")})
}
