package job

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/sqlgen/token"
)

func TestTheOptionNarrowsTheHeadersScope(t *testing.T) {
	const header = "where: {country: [US, NO], code: 007}"
	require.Equal(t, Scope{"country": {"NO", "US"}, "code": {"007"}}, ScopeOf(jobWithKeys(t, header)))
	require.Equal(t, Scope{"Country": {"NO"}, "code": {"007"}, "shop": {"a=b, c"}},
		ScopeOf(jobWithKeys(t, header, "Country=NO", "shop = a=b, c")))

	_, err := parseKeys(header, "COUNTRY=DE")
	require.ErrorContains(t, err, "job.sql:4: COUNTRY = DE is outside the job's own scope")
}

func TestABadScopeSaysWhy(t *testing.T) {
	for _, c := range []struct{ keys, where, want string }{
		{"", "country", "equals a value"},
		{"", "amount>=5", "no other condition"},
		{"", "country=", "the value is empty"},
		{"", "D=2025-03-01", "by which the job's slices are cut"},
		{"audit: [at]", "at=1", "audit column"},
		{"columns: [d, country]", "contry=US", `Did you mean "country"?`},
		{"where: country = 'US'", "a=b", "job.sql:4: where: expected columns with values"},
		{"where: {country: null}", "a=b", "NULL is none"},
		{"where: {country: []}", "a=b", "expected a value"},
		{"week_start: monday", "a=b", "week_start is for grain: week"},
		{"grain: value; late: 2d", "a=b", "job.sql:5: late is about dates"},
	} {
		_, err := parseKeys(c.keys, c.where)
		require.ErrorAs(t, err, new(*InputError))
		require.ErrorContains(t, err, c.want)
	}
}

func TestAScopesValuesAreLiteralsOfTheColumnsType(t *testing.T) {
	for _, c := range []struct{ kind, value, want string }{
		{"VARCHAR(8)", "007", `"C" = '007'`},
		{"BIGINT", "007", `"C" = 7`},
		{"DECIMAL(10, 2)", "-1.50", `"C" = (-1.5)`},
		{"boolean", "True", `"C" = TRUE`},
		{"date", "2025-03-01", `"C" = DATE '2025-03-01'`},
		{"interval_kind", "x' OR '1", `"C" = 'x'' OR ''1'`},
		{"INT", "1.5", "cannot hold"},
		{"INT", "1 OR 1=1", "cannot hold"},
		{"date", "2025-02-30", "cannot hold"},
		{"double precision", "1.5", "cannot be matched exactly"},
		{"TIMESTAMP_NTZ", "2025-03-01", "cannot be matched exactly"},
		{"integer[]", "1", "cannot be matched exactly"},
	} {
		key, err := jobWithKeys(t, "", "c="+c.value).Key()
		require.NoError(t, err)
		key, err = FitScope(key, []Column{{Name: "C", Type: c.kind}})
		if err != nil {
			require.ErrorContains(t, err, c.want)
		} else {
			require.Equal(t, c.want, InScope(key, token.Postgres))
		}
	}
}

func TestScopesAreApartOnlyIfOneColumnShowsIt(t *testing.T) {
	us := Scope{"country": {"US"}, "tenant": {"7"}}
	for _, other := range []Scope{nil, {"shop": {"a"}}, {"COUNTRY": {"DE", "us "}}, {"tenant": {"007"}}} {
		require.True(t, us.Overlaps(other) && other.Overlaps(us), other)
	}
	require.False(t, us.Overlaps(Scope{"country": {"US"}, "tenant": {"8"}}))
	require.False(t, us.OverlapsAsSpelled(Scope{"country": {"us"}}))
}

func TestAStoredScopeComesBackWhole(t *testing.T) {
	scope := Scope{"a `b`": {" x ", "*/", "a\tb\u00a0c", "line\nbreak", "null", "😀\u0085"}}
	stored := Slicing{Partition: []string{"d"}, Grain: "week", WeekStart: "friday", Timezone: "UTC", Where: scope}
	j, err := WithoutQuery(TableName{"t"}, stored)
	require.NoError(t, err)
	require.Equal(t, stored, *SlicingOf(j))

	parsed, err := ParseScope(scope.Assignments())
	require.NoError(t, err)
	require.Equal(t, scope, parsed)
}
