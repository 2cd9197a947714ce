package driver

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/sparktest"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// settingAfterScript gives a key's value in a session that was prepared for a script which sets it to "weak".
func settingAfterScript(t *testing.T, key string) string {
	text := "SET " + key + "=weak;\nINSERT OVERWRITE sales.orders PARTITION (day='{{ ds }}') SELECT 1"
	script, err := sqlgen.ParseJob("job.sql", []byte(text), sqlgen.JobOptions{})
	require.NoError(t, err)
	query, err := script.Query(token.Spark)
	require.NoError(t, err)

	session := sparktest.NewSession()
	require.NoError(t, prepareForScript(t.Context(), session, engine.Request{Job: script, Producer: engine.Compute{Query: query}}))
	value, err := session.Setting(t.Context(), key)
	require.NoError(t, err)
	return value
}

func TestAScriptCannotSetAKeyThatTheDriverPins(t *testing.T) {
	require.Equal(t, "weak", settingAfterScript(t, "spark.sql.legacy.timeParserPolicy"), "a key that is not pinned")

	for _, key := range slices.Concat(slices.Collect(maps.Keys(fixedSettings)), startsOfWriteSettings) {
		if strings.HasSuffix(key, ".") {
			key += "lakefill"
		}
		require.Empty(t, settingAfterScript(t, key), key)
		require.Empty(t, settingAfterScript(t, strings.ToUpper(key)), key)
	}
}
