package rules

import (
	"cmp"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

const (
	modeSetting = "spark.sql.sources.partitionOverwriteMode"
	useReplace  = "On Delta or Iceberg, use INSERT INTO ... REPLACE WHERE."
	usePin      = "On Parquet, run SET " + modeSetting + "=dynamic first. " + useReplace
)

var staticOverwrite = Rule{ID: "static-overwrite", Check: func(file facts.File, report Reporter) {
	sessionMode, settings := "", file.Settings
	for _, w := range file.Overwrites {
		for ; len(settings) > 0 && settings[0].Offset < w.Offset; settings = settings[1:] {
			// Spark's setting names are case-sensitive, and a misspelt one is accepted in silence.
			if settings[0].Key == modeSetting || settings[0].Key == "" {
				sessionMode = strings.ToLower(settings[0].Value)
			}
		}
		checkOverwrite(w, sessionMode, report)
	}
}}

func checkOverwrite(w facts.Overwrite, sessionMode string, report Reporter) {
	mode := cmp.Or(w.Mode, w.Table.Mode, sessionMode)
	if w.Table.Format == "iceberg" {
		mode = sessionMode // Iceberg ignores the write option
	}
	switch {
	case w.Spec == facts.StaticSpec:
	case !w.Dated:
		if w.Spec == facts.DynamicSpec && mode == "" {
			report.Warning(w.Offset, "no overwrite mode is pinned, so every partition of %s that the query does not return is deleted. If the query is not a full rebuild, pin the mode. %s", w.Name, usePin)
		}
	case w.Whole:
		report.Error(w.Offset, "INSERT OVERWRITE INTO empties all of %s, and the query puts back only some dates. Add DELETING WHERE, or delete and insert in one transaction.", w.Name)
	case mode != "dynamic":
		report.Error(w.Offset, "this overwrite is not pinned to dynamic mode, so it deletes the other dates of %s and puts back only those selected. %s", w.Name, usePin)
	case w.Table.Unpartitioned:
		report.Error(w.Offset, "%s has no partitions, so even dynamic mode replaces all of it with the selected dates. %s", w.Name, useReplace)
	}
}
