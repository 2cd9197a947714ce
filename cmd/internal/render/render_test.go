package render_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/cmd/internal/render"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// march gives a slice for each status, from 2025-03-01 on. Each had 4 rows, and one that is done has 5.
func march(statuses ...lakehouse.Status) []lakehouse.SliceState {
	var states []lakehouse.SliceState
	for i, status := range statuses {
		state := lakehouse.SliceState{Name: dayName(i), Status: status, RowsBefore: 4}
		if status == lakehouse.Done {
			state.RowsAfter = new(int64(5))
		}
		states = append(states, state)
	}
	return states
}

func dayName(position int) string {
	return time.Date(2025, time.March, 1+position, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func pendingDays(n int) []lakehouse.SliceState {
	return march(slices.Repeat([]lakehouse.Status{lakehouse.Pending}, n)...)
}

func planOf(table string, states []lakehouse.SliceState) lakehouse.Plan {
	return lakehouse.Plan{
		Table:        table,
		TableExists:  true,
		Connection:   "prod",
		Location:     "there",
		Strategy:     "overwrite",
		Slices:       states,
		Commits:      1,
		CommitsExact: true,
	}
}

func TestAPlanSaysWhatItReplacesSkipsAndCosts(t *testing.T) {
	plan := planOf("shop.orders", march(lakehouse.Skipped, lakehouse.Pending, lakehouse.Pending))
	plan.Slices[0].WrittenAt = time.Date(2025, time.April, 1, 9, 0, 0, 0, time.UTC)
	plan.Slices[0].RowsAfter = new(int64(7))
	plan.Slices[1].BytesBefore = new(int64(2000))
	plan.Slices[2].RowsBefore = 0
	plan.Gaps = []string{"2025-03-03"}
	plan.Hazards = []lakehouse.Hazard{{Name: "shrink", Message: "fewer rows", Allowed: true}, {Name: "no-undo"}}
	plan.Stale = []lakehouse.Stale{{Table: "shop.totals", Range: "2025-03"}}
	plan.Estimate = &lakehouse.Estimate{
		Sample:  &lakehouse.Sample{Slice: "2025-03-02", Rows: 1, Seconds: 0.25},
		Seconds: new(90.4),
		Cost:    new(0.0312),
		Price:   lakehouse.Price{PerHour: 1200, Currency: "EUR"},
	}
	const brief = `Table:       shop.orders
Connection:  prod (there)
Range:       2025-03-01..2025-03-03
Replaces:    4 rows in 2 slices (2.0 kB), by overwrite
Gaps:        1 slice with no rows now: 2025-03-03
Commits:     1
Skips:       2025-03-01, written 2025-04-01 09:00:00 UTC
Reads:       not known
Sample:      2025-03-02 gave 1 row in 250ms (measured, and not published)
Time:        1m30s (estimated: the sample's for each slice in turn, without the writes)
Cost:        0.031 EUR (estimated, at 1,200.00 EUR per hour)
Stale:       shop.totals 2025-03 will go stale. Pass --downstream to rebuild what the change reaches.
Allowed:     shrink: fewer rows
`
	assert.Equal(t, brief, render.BriefPlan(plan))
	assert.Equal(t, brief+`
SLICE       ROWS NOW     BYTES NOW
2025-03-01  7 (skipped)  -
2025-03-02  4            2.0 kB
2025-03-03  0            -
`, render.Plan(plan))
}

func TestOnlyATableOfMoreThan62RowsLosesItsMiddle(t *testing.T) {
	for _, form := range []func(lakehouse.Plan) string{render.Plan, render.PlanMarkdown} {
		assert.NotContains(t, form(planOf("t", pendingDays(62))), "more)")
		long := form(planOf("t", pendingDays(64)))
		assert.Contains(t, long, "(2 more)")
		for position, isShown := range map[int]bool{30: true, 31: false, 32: false, 33: true} {
			assert.Equal(t, isShown, strings.Contains(long, dayName(position)), position)
		}
	}
}

func TestASummarySaysWhatToDoNext(t *testing.T) {
	uncertain := march(lakehouse.Failed)
	uncertain[0].Uncertain = true
	for _, c := range []struct {
		status lakehouse.RunStatus
		slices []lakehouse.SliceState
		ending string
	}{
		{lakehouse.RunDone, march(lakehouse.Done, lakehouse.Done), "2 done in 1.2s\nRun r1 replaced 8 rows with 10.\n"},
		{lakehouse.RunRunning, pendingDays(1), "1 pending in 1.2s\nThe run goes on. Follow it with lakefill status r1.\n"},
		{lakehouse.RunPaused, march(lakehouse.Done, lakehouse.Pending), "take it back with lakefill undo r1.\n"},
		{lakehouse.RunFailed, march(lakehouse.Failed), "Nothing has been replaced. Once the cause above is gone, the same command goes on where it stopped.\n"},
		{lakehouse.RunInterrupted, march(lakehouse.Done, lakehouse.Pending), "that are done have been replaced. Run the same command to resume.\n"},
		{lakehouse.RunFailed, uncertain, "may have been changed. Run the same command: it looks at the table, and resumes.\n"},
	} {
		summary := render.Summary(lakehouse.Run{ID: "r1", Status: c.status, Slices: c.slices}, 1234*time.Millisecond)
		assert.True(t, strings.HasSuffix(summary, c.ending), summary)
	}
}

func TestARunGroupsItsProblemsAndListsTen(t *testing.T) {
	run := lakehouse.Run{ID: "r1", Table: "t", Slices: march(slices.Repeat([]lakehouse.Status{lakehouse.Failed}, 24)...)}
	for i := range run.Slices {
		run.Slices[i].Message = fmt.Sprint("cause ", i/2)
	}
	text := render.Run(run)
	assert.Contains(t, text, "t 2025-03-01..2025-03-02 failed: cause 0\n")
	assert.Contains(t, text, "cause 9\n... and 2 more: see lakefill status r1 --format json\n")
}

func TestMarkdownKeepsAUsersTextAsText(t *testing.T) {
	run := lakehouse.Run{ID: "r1", Table: "t", URL: "https://host/run)(x", Slices: march(lakehouse.Failed)}
	run.Slices[0].Message = "a|b <i> @team\nhttps://host"
	text := render.RunMarkdown(run)
	assert.Contains(t, text, "| failed: a&#124;b &#60;i&#62; &#64;team<br>https&#58;//host |")
	assert.NotContains(t, text, "](")

	run.URL = "https://host/run/1"
	assert.Contains(t, render.RunMarkdown(run), "[r1](https://host/run/1)")
}

func TestAPipelineIsDrawnWithEachTableUnderTheLastThatItWaitsFor(t *testing.T) {
	job := func(table, days string, reads ...string) lakehouse.JobPlan {
		return lakehouse.JobPlan{Plan: planOf(table, pendingDays(1)), Range: days, Reads: reads}
	}
	plan := lakehouse.PipelinePlan{
		Jobs:  []lakehouse.JobPlan{job("a", "d1"), job("a", "d2"), job("b", "d1", "a"), job(`c"`, "d1", "a", "b")},
		Stale: []lakehouse.Stale{{Table: "e", Range: "d1", Reads: []string{"a"}}},
	}
	tree, _, _ := strings.Cut(render.PipelinePlan(plan), "\n\n")
	assert.Equal(t, `a         d1, d2  2 slices
├─ b      d1      1 slice
│  └─ c"  d1      1 slice; also reads a
└─ e      d1      goes stale`, tree)
	assert.Equal(t, `flowchart LR
  t0["a<br>d1<br>d2"]
  t1["b<br>d1"]
  t0 --> t1
  t2["c#34;<br>d1"]
  t0 --> t2
  t1 --> t2
  t3["e<br>d1<br>goes stale"]
  t0 -.-> t3
`, render.PipelineMermaid(plan))
	assert.Contains(t, render.PipelinePlan(plan), "Commits:")
	assert.NotContains(t, render.BriefPipelinePlan(plan), "Commits:")
}

func TestAPipelinesSummaryCountsOnlyTheRowsOfJobsThatWrote(t *testing.T) {
	run := lakehouse.PipelineRun{ID: "p", Status: lakehouse.RunFailed, Jobs: []lakehouse.JobRun{
		{Run: lakehouse.Run{ID: "p_1", Table: "a", Slices: march(lakehouse.Done)}, Range: "d1"},
		{Run: lakehouse.Run{ID: "p_2", Table: "b", Slices: march(lakehouse.Failed)}, Range: "d1", Problem: "no source"},
	}}
	for _, text := range []string{render.PipelineSummary(run, time.Second), render.PipelineRun(run)} {
		assert.Regexp(t, `p_1 .* 1 done +4 +5\np_2 .* 1 failed +- +-\n`, text)
		assert.Contains(t, text, "b d1: no source\n")
	}
	assert.Contains(t, render.PipelineRunMarkdown(run), "Run p: 1 done, 1 failed.")
}

// diffOf gives slices with these starts, whose sum of amount goes from 10 to 12.5.
func diffOf(grain sqlgen.Grain, starts ...string) lakehouse.Diff {
	slice := lakehouse.SliceDiff{
		RowsBefore:     4,
		RowsAfter:      4,
		ChecksumBefore: new("0123456789"),
		ChecksumAfter:  new("abcdef0123"),
		Changed:        new(true),
		Columns: []lakehouse.ColumnDiff{
			{Name: "id", TotalBefore: new(3.0), TotalAfter: new(3.0), TotalChange: new(1e-12)},
			{Name: "<amount>", TotalBefore: new(10.0), TotalAfter: new(12.5), TotalChange: new(25.0)},
		},
	}
	diff := lakehouse.Diff{Run: "r1", Table: "t", Grain: grain, Total: slice}
	for _, start := range starts {
		slice.Name = start
		slice.Start = start
		diff.Slices = append(diff.Slices, slice)
	}
	return diff
}

func pageOf(t *testing.T, diff lakehouse.Diff) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, render.DiffPage(&page, "", diff))
	return page.String()
}

