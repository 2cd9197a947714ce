package job

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// parseKeys takes header keys separated by semicolons.
func parseKeys(keys string, where ...string) (*Job, error) {
	source := "/* lakefill\ntable: t\npartition: d\n" + strings.ReplaceAll(keys, "; ", "\n") + "\n*/\nSELECT 1"
	return Parse("job.sql", []byte(source), Options{Where: where})
}

func jobWithKeys(t *testing.T, keys string, where ...string) *Job {
	t.Helper()
	j, err := parseKeys(keys, where...)
	require.NoError(t, err)
	return j
}

func boundsOfEach(all []Slice) string {
	var bounds []string
	for _, s := range all {
		start, end := s.Bounds()
		bounds = append(bounds, s.String()+"="+start+"/"+end)
	}
	return strings.Join(bounds, " ")
}

func TestLongerGrainsTakeAPeriodsFirstOrLastDay(t *testing.T) {
	for _, c := range []struct{ keys, dates, want string }{
		{"grain: week", "2024-12-30..2025-01-12", "2024-12-30=2024-12-30/2025-01-06 2025-01-06=2025-01-06/2025-01-13"},
		{"grain: week", "2025-W01", "2024-12-30=2024-12-30/2025-01-06"},
		{"grain: week", "2020-W53", "2020-12-28=2020-12-28/2021-01-04"},
		{"grain: week; week_start: Sunday", "2025-03-02", "2025-03-02=2025-03-02/2025-03-09"},
		{"grain: quarter", "2024-10-01..2025-03-31", "2024-Q4=2024-10-01/2025-01-01 2025-Q1=2025-01-01/2025-04-01"},
		{"grain: quarter", "2025-04..2025-06", "2025-Q2=2025-04-01/2025-07-01"},
		{"grain: quarter", "2025-q3", "2025-Q3=2025-07-01/2025-10-01"},
		{"grain: year", "2024..2025-12-31", "2024=2024-01-01/2025-01-01 2025=2025-01-01/2026-01-01"},
	} {
		all, err := Select(jobWithKeys(t, c.keys), Selection{Dates: []string{c.dates}})
		require.NoError(t, err, c.dates)
		require.Equal(t, c.want, boundsOfEach(all))
	}
}

func TestABadSelectionSaysWhy(t *testing.T) {
	dates := func(entries ...string) Selection { return Selection{Dates: entries} }
	for _, c := range []struct {
		keys      string
		selection Selection
		want      string
	}{
		{"grain: week", dates("2025-03-05"), "inside the week from 2025-03-03 to 2025-03-09"},
		{"grain: week", dates("2025-03-09"), "inside the week"},
		{"grain: week", dates("2025-W53"), "is not a date"},
		{"grain: week; week_start: sun", dates("2025-W10"), "inside the week from 2025-03-02"},
		{"grain: quarter", dates("2025-02"), "inside the quarter from 2025-01-01 to 2025-03-31"},
		{"grain: day", dates("2025-Q1"), "is a quarter, and this job's grain is day"},
		{"grain: day", dates("2025-03-05..2025-03-01"), "reversed"},
		{"grain: day", Selection{Dates: []string{}}, "the list is empty"},
		{"grain: day", dates("1700-01-01..1900-01-01", "1900-01-01..2100-01-01"), "over 100,000"},
		{"grain: day", Selection{From: "2025-03-01", Dates: []string{"2025-03-01"}}, "more than one way"},
		{"grain: day", Selection{Values: []string{"a"}}, "--values is for grain: value"},
		{"grain: value", dates("2025-03-01"), "values of d, and not dates"},
		{"grain: value", Selection{Values: []string{"a", ""}}, "the value is empty"},
	} {
		_, err := Select(jobWithKeys(t, c.keys), c.selection)
		require.ErrorAs(t, err, new(*InputError))
		require.ErrorContains(t, err, c.want)
	}
}

func TestAListGivesEachOfItsSlicesOnceInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(19, 1))
	for _, grain := range timeGrainsForTests {
		j := jobWithKeys(t, "timezone: Europe/Berlin; grain: "+string(grain))
		first := time.Date(2025, 10, 25, 12, 0, 0, 0, time.UTC) // the clocks go back in the night
		all, err := j.SlicesOver(first, grain.add(first, 40))
		require.NoError(t, err)
		for range 50 {
			var entries []string
			isListed := map[int]bool{}
			for range 1 + random.IntN(6) {
				from := random.IntN(len(all) - 3)
				to := from + random.IntN(3)
				entries = append(entries, Range(all[from:to+1]).String())
				for i := from; i <= to; i++ {
					isListed[i] = true
				}
			}
			var want []Slice
			for i, s := range all {
				if isListed[i] {
					want = append(want, s)
				}
			}
			got, err := Select(j, Selection{Dates: entries})
			require.NoError(t, err)
			require.Equal(t, boundsOfEach(want), boundsOfEach(got), entries)

			again, err := Select(j, SelectionOf(got))
			require.NoError(t, err)
			require.Equal(t, Digest(got, nil), Digest(again, nil))
		}
	}
}

var timeGrainsForTests = []Grain{Hour, Day, Week, Month, Quarter, Year}

