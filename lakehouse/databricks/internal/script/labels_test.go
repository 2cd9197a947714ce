package script

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

func TestAPeriodIsItsOwnLabel(t *testing.T) {
	for _, name := range []string{"2025", "2025-Q1", "2025-03", "2025-03-01", "2025-03-01T05:00+05:30"} {
		require.Equal(t, name, Label(name))
	}
}

func TestEachValueHasALabelAndAKeyOfItsOwn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	characters := []rune("aAжЖ語 .,/\\'\"`%${};-_\n2E")
	values := make([]string, 2000)
	for i := range values {
		for range 1 + random.IntN(4) {
			values[i] += string(characters[random.IntN(len(characters))])
		}
	}
	values = append(values, strings.Repeat("long", 100))
	parsed, err := sqlgen.ParseJob("job.sql", []byte("/* lakefill\ngrain: value\npartition: shop\n*/\nSELECT 1"), sqlgen.JobOptions{Table: "t"})
	require.NoError(t, err)
	all, err := job.Select(parsed, job.Selection{Values: values})
	require.NoError(t, err)

	labels, keys := map[string]bool{}, map[string]bool{}
	for i, slice := range all {
		label := Label(slice.String())
		key := KeyOf(sqlgen.Value, all[i:i+1])
		problem, _ := ParseProblem("lakefill: " + label + " failed: why")
		require.Equal(t, Problem{First: label, Status: "failed", Cause: "why"}, problem)
		require.False(t, strings.ContainsAny(label, `'\${;`), label)
		require.Regexp(t, `^[\w-]{1,90}$`, key)
		labels[label] = true
		keys[strings.ToLower(key)] = true
	}
	require.Len(t, labels, len(all))
	require.Len(t, keys, len(all))
}
