package job_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func parseWithFill(keys, query string) (*job.Job, error) {
	return job.Parse("job.sql", []byte("/* lakefill\ntable: sales.orders\npartition: day\n"+keys+"\n*/\n"+query), job.Options{})
}

func queryWithFill(t *testing.T, keys, query string) *job.Query {
	t.Helper()
	parsed, err := parseWithFill(keys, query)
	require.NoError(t, err)
	checked, err := parsed.Query(token.DuckDB)
	require.NoError(t, err)
	return checked
}

func TestAFillsKeysMustAgree(t *testing.T) {
	for keys, message := range map[string]string{
		"fill: [tax]":                                    "job.sql:4: fill needs a key",
		"key: []\nfill: [tax]":                           "job.sql:4: key: the list is empty",
		"key: id\nfill: []":                              "job.sql:5: fill: the list is empty",
		"key: id\nfill: [tax, ID]":                       "ID is under both key and fill",
		"key: id\nfill: [tax, tax]":                      "tax is listed twice",
		"key: id\nfill: [Day]":                           "the partition column Day cannot be filled",
		"key: id\nfill: [country]\nwhere: {country: US}": "the scope's column country cannot be filled",
	} {
		_, err := parseWithFill(keys, "SELECT 1")
		require.ErrorContains(t, err, message, keys)
	}
}

func TestAFingerprintCoversAFillAndNoKeyAlone(t *testing.T) {
	fingerprintOf := func(keys string) string { return queryWithFill(t, keys, "SELECT a, b, c FROM s").Fingerprint() }
	require.Equal(t, fingerprintOf(""), fingerprintOf("key: [a]"))

	seen := map[string]bool{}
	for _, keys := range []string{"", "key: [a]\nfill: [b, c]", "key: [a, b]\nfill: [c]", "key: [b]\nfill: [a, c]"} {
		seen[fingerprintOf(keys)] = true
	}
	require.Len(t, seen, 4)
}

func TestOnlyAFillThatMayReadOtherSlicesValuesNeedsAnOrder(t *testing.T) {
	for query, needsOrder := range map[string]bool{
		"SELECT id, amount * 2 AS tax FROM sales.orders":                                                      false,
		"SELECT id, amount AS tax FROM sales.orders WHERE day = :day - 1":                                     false,
		"SELECT id, 1 AS tax FROM sales.orders WHERE day = :day AND tax IS NULL":                              false,
		"SELECT id, coalesce(tax, 0) AS tax FROM sales.orders WHERE day >= :start AND day < :end":             false,
		"SELECT o.id, r.tax FROM sales.orders o JOIN rates r USING (country) WHERE o.created >= :start":       false,
		"SELECT id, tax FROM source WHERE d = :day AND id IN (SELECT id FROM sales.orders)":                   false,
		"SELECT id, tax + 1 AS tax FROM sales.orders WHERE day = :day - 1":                                    true,
		"SELECT id, tax FROM sales.orders WHERE day = :day OR day = date_sub(:day, 1)":                        true,
		"SELECT id, tax FROM sales.orders WHERE day = :day OR is_open":                                        true,
		"SELECT id, tax FROM sales.orders WHERE day = :day AND tax IS NOT NULL":                               false,
		"SELECT id, sum(tax) AS tax FROM sales.orders WHERE day < :end GROUP BY id":                           true,
		"SELECT id, sum(tax) AS tax FROM sales.orders WHERE day >= :start GROUP BY id":                        true,
		"SELECT a.id, b.tax FROM sales.orders a JOIN sales.orders AS b ON b.day = a.day - 1 AND a.day = :day": true,
		"WITH p AS (SELECT * FROM sales.orders WHERE day < :start) SELECT id, p.tax FROM p":                   true,
		"SELECT id, tax FROM a_view_of_it WHERE day = :day":                                                   true,
	} {
		require.Equal(t, needsOrder, job.NeedsOrder(queryWithFill(t, "key: id\nfill: tax", query)), query)
	}
	require.True(t, job.NeedsOrder(queryWithFill(t, "", "SELECT * FROM sales.orders WHERE day = :day")))
}

func TestAFillIsWarnedOnlyOfWhatItCanDo(t *testing.T) {
	const keys = "key: id\nfill: tax"
	plain := queryWithFill(t, keys, "SELECT id, 1 AS tax FROM sales.orders WHERE day = :day AND country = 'US' AND tax IS NULL")
	require.Empty(t, plain.Pins())
	require.Empty(t, plain.Doubts(job.Surroundings{}))

	doubling := queryWithFill(t, keys, "SELECT id, tax * 2 AS tax FROM sales.orders WHERE day = :day")
	require.Equal(t, "reads-own-slice", doubling.Doubts(job.Surroundings{})[0].Name)
}
