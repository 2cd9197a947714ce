package cli

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// scriptFiles writes statements, a script or a notebook.
func (c *genCommand) scriptFiles(command *cobra.Command, job *sqlgen.Job) ([]outputFile, error) {
	options := lakehouse.GenerateOptions{
		From:         c.options.From,
		To:           c.options.To,
		Dates:        c.options.Dates,
		Values:       c.options.Values,
		Allow:        c.options.Allow,
		Target:       sqlgen.Target(c.target),
		SparkVersion: c.sparkVersion,
		Strategy:     c.strategy,
		StepsApart:   c.outDir != "" || c.format == formatJSON,
	}
	if c.format != formatJSON {
		options.Format = sqlgen.Format(c.format)
	}
	script, warnings, err := lakehouse.Generate(job, options)
	printWarnings(command, warnings)
	if err != nil {
		return nil, err
	}

	switch {
	case c.format == formatJSON:
		return scriptAsJSON(script)
	case options.Format == sqlgen.SQL && c.outDir != "":
		return fileForEachStep(job, script), nil
	case options.Format == sqlgen.Notebook:
		return []outputFile{{name: "backfill.ipynb", content: script.Text()}}, nil
	}
	// SQL comes here too, on its way to standard output, where the name is not used.
	return []outputFile{{name: "backfill.py", content: script.Text()}}, nil
}

type stepDocument struct {
	Start      string   `json:"start"`
	End        string   `json:"end"`
	Statements []string `json:"statements"`
}

func scriptAsJSON(script *sqlgen.Script) ([]outputFile, error) {
	steps := make([]stepDocument, len(script.Steps))
	for i, step := range script.Steps {
		start, end := step.Bounds()
		steps[i] = stepDocument{Start: start, End: end, Statements: step.Statements}
	}
	var text strings.Builder
	err := frame.WriteJSON(&text, map[string]any{"notice": script.Notice, "slices": steps})
	return []outputFile{{name: "backfill.json", content: text.String()}}, err
}

func fileForEachStep(job *sqlgen.Job, script *sqlgen.Script) []outputFile {
	files := make([]outputFile, len(script.Steps))
	for i, step := range script.Steps {
		alone := *script
		alone.Steps = []sqlgen.Step{step}
		name := strings.ReplaceAll(step.String(), ":", "") // not every file system takes a colon
		if job.Grain == sqlgen.Value {
			name = nameOfValueFile(i, step.String())
		}
		files[i] = outputFile{name: name + ".sql", content: alone.Text()}
	}
	return files
}

// nameOfValueFile keeps what any file system takes of a value. The number tells apart those that then look alike, such as us and US.
func nameOfValueFile(position int, value string) string {
	plain := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' {
			return r
		}
		return '_'
	}, value)
	return fmt.Sprintf("%06d-%.40s", position+1, plain)
}