func TestLastGivesTheSlicesThatHaveEnded(t *testing.T) {
	for _, c := range []struct{ keys, length, now, want string }{
		{"grain: day", "7d", "2025-03-10T00:00:00Z", "2025-03-03 2025-03-09"},
		{"grain: day", "36h", "2025-03-10T23:59:00Z", "2025-03-08 2025-03-09"},
		{"grain: day", "1mo", "2025-03-31T08:00:00Z", "2025-02-28 2025-03-30"},
		{"grain: day; timezone: America/Los_Angeles", "1d", "2025-03-10T03:00:00Z", "2025-03-08 2025-03-08"},
		{"grain: day; late: 6h", "2d", "2025-03-10T05:00:00Z", "2025-03-07 2025-03-08"},
		{"grain: week; week_start: sunday", "4w", "2025-01-08T12:00:00Z", "2024-12-08 2024-12-29"},
		{"grain: month", "3mo", "2025-02-15T12:00:00Z", "2024-11 2025-01"},
		{"grain: quarter", "7d", "2025-02-15T12:00:00Z", "2024-Q4 2024-Q4"},
		{"grain: hour; timezone: Europe/Berlin", "3h", "2025-03-30T02:30:00Z", "2025-03-30T00:00+01:00 2025-03-30T03:00+02:00"},
		{"grain: hour; timezone: Europe/Berlin", "2h", "2025-10-26T01:30:00Z", "2025-10-26T01:00+02:00 2025-10-26T02:00+02:00"},
	} {
		now, err := time.Parse(time.RFC3339, c.now)
		require.NoError(t, err)
		latest, err := Last(jobWithKeys(t, c.keys), c.length, now)
		require.NoError(t, err)
		require.Equal(t, c.want, latest.From+" "+latest.To, c)
	}
	for _, length := range []string{"7", "0d", "-1d", "1m", "99999y"} {
		_, err := Last(jobWithKeys(t, ""), length, time.Unix(1e9, 0))
		require.ErrorContains(t, err, "--last")
	}
}

func TestOnlyAnUnbrokenRangeOfWholeSlicesHasNoDigest(t *testing.T) {
	digestOf := func(dates string, where ...string) string {
		j := jobWithKeys(t, "", where...)
		all, err := Select(j, Selection{Dates: strings.Split(dates, ",")})
		require.NoError(t, err)
		return Digest(all, ScopeOf(j))
	}
	require.Empty(t, digestOf("2025-03-02,2025-03-01"))
	require.Equal(t, digestOf("2025-03-01", "c=a", "c=b"), digestOf("2025-03-01", "c=b", "c=a", "c=b"))
	digests := []string{
		"", digestOf("2025-03-01,2025-03-05"), digestOf("2025-03-01,2025-03-03,2025-03-05"),
		digestOf("2025-03-01", "c=a"), digestOf("2025-03-01", "c=b"), digestOf("2025-03-01", "e=a"),
	}
	require.Len(t, slices.Compact(slices.Sorted(slices.Values(digests))), len(digests))
}

func TestAValueIsBoundInItsColumnsType(t *testing.T) {
	j, err := Parse("job.sql", []byte("/* lakefill\ntable: t\npartition: c\ngrain: value\n*/ SELECT :value AS c"), Options{})
	require.NoError(t, err)
	query, err := j.Query(token.Postgres)
	require.NoError(t, err)
	for _, c := range []struct{ kind, value, want, refusal string }{
		{"text", "007", "'007'", ""},
		{"text", "o'hara", "'o''hara'", ""},
		{"bigint", "-7", "(-7)", ""},
		{"bigint", "007", "7", "Write it as 7."},
		{"bigint", "1; DROP TABLE t", "NULL", "cannot hold"},
	} {
		key, _ := j.Key()
		key, err = FitScope(key, []Column{{Name: "c", Type: c.kind}})
		require.NoError(t, err)
		all, err := Select(j, Selection{Values: []string{c.value}})
		require.NoError(t, err)
		all = key.Align(all)
		require.Equal(t, "SELECT "+c.want+" AS c", query.Bind(all...))
		if c.refusal == "" {
			require.NoError(t, CheckValues(key, all))
		} else {
			require.ErrorContains(t, CheckValues(key, all), c.refusal)
		}
	}
}

func TestOnlyAFixInPlaceReadsNoEarlierSlice(t *testing.T) {
	for filter, want := range map[string]bool{
		"t WHERE d = :day":                                true,
		"t WHERE d >= :start AND d < :end AND x > 0":      true,
		"t WHERE d = :day - 1":                            false,
		"t WHERE d < :start":                              false,
		"t WHERE d = :day OR x > 0":                       false,
		"t WHERE other = :day":                            false,
		"s JOIN t ON t.d = s.d - 1 WHERE s.d = :day":      false,
		"t WHERE d = :day AND x > (SELECT max(x) FROM t)": false,
		"a_view WHERE d = :day":                           false,
	} {
		j, err := Parse("job.sql", fmt.Appendf(nil, "SELECT * FROM %s", filter), Options{Table: "t", Partition: "d"})
		require.NoError(t, err)
		query, err := j.Query(token.Spark)
		require.NoError(t, err)
		require.Equal(t, want, ReadsNoEarlierSlice(query), filter)
	}
}
