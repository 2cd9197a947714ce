package lakehouse_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const lakehousePath = "github.com/lakefill/lakefill/lakehouse"

// corePackages lists the folders that know no engine. Each may import, of lakehouse's packages, only those before it.
var corePackages = []string{
	"internal/option",
	"internal/state",
	"internal/pace",
	"internal/rowcheck",
	"internal/columnfit",
	"internal/engine",
	"internal/guard", "internal/fill",
	"internal/executor",
	"internal/lease",
	"internal/ledger",
	"internal/hazard",
	"internal/inspect",
	"internal/program",
	"internal/dag",
	"internal/savedplan",
	".",
}

// parseProduct gives a folder's Go files by their path, without its tests.
func parseProduct(t *testing.T, folder string) map[string]*ast.File {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	require.NoError(t, err)
	files := map[string]*ast.File{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		files[path], err = parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
	}
	return files
}

// wordsOf gives a file's names and literals. Its comments may give an engine or a flag as an example.
func wordsOf(file *ast.File) []string {
	var words []string
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			words = append(words, node.Name)
		case *ast.BasicLit:
			words = append(words, node.Value)
		}
		return true
	})
	return words
}

func TestTheCoresImportsRunOneWay(t *testing.T) {
	for i, folder := range corePackages {
		for path, file := range parseProduct(t, folder) {
			for _, spec := range file.Imports {
				if imported, isOurs := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), lakehousePath+"/"); isOurs {
					assert.Contains(t, corePackages[:i], imported, path)
				}
			}
		}
	}
}

func TestTheCoreNamesNoEngineAndNoFlag(t *testing.T) {
	engineName := regexp.MustCompile(`(?i)spark|databricks|postgres|duckdb|iceberg|delta|snowflake|redshift|bigquery`)
	flagName := regexp.MustCompile(`--[a-z]`)
	const releasedField = "SparkVersion" // of GenerateOptions, which the core only passes on

	for _, folder := range corePackages {
		for path, file := range parseProduct(t, folder) {
			for _, word := range wordsOf(file) {
				if word != releasedField {
					assert.NotRegexp(t, engineName, word, "%s must ask the engine, through the contract", path)
				}
				if folder != "internal/option" {
					assert.NotRegexp(t, flagName, word, "%s must take the flag's name from the package option", path)
				}
			}
		}
	}
}
