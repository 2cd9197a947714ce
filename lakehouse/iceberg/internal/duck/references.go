package duck

import (
	"github.com/lakefill/lakefill/lakehouse/internal/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

type reference = references.Reference

func referencesOf(query string) []reference {
	return references.Find(query, token.DuckDB, func(function token.Token) bool { return readerOf(function) != notFile })
}
