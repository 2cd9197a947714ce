package script

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen/replace"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A task tells of a problem by its error: "lakefill: SLICES failed: CAUSE", or "refused" in the place of "failed".
// A later release may read the error of an earlier one's task, so these texts stay as they are.

var (
	raisedProblem  = regexp.MustCompile(`lakefill: (\S+) (failed|refused): ([^\n]*?)(?: SQLSTATE.*)?(?:\n|$)`)
	breachCounts   = regexp.MustCompile(`^(\d+) rows would be replaced by (\d+) \((\S+)\)`)
	mismatchCounts = regexp.MustCompile(`^it was written, but the slice holds (\d+) rows that are not the (\d+) that were checked`)
)

// strayIntro starts the cause of a stray row, and is followed by its key.
const strayIntro = "a stray row: "

// raise fails with a problem. In the statement its first word is a string apart, so an error that quotes the statement does not match.
func raise(problem string) string { return replace.Raise("'lakefill: '", problem) }

// breachProblem is an expression for what follows the name of a slice that a guard on its count has stopped.
func breachProblem(guard replace.CountGuard, before, after string) string {
	return fmt.Sprintf("concat(' refused: ', %s, ' rows would be replaced by ', %s, ' (%s)')", before, after, guard)
}

// mismatchProblem is an expression for the problem of a slice that does not hold the rows that were checked.
func mismatchProblem(slice, holds, checked, hint string) string {
	return fmt.Sprintf("concat(%s, ' failed: it was written, but the slice holds ', %s, "+
		"' rows that are not the ', %s, ' that were checked. ', %s)", slice, holds, checked, token.Spark.QuoteText(hint))
}

// Problem is what a task's own SQL has raised.
type Problem struct {
	// First and Last are the labels of the slices that it concerns. Last is "" for one slice.
	First, Last string
	Status      engine.Status // Failed or Refused
	Cause       string
}

// ProblemText cuts a problem out of a longer text, or gives "" if that holds none.
func ProblemText(text string) string { return raisedProblem.FindString(text) }

// ParseProblem looks for a problem in a task's error.
func ParseProblem(message string) (Problem, bool) {
	match := raisedProblem.FindStringSubmatch(message)
	if match == nil {
		return Problem{}, false
	}
	first, last, _ := strings.Cut(match[1], "..")
	return Problem{First: first, Last: last, Status: engine.Status(match[2]), Cause: match[3]}, true
}

// StrayKey gives the key of the stray row, if that is the problem.
func (p Problem) StrayKey() (string, bool) { return strings.CutPrefix(p.Cause, strayIntro) }

// Breach is a guard that stopped a slice from going from one count to another.
type Breach struct {
	Guard         replace.CountGuard
	Before, After int64
}

// Breach gives the guard on a slice's count, if one raised the problem.
func (p Problem) Breach() (Breach, bool) {
	match := breachCounts.FindStringSubmatch(p.Cause)
	if match == nil {
		return Breach{}, false
	}
	return Breach{Guard: replace.CountGuard(match[3]), Before: sparksql.IntegerOf(match[1]), After: sparksql.IntegerOf(match[2])}, true
}

// Mismatch is a slice that was written, and does not hold the rows that were checked.
type Mismatch struct{ Holds, Checked int64 }

// Mismatch gives the counts, if the verification after a write raised the problem.
func (p Problem) Mismatch() (Mismatch, bool) {
	match := mismatchCounts.FindStringSubmatch(p.Cause)
	if match == nil {
		return Mismatch{}, false
	}
	return Mismatch{Holds: sparksql.IntegerOf(match[1]), Checked: sparksql.IntegerOf(match[2])}, true
}
