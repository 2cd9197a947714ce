package job

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// This file tells the files that are no job, and names the way to backfill with each.

// foreignKind is a kind of file that lakefill cannot take as it is.
type foreignKind struct{ name, remedy string }

const programsPage = " See docs/programs.md."

var (
	pythonProgram = foreignKind{
		"a Python program",
		"Pass its function to the Python package, as in lakefill.run(build, spark=spark, ...): see docs/notebooks.md. " +
			`Or run it as it is, from a YAML job with command: [spark-submit, FILE, "{{ ds }}"].` + programsPage,
	}
	notebook = foreignKind{
		"a notebook",
		"Call the Python package from inside it: see docs/notebooks.md. " +
			"Or run it as it is, from a YAML job with command: [papermill, ...] or with databricks_job." + programsPage,
	}
	otherProgram = foreignKind{"a program", `Run it as it is, from a YAML job with command: [PROGRAM, ..., "{{ ds }}"].` + programsPage}
	dbtModel     = foreignKind{
		"a dbt model",
		"Let dbt run it, from a YAML job with command: [dbt, run, --select, MODEL, ...]." + programsPage,
	}
)

var foreignExtensions = map[string]foreignKind{
	".py": pythonProgram, ".whl": pythonProgram,
	".ipynb": notebook, ".dbc": notebook, ".zpln": notebook,
	".scala": otherProgram, ".java": otherProgram, ".jar": otherProgram, ".r": otherProgram,
	".sh": otherProgram, ".bash": otherProgram, ".ps1": otherProgram,
}

var (
	notebookOpening = regexp.MustCompile(`^(--|#|//) Databricks notebook source`)
	secondCell      = regexp.MustCompile(`(?m)^(--|#|//) (COMMAND -{5}|MAGIC )`)
	dbtCall         = regexp.MustCompile(`^\{[{%]-?\s*(?:if\s+)?(?:(?:ref|source|config|is_incremental|var)\s*\(|this\b)`)
)

// checkKindOfFile refuses a file that is another tool's. One with a header is a job whatever its name is.
func checkKindOfFile(path string, data []byte) error {
	source := token.Decode(data[:min(len(data), MaxBytes)])
	_, hasHeader := findHeader(source)
	kind, isForeign := foreignExtensions[strings.ToLower(filepath.Ext(path))]
	switch {
	case notebookOpening.MatchString(source) && !hasHeader && (isForeign || secondCell.MatchString(source)):
		kind = notebook
	case isForeign && !hasHeader:
	case strings.HasPrefix(source, "#!"):
		kind = otherProgram
	case isDBTModel(source):
		kind = dbtModel
	default:
		return nil
	}
	cause := "this is " + kind.name + ", and a job is a query, a script of SQL or a YAML file"
	return &InputError{Path: path, Cause: cause, Remedy: kind.remedy}
}

func isDBTModel(source string) bool {
	for t := range token.All(source, token.Spark) {
		if t.Kind == token.Template && dbtCall.MatchString(t.Text) {
			return true
		}
	}
	return false
}
