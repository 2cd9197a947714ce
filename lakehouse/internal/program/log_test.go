package program

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
)

func TestALogKeepsNoSecretAndItsEndShowsTheError(t *testing.T) {
	folder := logs{folder: t.TempDir(), hide: strings.NewReplacer("correct-horse", "[hidden]").Replace}
	log, err := folder.create("run", sqlgen.Slice{})
	require.NoError(t, err)

	// The first secret lies across the end of a chunk.
	log.add(strings.Repeat("\n", chunkBytes-5) + "correct-horse\n")
	log.add("\x1b[31mlogin with correct-horse failed\x1b[0m\n")
	log.add(strings.Repeat("\tat org.example.Job.$anonfun$run$1(Job.scala:12)\n", 200) + "\t... 31 more\n")
	log.finish(func(warning engine.Warning) { t.Error(warning.Message) })

	require.True(t, strings.HasSuffix(log.ending(), "\n    login with [hidden] failed"), log.ending())
	kept, err := os.ReadFile(log.path)
	require.NoError(t, err)
	require.NotContains(t, string(kept), "horse")
	require.Contains(t, string(kept), "Job.scala:12")
}
