package engine

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Slicing is the part of a job that outlives it: how its slices are cut, under the header's own keys.
type Slicing struct {
	Partition []string `json:"partition"`
	Grain     string   `json:"grain"`
	Timezone  string   `json:"timezone"`
	Format    string   `json:"partition_format,omitempty"`
	Audit     []string `json:"audit,omitempty"`
}

// SlicingOf takes it from a job.
func SlicingOf(job *sqlgen.Job) *Slicing {
	return &Slicing{job.Partition, string(job.Grain), job.Timezone.String(), job.PartitionFormat(), job.Audit}
}

// Job gives a job that cuts the same slices of a table, and has no query.
func (s Slicing) Job(table []string) (*sqlgen.Job, error) {
	quoted := func(names []string) (all []string) {
		for _, name := range names {
			all = append(all, token.Spark.QuoteName(name))
		}
		return all
	}
	s.Partition, s.Audit = quoted(s.Partition), quoted(s.Audit)
	header, _ := json.Marshal(s) // strings cannot fail, and JSON is YAML
	source := fmt.Sprintf("/* lakefill\n%s\n*/", strings.ReplaceAll(string(header), "*", `\u002a`))
	return sqlgen.ParseJob("", []byte(source), sqlgen.JobOptions{Table: token.Spark.QuoteName(table...)})
}
