package divisible

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
)

type database struct {
	*testing.T
	session *duck.Session
}

func newDatabase(t *testing.T) database {
	session, err := duck.Open(t.Context(), time.UTC)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Close()) })
	require.NoError(t, session.Exec(t.Context(), `
		CREATE TABLE t AS SELECT i AS id, i % 3 AS k, TIMESTAMP '2025-02-27' + to_hours(5 * i) AS ts, CAST(ts AS DATE) AS day,
			day + CAST(i % 2 AS INTEGER) AS shipped, CAST(ts AS VARCHAR) AS text FROM range(40) r(i);
		INSERT INTO t (id) VALUES (40);
		CREATE TABLE names AS FROM (VALUES (0, 'none'), (1, 'one'), (1, 'uno')) v(k, name)`))
	return database{T: t, session: session}
}

func (d database) parse(query string) (string, error) {
	return d.session.SyntaxTree(d.Context(), query)
}

func (d database) rows(query string) (lines []string, err error) {
	err = d.session.Texts(d.Context(), "SELECT CAST(q AS VARCHAR) FROM ("+query+") q", func(values []*string) {
		lines = append(lines, *values[0])
	})
	return lines, err
}

func slicesOf(query string, daysEach int) (all []Slice) {
	for i := range 3 {
		start := time.Date(2025, 3, 1+i*daysEach, 0, 0, 0, 0, time.UTC)
		end := start.AddDate(0, 0, daysEach)
		dates := strings.NewReplacer(
			":start", "DATE '"+spell(start)+"'", ":end", "DATE '"+spell(end)+"'", "{start}", spell(start), "{end}", spell(end))
		all = append(all, Slice{Query: dates.Replace(query), Start: start, End: end})
	}
	return all
}

// judge gives the verdict on a query, and holds the rows of a joined one against those of its slices.
// A query that DuckDB refuses, or that lakefill would, is not divisible.
func (d database) judge(query string, daysEach int) bool {
	all := slicesOf(query, daysEach)
	columns, err := d.session.Declarations(d.Context(), all[0].Query)
	isOther := func(column duck.Declaration) bool { return !strings.EqualFold(column.Name, "day") }
	keys := slices.DeleteFunc(columns, isOther)
	if err != nil || len(keys) != 1 || keys[0].TypeName != "DATE" && keys[0].TypeName != "TIMESTAMP" {
		return false
	}
	whole, isDivisible := Join(all, Key{Name: "day", HasTime: keys[0].TypeName == "TIMESTAMP"}, d.parse)
	if !isDivisible {
		return false
	}

	for _, slice := range all {
		want, err := d.rows(slice.Query)
		require.NoError(d, err, query)
		isInSlice := "day >= DATE '" + spell(slice.Start) + "' AND day < DATE '" + spell(slice.End) + "'"
		got, err := d.rows("FROM (" + whole + ") WHERE " + isInSlice)
		require.NoError(d, err, whole)
		require.ElementsMatch(d, want, got, query)
	}
	return true
}

const inSlice = "day >= :start AND day < :end"

func TestQueriesThatTakeEachRowOrGroupByItselfAreJoined(t *testing.T) {
	d := newDatabase(t)
	for _, query := range []string{
		"SELECT id, day FROM t WHERE " + inSlice,
		"SELECT * FROM t WHERE (day < :end AND k = 1) AND id BETWEEN 1 AND 30 AND (DAY >= :start)",
		"FROM t WHERE day = :start",
		"SELECT id, t.day FROM t WHERE t.day='{start}' AND shipped >= DATE '2025-03-01'",
		"SELECT id, day FROM t WHERE day >= '{start}' AND day < '{end}'",
		"SELECT id, ts AS day FROM t WHERE ts >= :start AND ts < :end",
		"SELECT id, ts::DATE AS day FROM t WHERE ts >= :start AND ts < :end",
		"SELECT id, CAST(ts AS DATE) AS day FROM t WHERE ts::date = :start",
		"SELECT day, k, sum(id) FROM t WHERE " + inSlice + " GROUP BY ALL HAVING count(*) > 1",
		"SELECT shipped AS day, count(*) FROM t WHERE shipped = :start GROUP BY 1",
		"SELECT day, name, unnest([1, 2]) FROM t LEFT JOIN names USING (k) WHERE " + inSlice,
		"WITH ranked AS (SELECT day, rank() OVER (ORDER BY id) AS place FROM t LIMIT 20) SELECT * FROM ranked WHERE " + inSlice,
		"SELECT day, (SELECT max(id) FROM t u WHERE u.day < t.day) FROM t WHERE " + inSlice + " AND k IN (SELECT k FROM names)",
	} {
		require.True(t, d.judge(query, 1), query)
	}
	require.True(t, d.judge("SELECT id, day FROM t WHERE "+inSlice, 2))
}