func TestADiffPutsTheSumsThatChangedFirst(t *testing.T) {
	diff := diffOf(sqlgen.Day, "2025-03-01", "2025-03-02")
	diff.Slices[1].Changed = nil
	text := render.Diff(diff)
	assert.Contains(t, text, "1 of 2 slices changed, and 1 may have. Rows: 4 before, 4 after.")
	assert.Regexp(t, `SUM OF <AMOUNT> +SUM OF ID\n2025-03-01 +4 +01234567 -> abcdef01 +- +10 -> 12\.50 \(\+25\.0%\) +3\n`, text)
}

func TestAPageEscapesNamesAndGivesARepeatedHourItsOwnCell(t *testing.T) {
	page := pageOf(t, diffOf(sqlgen.Hour, "2025-10-26T02:00:00+02:00", "2025-10-26T02:00:00+01:00"))
	assert.NotContains(t, page, "<amount>")
	assert.Len(t, regexp.MustCompile(`<span class="up far" title="[^"]*">02</span>`).FindAllString(page, -1), 2)
}

func TestAPageDrawsLinesWhereBarsWouldBeTooThin(t *testing.T) {
	var days []string
	for i := range 63 {
		days = append(days, dayName(i))
	}
	assert.NotContains(t, pageOf(t, diffOf(sqlgen.Day, days[:62]...)), "<path")
	page := pageOf(t, diffOf(sqlgen.Day, days...))
	assert.NotContains(t, page, "<rect")
	assert.Contains(t, page, `<path class="after"`)
	assert.Contains(t, page, "<h3>May 2025</h3>")
}

