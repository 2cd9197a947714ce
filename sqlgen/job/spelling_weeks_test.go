package job_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// partitionsOf spells the values that a job with these keys has for a period.
func partitionsOf(keys, period string) (string, error) {
	j, err := job.Parse("job.sql", []byte("/* lakefill\ntable: t\n"+keys+"\n*/\nSELECT :start AS p"), job.Options{})
	if err != nil {
		return "", err
	}
	key, err := j.Key()
	if err != nil {
		return "", err
	}
	all, err := job.Select(j, job.Selection{Dates: []string{period}})
	return fmt.Sprint(key.Values(all...)), err
}

func spelledAs(grain, format string) string {
	return fmt.Sprintf("partition: p\ngrain: %s\npartition_format: %q", grain, format)
}

func TestWeeksAndQuartersAreSpelledByTheirNumbers(t *testing.T) {
	const inTwoColumns = "partition: [y, w]\ngrain: week\npartition_format: YYYY/w"
	for _, c := range []struct{ keys, period, want string }{
		{spelledAs("week", "YYYY-'W'ww"), "2024-12-23..2024-12-30", "[[[2024-W52 2025-W01]]]"},
		{spelledAs("week", "YYYY-Www"), "2020-12-28..2021-01-04", "[[[2020-W53 2021-W01]]]"},
		{spelledAs("week", "%GW%V"), "2025-W10", "[[[2025W10]]]"},
		{spelledAs("week", "YYYYww"), "2025-12-29", "[[[202601]]]"},
		{inTwoColumns, "2024-W52..2025-W02", "[[[2024] [52]] [[2025] [1 2]]]"},
		{spelledAs("quarter", "yyyy-'Q'Q"), "2024-Q4..2025-Q1", "[[[2024-Q4 2025-Q1]]]"},
		{spelledAs("quarter", "%YQ%q"), "2025-Q3", "[[[2025Q3]]]"},
		{spelledAs("year", "yyyyQQQ"), "2025", "[[[2025Q1 2025Q2 2025Q3 2025Q4]]]"},
		{spelledAs("month", "yyyyQMM"), "2025-06", "[[[2025206]]]"},
		{spelledAs("day", "%Y%m%d"), "2024-12-30", "[[[20241230]]]"},
	} {
		got, err := partitionsOf(c.keys, c.period)
		require.NoError(t, err, c.keys)
		assert.Equal(t, c.want, got, c.keys)
	}
}

func TestASpellingThatGoesWrongAtANewYearIsRefused(t *testing.T) {
	for _, c := range []struct{ keys, want string }{
		{spelledAs("week", "yyyy-'W'ww"), "needs its own year"},
		{spelledAs("week", "%Y%V"), "needs its own year"},
		{"partition: [y, w]\ngrain: week\npartition_format: yyyy/ww", "needs its own year"},
		{spelledAs("week", "%Y-%W"), "in two"},
		{spelledAs("week", "ww"), "no year"},
		{spelledAs("day", "YYYY-MM-dd"), "goes only with ww"},
		{spelledAs("year", "YYYY"), "goes only with ww"},
		{"partition: p\nbind: {y: YYYY}", "goes only with ww"},
		{spelledAs("day", "YYYYww"), "the grain is day"},
		{spelledAs("year", "YYYYww"), "the grain is year"},
		{spelledAs("week", "YYYYww") + "\nweek_start: sunday", "start on Monday"},
		{spelledAs("month", "yyyyQQQ"), "would overwrite one another"},
		{spelledAs("quarter", "QQQ"), "no year"},
	} {
		_, err := partitionsOf(c.keys, "2025")
		assert.ErrorContains(t, err, c.want, c.keys)
	}
}
