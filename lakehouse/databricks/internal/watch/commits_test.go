package watch

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

func at(second int) time.Time { return time.Date(2025, 3, 1, 12, 0, second, 0, time.UTC) }

func commitOf(version string, second int, operation, predicate string) sparksql.DeltaCommit {
	return sparksql.DeltaCommit{Version: version, Time: at(second), Operation: operation,
		Parameters: map[string]string{"predicate": predicate}}
}

func TestACommitIsKnownByTheConstantsOfItsPredicate(t *testing.T) {
	const (
		day   = "((`day` >= DATE '2025-03-02' AND `day` < DATE '2025-03-03'))"
		hour  = "((`ts` >= TIMESTAMP '2025-03-02 05:00:00-05:00' AND `ts` < TIMESTAMP '2025-03-02 06:00:00-05:00'))"
		parts = "((`y` = 2025 AND `m` = 3 AND `d` = 1))"
	)
	for _, c := range []struct {
		predicate, operation, recorded string
		want                           bool
	}{
		{day, "WRITE", `["((day >= DATE '2025-03-02') AND (day < DATE '2025-03-03'))"]`, true},
		{day, "WRITE", `["((day#71 >= 2025-03-02) AND (day#71 < 2025-03-03))"]`, true},
		{day, "WRITE", `["((day >= DATE '2025-03-01') AND (day < DATE '2025-03-03'))"]`, false},
		{day, "WRITE", "", false},
		{day, "DELETE", `["((day#71 >= 2025-03-02) AND (day#71 < 2025-03-03))"]`, false},
		{day, "MERGE", `["(lakefill_marker#3L = pmod(xxhash64(id#4, 42), 1024)) AND (day#7 >= 2025-03-02) AND (day#7 < 2025-03-03)"]`,
			true},
		{day, "MERGE", `["(id#3 = id#4) AND (day#7 >= 2025-03-02) AND (day#7 < 2025-03-03)"]`, false},
		{hour, "WRITE", `["((ts >= TIMESTAMP '2025-03-02 05:00:00') AND (ts < TIMESTAMP '2025-03-02 06:00:00'))"]`, true},
		{parts, "WRITE", `["(((y = 2025) AND (m = 3)) AND (d = 1))"]`, true},
		{parts, "WRITE", `["(((y = 2025) AND (m = 1)) AND (d = 3))"]`, false},
	} {
		require.Equal(t, c.want, replacesBy(commitOf("1", 0, c.operation, c.recorded), c.predicate), c)
	}
}

func TestATaskOwnsTheFirstMatchingCommitAfterItsStart(t *testing.T) {
	const predicate = "day = 20250302"
	commits := []sparksql.DeltaCommit{
		commitOf("4", 40, "WRITE", predicate), commitOf("3", 30, "WRITE", predicate),
		commitOf("2", 25, "WRITE", "day = 20250303"), commitOf("1", 10, "WRITE", predicate),
	}
	own, found := ownCommit(commits, testFor(predicate, false), at(20))
	require.True(t, found)
	require.Equal(t, "3", own.Version)
}

func TestAStampNamesOnlyAVersionThatHasTheSlicesRows(t *testing.T) {
	history := []sparksql.DeltaCommit{commitOf("7", 50, "DELETE", ""), commitOf("6", 30, "WRITE", ""), commitOf("5", 10, "WRITE", "")}
	stampOf := func(written int, commits map[string]store.Commit) engine.Stamp {
		end := &store.Ended{Commits: commits}
		end.Base = "5"
		end.Slices = []engine.SliceRecord{{Name: "day", Status: engine.Done, WrittenAt: at(written)}}
		return StampsToResume(end, history)[0]
	}
	require.EqualValues(t, "6", stampOf(55, map[string]store.Commit{"day": {Version: "6", Time: at(30)}}).After)
	require.EqualValues(t, "6", stampOf(35, nil).After, "a record of the first release is dated by its task's end")
	for name, stamp := range map[string]engine.Stamp{
		"the table was made again": stampOf(25, map[string]store.Commit{"day": {Version: "6", Time: at(20)}}),
		"no commit fits":           stampOf(20, nil),
	} {
		require.Equal(t, unknownVersion, stamp.After, name)
	}
}
