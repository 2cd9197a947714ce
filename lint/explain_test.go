package lint_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lakefill/lakefill/lint"
)

var example = regexp.MustCompile("(?ms)^(Bad|Good)[^\n]*:\n\n```(sql|python)\n(.*?)```")

func TestEachPagesExamplesAreWhatItSays(t *testing.T) {
	for _, rule := range lint.Rules() {
		page, seen := lint.Explain(rule), map[string]bool{}
		examples := example.FindAllStringSubmatch(page, -1)
		assert.Len(t, examples, strings.Count(page, "```")/2, rule)
		for _, match := range examples {
			seen[match[1]] = true
			var found []string
			for _, f := range lint.File(map[string]string{"sql": "a.sql", "python": "a.py"}[match[2]], []byte(match[3])) {
				found = append(found, f.Rule)
			}
			if match[1] == "Bad" {
				assert.Equal(t, []string{rule}, slices.Compact(found), match[3])
			} else {
				assert.Empty(t, found, match[3])
			}
		}
		assert.True(t, seen["Bad"] && seen["Good"], rule)
	}
}
