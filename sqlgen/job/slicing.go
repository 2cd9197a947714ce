package job

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Slicing is the part of a job that outlives it: how its table is cut into slices. Its tags are the header's own keys.
type Slicing struct {
	Partition []string `json:"partition"`
	Grain     string   `json:"grain"`
	Timezone  string   `json:"timezone"`
	Format    string   `json:"partition_format,omitempty"`
	Audit     []string `json:"audit,omitempty"`
	Key       []string `json:"key,omitempty"`
	WeekStart string   `json:"week_start,omitempty"`
	Where     Scope    `json:"where,omitempty"`
}

// SlicingOf takes the slicing from a job.
func SlicingOf(j *Job) *Slicing {
	slicing := &Slicing{
		Partition: j.Partition,
		Grain:     string(j.Grain),
		Timezone:  j.Timezone.String(),
		Format:    j.PartitionFormat(),
		Audit:     j.Audit,
		Key:       j.fill.Key,
		Where:     j.scope,
	}
	if j.Grain == Week {
		slicing.WeekStart = strings.ToLower(j.weekStart.String())
	}
	return slicing
}

// WithoutQuery gives the job of an undo or a diff, which has a table and its slices but takes its rows from the table's past.
// Its source is a header alone, so an engine that stores a run's job file can store and parse this one too.
func WithoutQuery(table TableName, slicing Slicing) (*Job, error) {
	slicing.Partition = quoteForHeader(slicing.Partition)
	slicing.Audit = quoteForHeader(slicing.Audit)
	slicing.Key = quoteForHeader(slicing.Key)
	slicing.Where = quoteScopeForHeader(slicing.Where)
	keys, _ := json.Marshal(slicing) // strings cannot fail, and JSON is YAML

	header := "/* lakefill\n" + escapeForHeader(string(keys)) + "\n*/"
	return Parse("", []byte(header), Options{Table: table.Quoted(token.Spark)})
}

func quoteForHeader(names []string) []string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, token.Spark.QuoteName(name))
	}
	return quoted
}

func quoteScopeForHeader(scope Scope) Scope {
	quoted := Scope{}
	for column, values := range scope {
		quoted[token.Spark.QuoteName(column)] = values
	}
	return quoted
}

// escapeForHeader takes JSON. A star could close the comment, and a header's reader takes some other characters for layout.
func escapeForHeader(keys string) string {
	var escaped strings.Builder
	for _, r := range keys {
		if r == '*' || r > '~' {
			fmt.Fprintf(&escaped, `\U%08x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
