package pace_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
)

func TestAWindowOpensOnItsOwnClock(t *testing.T) {
	const nights = "Mon-Fri 22:00-06:00 Europe/Berlin"
	for _, c := range []struct{ window, now, opens string }{
		{nights, "2025-03-03T12:00:00+01:00", "2025-03-03T22:00:00+01:00"},
		{nights, "2025-03-03T03:00:00+01:00", "2025-03-03T22:00:00+01:00"}, // Sunday's night is not one
		{nights, "2025-03-08T05:59:59+01:00", "2025-03-08T05:59:59+01:00"}, // Friday's is
		{nights, "2025-03-29T06:00:00+01:00", "2025-03-31T22:00:00+02:00"},
		{"02:00-02:30 Europe/Berlin", "2025-03-30T00:00:00+01:00", "2025-03-31T02:00:00+02:00"}, // the clocks skip it once
		{"saturday, SUN utc", "2025-03-07T23:59:30Z", "2025-03-08T00:00:00Z"},
		{"Fri–Mon 9:00 - 24:00 UTC; Wed 01:00-02:00 Asia/Kolkata", "2025-03-04T00:00:00Z", "2025-03-05T01:00:00+05:30"},
	} {
		window, err := pace.ParseWindow(c.window)
		require.NoError(t, err)
		now, _ := time.Parse(time.RFC3339, c.now)
		want, _ := time.Parse(time.RFC3339, c.opens)
		require.WithinDuration(t, want, window.Opens(now), 0, c)
	}
	for _, bad := range []string{"22:00-06:00", "UTC", "Mon-Fri 22:00-06:00", "Mo UTC", "25:00-06:00 UTC", "06:00-06:00 UTC", "22-06 UTC", "Mon Local", "Mon UTC;"} {
		_, err := pace.ParseWindow(bad)
		require.ErrorContains(t, err, "--only-during", bad)
	}
}

func TestSlicesStartAtTheRateAndOnlyInTheWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // whose clock starts at midnight UTC
		window, err := pace.ParseWindow("01:00-01:02 UTC")
		require.NoError(t, err)
		p, began := &pace.Pace{Window: window, Rate: 2, Notice: func(string) {}}, time.Now()
		var starts []string
		for _, slices := range []int{1, 2, 1, 1} {
			require.NoError(t, p.Start(t.Context(), slices))
			starts = append(starts, time.Since(began).String())
		}
		require.Equal(t, []string{"1h0m0s", "1h0m30s", "1h1m30s", "25h0m0s"}, starts)
	})
}

func TestOnlyTransientErrorsAreTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pace.Pace{Retries: 2, Timeout: time.Minute, Notice: func(string) {}}
		triesOf := func(work func(context.Context) error) (tries int) {
			require.Error(t, p.Retry(t.Context(), "a slice", func() error { tries++; return p.Bounded(t.Context(), 1, work) }))
			return tries
		}
		for failure, want := range map[error]int{
			errors.New("read tcp: connection reset by peer"):                3,
			errors.New("AmazonS3Exception: Status Code: 503; SlowDown"):     3,
			errors.New("[DIVIDE_BY_ZERO] in row 503"):                       1,
			pace.Final{Err: errors.New("a stray row: service unavailable")}: 1,
		} {
			require.Equal(t, want, triesOf(func(context.Context) error { return failure }), failure)
		}
		require.Equal(t, 1, triesOf(func(ctx context.Context) error { <-ctx.Done(); return errors.New("read timed out") }))
	})
}