func TestRowsInEachFormat(t *testing.T) {
	for format, want := range map[string]string{
		"text": "note   n\n=1+1   -2\na\\nb\uFFFD  NaN\nNULL   NULL\n",
		"csv":  "note,n\n'=1+1,-2\n\"a\nb\x1b\",NaN\n,\n",
		"json": `{"columns": ["note","n"], "rows": [
  {"note": "=1+1", "n": -2},
  {"note": "a\nb\u001b", "n": "NaN"},
  {"note": null, "n": null}
]}
`,
	} {
		var out strings.Builder
		rows := render.NewRows(&out, format)
		require.NoError(t, rows.Columns([]lakehouse.Column{{Name: "note"}, {Name: "n", IsJSON: true}}))
		for _, row := range [][]*string{{new("=1+1"), new("-2")}, {new("a\nb\x1b"), new("NaN")}, {nil, nil}} {
			require.NoError(t, rows.Row(row))
		}
		require.NoError(t, rows.Finish())
		assert.Equal(t, want, out.String())
	}
}

func TestProgressPrintsALineForEachSliceThatHasAResult(t *testing.T) {
	var out strings.Builder
	progress := render.NewProgress(&out, planOf("t", march(lakehouse.Pending, lakehouse.Pending, lakehouse.Skipped)))
	progress.Update(march(lakehouse.Staged)[0])
	progress.Update(march(lakehouse.Done)[0])
	assert.Equal(t, "[1/2] 2025-03-01 done: 4 -> 5 rows\n", out.String())
	assert.EqualValues(t, 1, progress.Remaining())
}
