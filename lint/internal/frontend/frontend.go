// Package frontend tells what kind of file it is given, and reduces it to facts.
package frontend

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/lint/internal/hostfacts"
	"github.com/lakefill/lakefill/lint/internal/source"
	"github.com/lakefill/lakefill/lint/internal/sqlfacts"
	"github.com/lakefill/lakefill/lint/internal/syntax"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Known is what the caller knows besides the file's text.
type Known struct {
	Engine  facts.Engine
	Tables  map[string]facts.Table
	Project *Project // may be nil
}

// Document is a file's facts, and its cells if it is a notebook.
type Document struct {
	facts.File
	Cells []Cell

	path, text string
	known      Known
	sql        *sqlfacts.Reader
	program    *hostfacts.Program
}

// Cell is one cell of a notebook.
type Cell struct {
	Start   int
	Text    source.Text
	InJSON  bool // its lines are not those of the file
	IsProse bool
}

// language is that of a path: "sql", "python", "scala", "ipynb", "yaml", "conf", or "" if it is not read.
func language(path string) string {
	name := strings.ToLower(filepath.Base(path))
	for _, template := range [...]string{".j2", ".jinja", ".jinja2", ".template"} {
		if strings.HasSuffix(name, ".sql"+template) || strings.HasSuffix(name, ".conf"+template) {
			name = strings.TrimSuffix(name, template)
		}
	}
	switch filepath.Ext(name) {
	case ".sql", ".hql":
		return "sql"
	case ".py":
		return "python"
	case ".scala":
		return "scala"
	case ".ipynb":
		return "ipynb"
	case ".yml", ".yaml":
		return "yaml"
	case ".conf":
		if strings.Contains(name, "spark") {
			return "conf"
		}
	}
	return ""
}

// Reads reports whether there is a front end for this kind of file.
func Reads(path string) bool { return language(path) != "" }

func newDocument(path, text string, known Known) *Document {
	d := &Document{path: path, text: text, known: known}
	d.sql = sqlfacts.NewReader(&d.File, known.Tables)
	d.program = hostfacts.New(&d.File, d.sql, len(text))
	d.program.Databricks = known.Engine == facts.Databricks
	if project := known.Project; project != nil {
		d.Inherited = func() []facts.Setting { return project.settings(path) }
		d.program.ReadSibling = func(name string) (string, bool) { return readText(filepath.Join(filepath.Dir(path), name)) }
	}
	return d
}

// Read reduces decoded text to facts. A file of no known kind is read as SQL.
func Read(path, text string, known Known) *Document {
	d := newDocument(path, text, known)
	switch kind := cmp.Or(language(path), "sql"); {
	case kind == "ipynb":
		d.readJupyter()
	case kind == "yaml":
		d.readYAML()
	case kind == "conf":
		for _, setting := range sparkDefaults(text, d.AddComment) {
			d.sql.Set(setting)
		}
	case isDatabricksSource(text):
		d.readDatabricksSource(kind)
	case kind == "sql":
		d.readSQL()
	case kind == "python":
		d.readCode(syntax.Python)
	default:
		d.readCode(syntax.Scala)
	}
	d.program.Finish()
	return d
}

// ReadJob reduces a lakefill job to facts, as its engine will read it. Unlike Read, it takes any query for a job.
func ReadJob(text, table string, dialect token.Dialect) *Document {
	d := newDocument("", text, Known{})
	d.sql.Engine = cmp.Or(map[token.Dialect]facts.Engine{
		token.Spark: facts.Spark, token.Redshift: facts.Redshift, token.Snowflake: facts.Snowflake, token.BigQuery: facts.BigQuery,
	}[dialect], facts.Postgres)
	if start := sqlfacts.FindJob(&d.File, text, dialect, true); d.Job != nil {
		d.Job.Key = facts.TableKey(table)
		d.program.RunJob(source.File(text).Slice(start, len(text)))
	}
	return d
}

func (d *Document) readCode(language syntax.Language) {
	d.program.Library = d.known.Engine
	d.program.Run(source.File(d.text), language)
}

func (d *Document) readSQL() {
	d.sql.Engine, d.sql.Hint = d.known.Engine, facts.EngineNamedIn(filepath.Base(filepath.Dir(d.path))+"/"+filepath.Base(d.path))
	if strings.EqualFold(filepath.Ext(d.path), ".hql") {
		d.sql.Hint = facts.Hive
	} else if d.sql.Hint == facts.Hive {
		d.sql.Hint = facts.Spark // which reads Hive tables too
	}
	if hostfacts.IsModel(d.text) {
		config, adapter := d.known.Project.model(d.path)
		d.sql.Hint = cmp.Or(adapter, d.sql.Hint)
		d.program.RunModel(source.File(d.text), config)
		return
	}
	if start := sqlfacts.FindJob(&d.File, d.text, token.Spark, false); d.Job != nil {
		d.program.RunJob(source.File(d.text).Slice(start, len(d.text)))
	} else {
		d.program.RunSQL(source.File(d.text))
	}
}

// sparkDefaults reads a properties file.
func sparkDefaults(text string, addComment func(offset int, text string)) (settings []facts.Setting) {
	offset := 0
	for line := range strings.Lines(text) {
		entry := strings.TrimLeft(line, " \t\u00A0")
		at := offset + len(line) - len(entry)
		if offset += len(line); strings.HasPrefix(entry, "#") {
			addComment(at, strings.TrimSpace(entry))
		} else if end := strings.IndexAny(entry, " \t=:\u00A0"); end > 0 {
			value, _, _ := strings.Cut(strings.Trim(entry[end:], " \t=:\n\u00A0"), " ")
			settings = append(settings, facts.Setting{Offset: at, Key: entry[:end], Value: value})
		}
	}
	return settings
}
