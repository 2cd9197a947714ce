package sqlgen_test

import (
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lakefill/lakefill/sqlgen"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // -rapid.seed still overrides it
	os.Exit(m.Run())
}

func TestSliceCountsAndLengths(t *testing.T) {
	const newYork = "timezone: America/New_York\n"
	for _, c := range []struct {
		keys, from, to string
		count          int
		hours          float64
	}{
		{"", "2024-02-28", "2024-03-01", 3, 72},
		{"", "2026-02-28", "2026-03-01", 2, 48},
		{newYork, "2026-03-08", "2026-03-08", 1, 23},
		{newYork, "2026-11-01", "2026-11-01", 1, 25},
		{newYork + "grain: hour", "2026-03-08", "2026-03-08", 23, 23},
		{newYork + "grain: hour", "2026-11-01", "2026-11-01", 25, 25},
		{newYork + "grain: hour\npartition_format: yyyyMMddHH", "2026-11-01", "2026-11-01", 24, 25},
		{newYork + "grain: hour", "2026-11-01T01", "2026-11-01 01:00", 2, 2},
		{newYork + "grain: hour", "2026-11-01T01:00-05:00", "2026-11-01T07:00Z", 2, 2},
		{"timezone: America/Sao_Paulo", "2018-11-04", "2018-11-04", 1, 23}, // no midnight
		{"timezone: America/Havana", "2026-11-01", "2026-11-01", 1, 25},    // two midnights
		{"timezone: Pacific/Apia", "2011-12-29", "2011-12-31", 3, 48},      // no 30 December
		{"timezone: Australia/Lord_Howe\ngrain: hour", "2026-04-05", "2026-04-05", 25, 24.5},
		{"timezone: Asia/Kolkata\ngrain: hour", "2026-03-01T05", "2026-03-01T06", 2, 2},
		{"grain: month", "2024-02", "2024-02-29", 1, 29 * 24},
		{"grain: month", "2025-12-01", "2026-01-01", 2, 62 * 24},
	} {
		all := cut(t, parse(t, "d", c.keys), c.from, c.to)
		if hours := all[len(all)-1].End.Sub(all[0].Start).Hours(); len(all) != c.count || hours != c.hours {
			t.Errorf("%q %s..%s: %d slices over %v hours, want %d over %v", c.keys, c.from, c.to, len(all), hours, c.count, c.hours)
		}
	}
}

func TestBadRanges(t *testing.T) {
	for _, c := range []struct{ keys, from, to, want string }{
		{"", "2026-03-02", "2026-03-01", "reversed"},
		{"", "2026-02-30", "2026-03-01", "--from: 2026-02-30 is not in the calendar"},
		{"", "2026-01-01", "03/04/2026", "--to: \"03/04/2026\" is ambiguous"},
		{"", "yesterday", "2026-03-01", "not a date"},
		{"", "2026-03", "2026-03", "is a month"},
		{"", "2026-03-01T05", "2026-03-02", "time of day"},
		{"", "0026-03-01", "2026-03-01", "over the limit of 100,000"},
		{"grain: hour", "0001-01-01", "9998-12-31", "over the limit of 100,000"},
		{"grain: hour", "2026-03-01T05:30", "2026-03-02", "not on the hour"},
		{"grain: hour\ntimezone: Asia/Kolkata", "2026-03-01T05:00Z", "2026-03-02", "not on the hour"},
		{"grain: hour\ntimezone: America/New_York", "2026-03-08T02", "2026-03-09", "skip"},
		{"grain: month", "2026-03-31", "2026-04", "inside a month"},
		{"grain: month", "2026-03", "2026-04-15", "inside a month"},
		{"valid: {from: 2026-03-01}", "2026-02-28", "2026-03-01", "job.sql:4: the range starts before"},
		{"valid: {to: 2026-03-01}", "2026-03-01", "2026-03-02", "job.sql:4: the range ends after"},
	} {
		_, err := parse(t, "d", c.keys).Slices(c.from, c.to)
		wantInputError(t, err, c.want)
	}
}

func TestSlicesTileTheRange(t *testing.T) {
	zones := []string{"UTC", "America/New_York", "Europe/London", "America/Sao_Paulo", "America/Havana", "Australia/Lord_Howe", "Asia/Kathmandu", "Africa/Cairo"}
	rapid.Check(t, func(t *rapid.T) {
		keys := "timezone: " + rapid.SampledFrom(zones).Draw(t, "zone") + "\ngrain: " + rapid.SampledFrom([]string{"hour", "day"}).Draw(t, "grain")
		job := parse(t, "d", keys)
		first := time.Date(2010, 1, 1+rapid.IntRange(0, 6000).Draw(t, "first"), 0, 0, 0, 0, time.UTC)
		last := first.AddDate(0, 0, rapid.IntRange(0, 200).Draw(t, "days"))
		all := cut(t, job, first.Format(time.DateOnly), last.Format(time.DateOnly))

		day := func(instant time.Time) string { return instant.Format(time.DateOnly) }
		if start := all[0].Start; day(start) != day(first) || day(start.Add(-time.Second)) == day(first) {
			t.Fatalf("starts at %v", start)
		}
		if end := all[len(all)-1].End; day(end) == day(last) || day(end.Add(-time.Second)) != day(last) {
			t.Fatalf("ends at %v", end)
		}
		for i := 1; i < len(all); i++ {
			if !all[i].Start.Equal(all[i-1].End) || !all[i].End.After(all[i].Start) {
				t.Fatalf("%v does not follow %v", all[i], all[i-1])
			}
		}
		s := rapid.SampledFrom(all).Draw(t, "slice")
		if again := cut(t, job, s.String(), s.String()); len(again) != 1 || !again[0].Start.Equal(s.Start) {
			t.Fatalf("the name %s gives %v", s, again)
		}
	})
}

func TestBatchesNeverSpanAGap(t *testing.T) {
	job := parse(t, "d", "batch: 3")
	var got []string
	for _, batch := range job.Batches(slices.Delete(cut(t, job, "2026-03-01", "2026-03-08"), 4, 5)) {
		got = append(got, sqlgen.Step{Slices: batch}.String())
	}
	if want := []string{"2026-03-01..2026-03-03", "2026-03-04", "2026-03-06..2026-03-08"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