func TestOtherQueriesAreNot(t *testing.T) {
	d := newDatabase(t)
	for _, query := range []string{
		"SELECT :start AS day, id FROM t WHERE ts >= :start AND ts < :end",
		"SELECT day, :end - day FROM t WHERE " + inSlice,
		"SELECT day, '{start}!' FROM t WHERE " + inSlice,
		"SELECT day FROM t WHERE " + inSlice + " OR k = 1",
		"SELECT day FROM t WHERE NOT (" + inSlice + ")",
		"SELECT day FROM t WHERE day >= :start AND day <= :end",
		"SELECT day FROM t WHERE day >= :start - 1 AND day < :end",
		"SELECT day FROM t WHERE day >= :start AND shipped < :end",
		"SELECT day FROM t WHERE day >= :end AND day < :start",
		"SELECT day FROM t WHERE day >= :start",
		"SELECT day FROM t WHERE day < :end",
		"SELECT day FROM t WHERE :start = day",
		"SELECT day FROM t WHERE CASE WHEN k = 1 THEN true AND " + inSlice + " AND true ELSE true END",
		"SELECT shipped AS day FROM t WHERE " + inSlice,
		"SELECT * REPLACE (shipped AS day) FROM t WHERE " + inSlice,
		"SELECT * EXCLUDE (day), shipped AS day FROM t WHERE " + inSlice,
		"SELECT u.* FROM t, t u WHERE t.day = :start",
		"SELECT u.day FROM t, t u WHERE t.day = :start",
		"SELECT ts AS day FROM t WHERE ts = :start",
		"SELECT ts::DATE AS day FROM t WHERE ts = :start",
		"SELECT text::DATE AS day FROM t WHERE text >= '{start}' AND text < '{end}'",
		"SELECT max(day) AS day FROM t WHERE " + inSlice,
		"SELECT max(shipped) AS shipped, shipped AS day FROM t WHERE shipped = :start GROUP BY k",
		"SELECT min(day) OVER () AS first, day FROM t WHERE " + inSlice,
		"SELECT day, 1 + row_number() OVER (ORDER BY id) FROM t WHERE " + inSlice,
		"SELECT day, id FROM t WHERE " + inSlice + " QUALIFY row_number() OVER (PARTITION BY k ORDER BY id) = 1",
		"SELECT DISTINCT ON (k) day FROM t WHERE " + inSlice,
		"SELECT day, id FROM t WHERE " + inSlice + " ORDER BY id DESC",
		"SELECT day, id FROM t WHERE " + inSlice + " LIMIT 2",
		"SELECT day, id FROM t WHERE " + inSlice + " USING SAMPLE 2",
		"SELECT day, count(*) FROM t WHERE " + inSlice + " GROUP BY ROLLUP (day)",
		"SELECT day FROM t WHERE " + inSlice + " UNION ALL SELECT DATE '2025-03-02'",
		"SELECT day, count(*) OVER () FROM (FROM t WHERE " + inSlice + ")",
		"SELECT day, name FROM names LEFT JOIN t ON t.k = names.k AND " + inSlice,
	} {
		require.False(t, d.judge(query, 1), query)
	}
	require.False(t, d.judge("SELECT day FROM t WHERE day = :start", 2), "it gives only a slice's first day")
}

func TestSlicesWithAGapOrATextOfTheirOwnAreNotJoined(t *testing.T) {
	d := newDatabase(t)
	all := slicesOf("SELECT day, 'odd' FROM t WHERE "+inSlice, 1)
	_, isDivisible := Join([]Slice{all[0], all[2]}, Key{Name: "day"}, d.parse)
	require.False(t, isDivisible)

	all[1].Query = strings.Replace(all[1].Query, "odd", "even", 1)
	_, isDivisible = Join(all, Key{Name: "day"}, d.parse)
	require.False(t, isDivisible)
}

func TestWhateverIsJoinedGivesTheRowsOfItsSlices(t *testing.T) {
	d := newDatabase(t)
	random := rand.New(rand.NewPCG(7, 22))
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	joined := 0
	for range 600 {
		time := oneOf("day", "day", "shipped", "ts", "ts::DATE", "t.day")
		key := oneOf(time+" AS day", time+" AS day", "day", "*", "ts::DATE AS day", "max("+time+") AS day")
		other := oneOf("k", "id", "count(*)", "sum(id) OVER (ORDER BY id)", "day + 1 AS shipped", "min(ts) AS ts", "(SELECT count(*) FROM t)")
		source := oneOf("t", "t", "t JOIN names USING (k)", "t FULL JOIN names USING (k)", "(FROM t ORDER BY id DESC LIMIT 25) t")
		bounds := oneOf(time+" >= :start AND "+time+" < :end", time+" < '{end}' AND "+time+" >= '{start}'", time+" = :start")
		more := oneOf("", "", " AND k > 0", " OR k = 2", " AND (k = 0 OR id > 20)")
		ending := oneOf("", "", "", " GROUP BY ALL", " GROUP BY 1, 2", " GROUP BY CUBE (1, 2)", " ORDER BY ALL LIMIT 3")
		query := "SELECT " + other + ", " + key + " FROM " + source + " WHERE " + bounds + more + ending
		if d.judge(query, 1+random.IntN(2)) {
			joined++
		}
	}
	require.Greater(t, joined, 40)
}
