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
