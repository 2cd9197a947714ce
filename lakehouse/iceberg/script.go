package iceberg

import (
	"context"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// applyScriptSettings gives the table's own database the settings of its job's script.
func (t *openTable) applyScriptSettings(ctx context.Context, request engine.Request) error {
	query := request.Query()
	if query == nil {
		return nil
	}
	for _, setting := range job.SettingsOf(query) {
		if err := t.session.Set(ctx, setting.Key+" = "+setting.Value); err != nil {
			return t.driver.placeInFile(ctx, err, t.job.Path, setting.Line)
		}
	}
	return nil
}
