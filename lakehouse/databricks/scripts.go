package databricks

import (
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// checkScript refuses a script with functions of its own. Its query is analysed on the warehouse, which keeps no session.
func checkScript(request engine.Request) error {
	query := request.Query()
	if query == nil || job.SetupOf(query) == nil {
		return nil
	}
	return &sqlgen.InputError{
		Path:   request.Job.Path,
		Line:   job.SetupOf(query)[0].Line,
		Cause:  "a databricks connection cannot give the query a JAR or a temporary function",
		Remedy: "Make the function a permanent one, or run the script on a spark connection to a cluster.",
	}
}

// assessScriptSettings says where a script's settings do not hold: only a task has a session to set them in.
func (t *table) assessScriptSettings() {
	query := t.request.Query()
	if query == nil {
		return
	}
	for _, setting := range job.SettingsOf(query) {
		switch {
		case setting.IsTuning:
		case t.driver.usesPipeline():
			t.description.Refuse("a pipeline's update cannot take SET "+setting.Key,
				"Put it in the pipeline's configuration, and remove it here.")
		default:
			message := fmt.Sprintf("SET %s holds in the tasks, and not where a plan, a sample or a diff runs the query.", setting.Key)
			warning := engine.Warning{Name: "script-setting", Line: setting.Line, Message: message}
			t.description.Warnings = append(t.description.Warnings, warning)
		}
	}
}
