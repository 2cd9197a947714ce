package lintcmd

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lint"
)

var formats = map[string]func(io.Writer, []lint.Detail) error{"text": writeText, "json": writeJSON, "sarif": writeSARIF, "github": writeGitHub}

// oneLine keeps a file's name or text from starting a line, where CI could take it for a command.
func oneLine(text string) string {
	return frame.Printable(strings.NewReplacer("\n", " ", "\t", " ", "##[", "## [").Replace(text))
}

func writeText(out io.Writer, details []lint.Detail) error {
	var text strings.Builder
	for _, d := range details {
		number := strconv.Itoa(d.Line)
		text.WriteString(oneLine(d.String()) + "\n")
		if d.Source != "" {
			fmt.Fprintf(&text, "  %s | %s\n  %*s | %*s\n", number, oneLine(d.Source), len(number), "", d.Caret+1, "^")
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func writeJSON(out io.Writer, details []lint.Detail) error {
	findings := []lint.Finding{}
	for _, d := range details {
		findings = append(findings, d.Finding)
	}
	return frame.WriteJSON(out, map[string]any{"findings": findings})
}

// inFile gives the column and message for a format that knows only a file's own lines.
func inFile(d lint.Detail) (column int, message string) {
	switch {
	case d.Cell == 0:
		return d.Column, d.Message
	case d.Line == d.FileLine && !strings.EqualFold(filepath.Ext(d.Path), ".ipynb"):
		return d.Column, fmt.Sprintf("cell %d: %s", d.Cell, d.Message)
	}
	return 1, fmt.Sprintf("cell %d, line %d: %s", d.Cell, d.Line, d.Message)
}

func writeGitHub(out io.Writer, details []lint.Detail) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var text strings.Builder
	for _, d := range details {
		column, message := inFile(d)
		line := fmt.Sprintf("::%s file=%s,line=%d,col=%d,title=%s::%s", d.Severity, property.Replace(filepath.ToSlash(d.Path)), d.FileLine, column, d.Rule, data.Replace(message))
		text.WriteString(frame.Printable(line) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func writeSARIF(out io.Writer, details []lint.Detail) error {
	type object = map[string]any
	ids, rules, results := lint.Rules(), []object{}, []object{}
	for _, id := range ids {
		page := lint.Explain(id)
		rules = append(rules, object{"id": id, "shortDescription": object{"text": summary(page)}, "help": object{"text": page, "markdown": page}})
	}
	for _, d := range details {
		column, message := inFile(d)
		uri := url.URL{Path: filepath.ToSlash(d.Path)}
		if filepath.IsAbs(d.Path) {
			uri.Scheme = "file"
		}
		results = append(results, object{
			"ruleId": d.Rule, "ruleIndex": slices.Index(ids, d.Rule), "level": d.Severity,
			"message":             object{"text": strings.NewReplacer("{", "{{", "}", "}}").Replace(message)},
			"partialFingerprints": object{"lakefill/v1": fingerprint(d)},
			"locations": []object{{"physicalLocation": object{
				"artifactLocation": object{"uri": uri.String()},
				"region":           object{"startLine": d.FileLine, "startColumn": column},
			}}},
		})
	}
	return frame.WriteJSON(out, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0",
		"runs": []object{{
			"tool":     object{"driver": object{"name": "lakefill", "language": "en", "rules": rules}},
			"language": "en", "columnKind": "unicodeCodePoints", "newlineSequences": []string{"\r\n", "\n", "\r"}, "results": results,
		}},
	})
}
