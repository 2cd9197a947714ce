package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen"
)

var want = regexp.MustCompile(`-- want (\S+ \S+)$`)

// cases reads the fixtures. Lines of "-- ===" divide a file into cases that are linted alone.
func cases(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("../fixtures/lint/*.sql")
	if len(paths) == 0 {
		t.Fatal("no fixtures")
	}
	sources := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, source := range strings.Split("\n"+string(data), "\n-- === ")[1:] {
			title, body, _ := strings.Cut(source, "\n")
			sources[filepath.Base(path)+": "+title] = body
		}
	}
	return sources
}

func TestFindingsAreExactlyThoseWanted(t *testing.T) {
	for name, source := range cases(t) {
		var wanted []string
		for i, line := range strings.Split(source, "\n") {
			if match := want.FindStringSubmatch(line); match != nil {
				wanted = append(wanted, fmt.Sprint(i+1, " ", match[1]))
			}
		}
		for _, saved := range []string{source, "\uFEFF" + strings.ReplaceAll(source, "\n", "\r\n")} {
			var got []string
			for _, f := range lint.File(name, []byte(saved)) {
				got = append(got, fmt.Sprint(f.Line, " ", f.Severity, " ", f.Rule))
			}
			if !slices.Equal(got, wanted) {
				t.Errorf("%s\n got %q\nwant %q", name, got, wanted)
			}
		}
	}
}

func TestColumnsCountCharacters(t *testing.T) {
	findings := lint.File("a.sql", []byte("SELECT 'é', now() AS a, now() AS b,\n  now() AS c, :day"))
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Line, ":", f.Column))
	}
	if want := []string{"1:13", "1:25", "2:3"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGeneratedStatementsAreClean(t *testing.T) {
	for _, keys := range []string{"", "columns: [loaded_at, d]\nbatch: 2\n"} {
		source := "/* lakefill\ntable: t\npartition: d\naudit: [loaded_at]\n" + keys + "*/ SELECT now() AS loaded_at, d FROM s WHERE d >= :start AND d < :end"
		job, err := sqlgen.ParseJob("job.sql", []byte(source), sqlgen.JobOptions{})
		if err != nil {
			t.Fatal(err)
		}
		days, _ := job.Slices("2026-03-01", "2026-03-03")
		for _, target := range sqlgen.Targets() {
			script, err := sqlgen.Generate(job, days, sqlgen.Options{Target: sqlgen.Target(target)})
			if err != nil {
				t.Fatal(err)
			}
			if findings := lint.File(target, []byte(script.Text())); len(findings) > 0 {
				t.Errorf("%v in\n%s", findings, script.Text())
			}
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, source := range cases(f) {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, finding := range lint.File("a.sql", data) {
			if finding.Line < 1 || finding.Column < 1 || finding.Message == "" {
				t.Fatalf("%+v", finding)
			}
		}
	})
}
