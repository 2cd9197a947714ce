package frontend

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/lint/internal/hostfacts"
	"github.com/lakefill/lakefill/lint/internal/source"
	"github.com/lakefill/lakefill/lint/internal/syntax"
)

func isDatabricksSource(text string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(text[:min(len(text), 200)], " \t\n"), "\n")
	return strings.EqualFold(strings.Trim(first, "#-/ \t\u00A0"), "Databricks notebook source")
}

// readDatabricksSource reads a notebook that is saved as code, with its other languages in MAGIC comments.
func (d *Document) readDatabricksSource(language string) {
	d.program.Databricks = true
	file, start, copied, offset := source.File(d.text), 0, 0, 0
	var cell source.Builder
	leaveOut := func(from, to int) {
		if from > copied {
			cell.Add(file.Slice(copied, from))
		}
		copied = to
	}
	for line := range strings.Lines(d.text) {
		end := offset + len(line)
		if c := line[0]; c == '#' || c == '-' || c == '/' {
			switch words := strings.TrimLeft(line, "#-/ \t"); {
			case strings.HasPrefix(words, "COMMAND --"):
				leaveOut(offset, end)
				d.Cells = append(d.Cells, Cell{Start: start, Text: cell.Text()})
				cell, start = source.Builder{}, end
			case strings.HasPrefix(words, "MAGIC"):
				leaveOut(offset, end-len(strings.TrimPrefix(words[len("MAGIC"):], " ")))
			case strings.HasPrefix(words, "DBTITLE"), strings.HasPrefix(words, "Databricks notebook source"):
				leaveOut(offset, end)
			}
		}
		offset = end
	}
	leaveOut(offset, offset)
	d.Cells = append(d.Cells, Cell{Start: start, Text: cell.Text()})
	d.readCells(language)
}

func (d *Document) readCells(language string) {
	d.program.Library = d.known.Engine
	for _, cell := range d.Cells {
		if !cell.IsProse {
			d.readCell(cell.Text, language)
		}
	}
}

// readCell follows a cell's magic, if it starts with one.
func (d *Document) readCell(text source.Text, language string) {
	code := strings.TrimLeft(text.S, " \t\n")
	for strings.HasPrefix(code, "#") || strings.HasPrefix(code, "--") {
		_, code, _ = strings.Cut(code, "\n")
		code = strings.TrimLeft(code, " \t\n")
	}
	engine := facts.Engine("")
	if strings.HasPrefix(code, "%") {
		word := code[:strings.IndexAny(code+" ", " \t\n")]
		rest := text.Slice(len(text.S)-len(code)+len(word), len(text.S))
		switch magic := strings.ToLower(strings.TrimLeft(word, "%")); magic {
		case "sql", "sparksql", "spark_sql", "bigquery":
			language, text, engine = "sql", rest, facts.EngineNamedIn(magic)
			if line, _, _ := strings.Cut(rest.S, "\n"); strings.HasPrefix(word, "%%") && !hostfacts.LooksLikeSQL(strings.ToLower(line)) {
				text = rest.Slice(len(line), len(rest.S)) // the magic's own arguments
			}
		case "python", "py", "pyspark", "time", "capture":
			language, text = "python", rest
		case "scala", "spark":
			language, text = "scala", rest
		case "run":
			d.sql.Set(facts.Setting{Offset: text.Origin(0), Unknown: true}) // the other notebook may set anything
			return
		case "configure":
			d.configure(rest)
			return
		case "fs":
			if words := strings.Fields(rest.S); len(words) > 1 && words[0] == "rm" {
				d.sql.Record(&facts.Write{Offset: rest.Origin(0), Action: facts.Delete, Form: "%fs rm", Name: strings.Trim(words[len(words)-1], `"'`)}, nil)
				d.sql.Commit("")
			}
			return
		case "md", "md-sandbox", "sh", "r", "skip", "environment":
			return
		default:
			if strings.HasPrefix(word, "%%") {
				return
			}
		}
	} else if language == "python" && hostfacts.LooksLikeSQL(strings.ToLower(code[:min(len(code), 400)])) && !strings.HasPrefix(code, "with ") {
		language = "sql" // the notebook's metadata is often wrong
	}
	switch language {
	case "sql":
		if d.sql.Engine = cmp.Or(engine, d.known.Engine); d.program.Databricks {
			d.sql.Engine = cmp.Or(d.sql.Engine, facts.Databricks)
		}
		d.program.RunSQL(text)
		d.sql.Engine = ""
		d.sql.EndCell()
	case "python":
		d.program.Run(text, syntax.Python)
	case "scala":
		d.program.Run(text, syntax.Scala)
	}
}

// configure reads the settings of a Livy, Synapse or Glue session.
func (d *Document) configure(text source.Text) {
	var session struct{ Conf map[string]any }
	if json.Unmarshal([]byte(text.S[max(strings.IndexByte(text.S, '{'), 0):]), &session) != nil {
		return
	}
	for key, value := range session.Conf {
		if value, ok := value.(string); ok {
			d.sql.Set(facts.Setting{Offset: text.Origin(max(strings.Index(text.S, key), 0)), Key: key, Value: value})
		}
	}
}
