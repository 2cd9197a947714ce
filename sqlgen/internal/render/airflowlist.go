package render

import (
	"fmt"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// listDAG writes a DAG that runs a list of dates or values once. A list has no data intervals, and one lakefill run
// of all of it has one id and one undo.
func listDAG(data dagData, listed []job.Slice) *Project {
	if data.Job.Grain == job.Value {
		for _, s := range listed {
			// The flag takes a CSV record, in which quotes keep a comma, a line break or a leading @ as text.
			data.Listed = append(data.Listed, `--values="`+strings.ReplaceAll(job.ValueOf(s), `"`, `""`)+`"`)
		}
	} else {
		for _, neighbours := range job.Neighbours(listed, len(listed)) {
			data.Listed = append(data.Listed, "--dates="+job.Range(neighbours).String())
		}
	}
	notice := fmt.Sprintf("The DAG %s runs lakefill in %s. Once unpaused, it runs one time, for %s.",
		data.Name, data.Folder, job.Describe(listed))
	return &Project{Files: []File{{Path: data.Name + ".py", Text: fill("airflow-list", data) + "\n"}}, Notice: []string{notice}}
}
