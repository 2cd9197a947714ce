package icebergtag_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/icebergtag"
)

func TestALogLeadsFromAnySnapshotToTheCurrentOne(t *testing.T) {
	// A snapshot is named by one letter, and they were made in the order of the alphabet.
	snapshot := func(name rune) engine.Commit {
		return engine.Commit{Version: engine.Version(name), Time: time.Unix(int64(name), 0)}
	}
	for name, c := range map[string]struct{ ancestors, want string }{
		"later commits":    {ancestors: "abcd", want: "bcd"},
		"no commit":        {ancestors: "ab", want: "b"},
		"a replaced table": {ancestors: "cd", want: "bcd"},
		"a rollback":       {ancestors: "a", want: "ba"},
		"and a commit":     {ancestors: "ad", want: "bd"},
	} {
		var ancestors []engine.Commit
		for _, letter := range c.ancestors {
			ancestors = append(ancestors, snapshot(letter))
		}
		log, err := icebergtag.LogFrom("b", ancestors, func() (engine.Commit, error) { return snapshot('b'), nil })
		require.NoError(t, err)
		got := ""
		for _, commit := range log {
			got += string(commit.Version)
		}
		require.Equal(t, c.want, got, name)
	}
}
