package lint_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"

	"github.com/lakefill/lakefill/lint"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // -rapid.seed still overrides it
	m.Run()
}

func samples(t testing.TB) []txtar.File {
	files := cases(t)
	paths, _ := filepath.Glob("../fixtures/lint/incidents/*")
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		files = append(files, txtar.File{Name: filepath.Base(path), Data: data})
	}
	return files
}

func survives(t interface{ Fatalf(string, ...any) }, name string, data []byte) {
	for _, f := range lint.File(name, data) {
		if f.Line < 1 || f.Column < 1 || f.Message == "" || strings.Contains(f.Message, "Report this as a bug") {
			t.Fatalf("%+v", f)
		}
	}
}

func fuzz(f *testing.F, extension string) {
	for _, file := range samples(f) {
		if filepath.Ext(file.Name) == extension {
			f.Add(file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte) { survives(t, "spark"+extension, data) })
}

func FuzzSQL(f *testing.F)      { fuzz(f, ".sql") }
func FuzzPython(f *testing.F)   { fuzz(f, ".py") }
func FuzzScala(f *testing.F)    { fuzz(f, ".scala") }
func FuzzNotebook(f *testing.F) { fuzz(f, ".ipynb") }
func FuzzYAML(f *testing.F)     { fuzz(f, ".yml") }
func FuzzConf(f *testing.F)     { fuzz(f, ".conf") }

// A file that is being edited has parts missing.
func TestAnyCutOfAFileIsRead(t *testing.T) {
	files := samples(t)
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom(files).Draw(t, "file")
		for range 20 {
			from := rapid.IntRange(0, len(file.Data)).Draw(t, "from")
			to := rapid.IntRange(from, len(file.Data)).Draw(t, "to")
			survives(t, file.Name, []byte(string(file.Data[:from])+string(file.Data[to:])))
		}
	})
}
