package connect

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRemotes(t *testing.T) {
	for url, want := range map[string]struct {
		address, authorization string
		secure                 bool
	}{
		"sc://spark":                        {"spark:15002", "", false},
		"SC://[::1]:7/":                     {"[::1]:7", "", false},
		"sc://spark:443/;use_ssl=true;":     {"spark:443", "", true},
		"sc://spark/;token=a+b%2F==":        {"spark:15002", "Bearer a+b/==", true},
		"sc://localhost/;token=t":           {"localhost:15002", "Bearer t", false},
		"sc://127.0.0.1;Token=t;use_ssl=1;": {"127.0.0.1:15002", "Bearer t", true},
	} {
		r, err := parseRemote(url)
		require.NoError(t, err, url)
		require.Equal(t, []any{want.address, want.authorization, want.secure}, []any{r.address, r.headers["authorization"], r.secure}, url)
	}
}

func TestABadRemoteIsNeverQuoted(t *testing.T) {
	for _, url := range []string{
		"", "https://spark/;token=secret", "sc://user:secret@spark", "sc://spark/?token=secret", "sc://spark/;secret", "sc://spark/;token=secret\u00a0x",
		"sc://spark/;token=secret;use_ssl=false", "sc://spark/;use_ssl=secret", "sc://spark/;session_id=secret",
	} {
		_, err := parseRemote(url)
		require.Error(t, err, url)
		require.NotContains(t, err.Error(), "secret")
	}
}
