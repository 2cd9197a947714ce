package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADiffOfAJobEndsWithTheDatesThatMendTheTable(t *testing.T) {
	s := newScene(t)
	s.lakefill(0, "run jobs/orders.sql --dates 2025-03-02 --yes")
	text := s.lakefill(0, "diff "+oneJob).stdout
	assert.Regexp(t, `Different: +2025-03-01, 2025-03-03\nSame: +2025-03-02\n`, text)
	assert.Equal(t, "1 2 1", s.orders())

	_, remedy, _ := strings.Cut(text, "run the job with: ")
	assert.Equal(t, "--dates 2025-03-01,2025-03-03\n", remedy)
	s.lakefill(1, "diff --exit-code "+oneJob)
	s.lakefill(0, "run jobs/orders.sql --yes "+remedy)
	s.lakefill(0, "diff --exit-code "+oneJob)
}

func TestRowsReachASummaryOrAPageOnlyIfAskedFor(t *testing.T) {
	s := newScene(t)
	for flags, showsRows := range map[string]bool{
		"": true, "--samples 0": false,
		"--format markdown": false, "--format markdown --samples 2": true,
		"--format html": false, "--format html --samples 2": true,
	} {
		shown := strings.ToLower(s.lakefill(0, "diff "+oneJob+" "+flags).stdout)
		assert.Equal(t, showsRows, strings.Contains(shown, "sample"), flags)
	}
}

func TestADiffOfAFolderSaysWhatItHasNotCompared(t *testing.T) {
	s := newScene(t)
	for _, format := range []string{"text", "markdown", "html"} {
		shown := s.lakefill(0, "diff "+pipeline+" --format "+format).stdout
		assert.Contains(t, shown, "Not compared: 2025-03-01..2025-03-03. The job reads rows of shop.orders", format)
		assert.Contains(t, shown, "--only-changed", format)
	}
	s.lakefill(0, "run --yes --only-changed "+pipeline)
	assert.NotContains(t, s.lakefill(0, "diff --exit-code "+pipeline).stdout, "Not compared")
}

func TestAStagedRunsDiffIsOfAChangeStillToCome(t *testing.T) {
	s := newScene(t)
	s.lakefill(0, "run --yes --stage "+oneJob)
	for _, format := range []string{"text", "markdown", "html"} {
		shown := s.lakefill(0, "diff last --format "+format).stdout
		assert.Contains(t, shown, "3 of 3 slices would change", format)
		assert.Contains(t, shown, " were published", format)
	}
}

func TestASamplesTextStaysText(t *testing.T) {
	s := newScene(t)
	s.lake("embedded").Exec("UPDATE shop.orders SET v = '<b>|' || char(27) || '[2J'")
	for format, want := range map[string]string{
		"text": `"<b>|\x1b[2J"`, "markdown": "&#60;b&#62;&#124;", "html": "&lt;b&gt;|",
	} {
		shown := s.lakefill(0, "diff "+oneJob+" --samples 2 --format "+format).stdout
		assert.Contains(t, shown, want, format)
		assert.NotContains(t, shown, "\x1b", format)
	}
}

func TestUsualMistakesAreNamed(t *testing.T) {
	s := newScene(t)
	s.lakefill(0, "run --yes "+oneJob)
	assert.Contains(t, s.lakefill(2, "diff last --dates 2025-03-01").stderr, "--dates is for a job")
	assert.Contains(t, s.lakefill(2, "run jobs/orders.sql 2025-03-01").stderr, "A date goes after --from, --to or --dates")
	assert.Contains(t, s.lakefill(0, "status --table shop.totals").stdout, "No runs on shop.totals")

	s.lakefill(0, "plan --out march.plan --sealed "+oneJob)
	assert.Contains(t, s.lakefill(2, "run march.plan").stderr, "--plan march.plan")
	assert.Contains(t, s.lakefill(0, "plan --plan march.plan").stderr, "The plan is sealed")
}
