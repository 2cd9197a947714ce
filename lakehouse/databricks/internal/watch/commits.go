package watch

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
)

// ownCommit finds a write among a table's commits. Warehouses and serverless compute cannot stamp a commit,
// so it goes by the predicate that the history records, and by the time at which the task started.
func ownCommit(newestFirst []sparksql.DeltaCommit, hasPredicate predicateTest, taskStart time.Time) (sparksql.DeltaCommit, bool) {
	var matches []sparksql.DeltaCommit
	for _, commit := range newestFirst {
		if hasPredicate(commit) {
			matches = append(matches, commit)
		}
	}
	if len(matches) == 0 {
		return sparksql.DeltaCommit{}, false
	}
	// The earliest is taken, so that a later writer with the same predicate is seen as a change.
	for _, commit := range slices.Backward(matches) {
		if !commit.Time.IsZero() && !commit.Time.Before(taskStart) {
			return commit, true
		}
	}
	return matches[0], true // the clocks disagree
}

// predicateTest reports whether a commit replaced the rows of one write's predicate.
type predicateTest func(sparksql.DeltaCommit) bool

// testFor takes a write's predicate, and whether that holds values of the user's.
func testFor(predicate string, hasValues bool) predicateTest {
	if hasValues {
		return func(commit sparksql.DeltaCommit) bool { return replacesByConstants(commit, predicate) }
	}
	return func(commit sparksql.DeltaCommit) bool { return replacesBy(commit, predicate) }
}

// replacesBy reports whether a commit replaced the rows of a predicate.
// Delta respells the predicate, and keeps the digits of its constants in their order.
func replacesBy(commit sparksql.DeltaCommit, predicate string) bool {
	recorded := commit.Parameters["predicate"]
	switch commit.Operation {
	case "WRITE":
		return recorded != "" && numbersIn(recorded) == numbersIn(predicate)
	case "MERGE": // whose condition starts with the markers
		return strings.Contains(recorded, "lakefill_marker") && strings.HasSuffix(numbersIn(recorded), numbersIn(predicate))
	}
	return false
}

var (
	// Delta adds ids to columns, and spells an instant without the offset, in the task's time zone.
	columnIDOrOffset = regexp.MustCompile(`#\d+|(:\d\d)[+-]\d\d:\d\d`)
	digits           = regexp.MustCompile(`\d+`)
)

// numbersIn lists a predicate's numbers as one text, without those that Delta adds or drops.
func numbersIn(predicate string) string {
	var numbers strings.Builder
	for _, number := range digits.FindAllString(columnIDOrOffset.ReplaceAllString(predicate, "$1"), -1) {
		numbers.WriteString("/" + strings.TrimLeft(number, "0"))
	}
	return numbers.String()
}

// latestCommitBy finds the commit that was the newest at a moment.
func latestCommitBy(newestFirst []sparksql.DeltaCommit, moment time.Time) (sparksql.DeltaCommit, bool) {
	for _, commit := range newestFirst {
		if !commit.Time.IsZero() && !commit.Time.After(moment) {
			return commit, true
		}
	}
	return sparksql.DeltaCommit{}, false
}

var operationsThatKeepRows = []string{"SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "OPTIMIZE", "VACUUM START", "VACUUM END"}

// MayChangeRows reports whether any of these commits may have changed a row.
func MayChangeRows(commits []sparksql.DeltaCommit) bool {
	for _, commit := range commits {
		if !slices.Contains(operationsThatKeepRows, strings.ToUpper(commit.Operation)) {
			return true
		}
	}
	return false
}
