package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

func isFiles(format string) bool {
	return slices.Contains([]string{"parquet", "orc", "csv", "json", "text", "avro", "hive"}, format)
}

// overwrite works out what Spark does with an overwrite.
func (e *effect) overwrite(s session, pinnedLater bool) {
	if e.format == "" && e.Engine == facts.Databricks {
		e.format = "delta"
	}
	e.action = facts.ReplaceAll
	switch {
	case e.format == "jdbc" || strings.Contains(e.format, "snowflake") || strings.Contains(e.format, "redshift"):
		e.cause = "overwrite mode replaces a whole table of this kind"
		return
	case e.format != "" && e.format != "delta" && e.format != "iceberg" && !isFiles(e.format),
		slices.ContainsFunc(e.Options, func(o facts.Setting) bool {
			return strings.EqualFold(o.Key, "replaceUsing") || strings.EqualFold(o.Key, "replaceOn")
		}):
		e.action = facts.Query
		return
	}
	ignored := e.ignoresOptions()
	if _, has := e.Option("replaceWhere"); has {
		if ignored == "" && !isFiles(e.format) && e.format != "iceberg" && e.API != facts.SQL {
			e.action = facts.ReplaceWhere
			return
		}
		e.meant, e.cause = true, cmp.Or(ignored, "only Delta's DataFrame writer reads replaceWhere")
	}
	pin, pinned := e.Option(modeOption)
	if e.format == "iceberg" && !pinned {
		pin, pinned = e.Option("overwrite-mode")
	} else if e.format == "iceberg" {
		ignored = "Iceberg has no option " + modeOption
	}
	e.mode = cmp.Or(e.Table.Mode, s.mode)
	switch {
	case pinned && ignored == "":
		e.mode, s.unknown = strings.ToLower(pin.Value), pin.Unknown
	case pinned:
		e.meant, e.cause = true, ignored
	}
	if e.format == "hive" && e.API != facts.SaveAsTable || e.Engine == facts.Hive && e.format == "" && len(e.Spec) > 0 {
		e.mode = dynamic // whatever the setting
	}
	if _, unseen := e.Option(""); e.mode != dynamic && (unseen || s.unknown) {
		e.doubt = "Some settings or options are not in this file."
	}
	if e.API == facts.InsertInto && e.Engine == facts.Databricks && e.meant {
		e.doubt = "That is so in open-source Spark, and Databricks may differ."
	}
	switch {
	case e.replacesItsSpec():
	case e.mode == dynamic:
		e.underDynamicMode()
	case e.cause == "":
		e.explainStatic(s, pinnedLater)
	}
}

// ignoresOptions says why this API drops a write's options, if it does.
func (e *effect) ignoresOptions() string {
	_, named := e.Option("format()")
	inCatalog := strings.Count(e.Key, ".") == 2 && !strings.HasPrefix(e.Key, "spark_catalog.") && !isFiles(e.format)
	switch {
	case e.API == facts.InsertInto && !inCatalog && (!named || e.format != "delta"):
		return "insertInto drops the writer's options"
	case e.API == facts.SQL && facts.Mentions(e.Rows.Reads, e.Key):
		return "Spark drops the write's options when the query reads its own table"
	}
	return ""
}

// replacesItsSpec spots a write whose PARTITION clause or path gives the date.
func (e *effect) replacesItsSpec() bool {
	dated, static := false, len(e.Spec) > 0 && len(e.Spec) >= len(e.Table.Partitions)
	for _, entry := range e.Spec {
		if static = static && entry.Static; !entry.Static {
			continue
		}
		c := facts.Condition{Offset: entry.Offset, Column: entry.Column, Operator: "=", Value: entry.Value}
		c.Dated = c.Unit() != 0 || c.Value.IsDate() || c.Column == "" || facts.HasWord(c.Column, "snapshot", "version", "batch", "run")
		if entry.Invalid != "" {
			c.Operator, c.Dated = facts.Other, true
		}
		e.replaces, dated = append(e.replaces, c), dated || c.Dated
	}
	if dated && (static || e.mode != dynamic) || static && e.mode != dynamic && !keepsItsDate(e.Rows) {
		e.action = facts.ReplaceWhere
	}
	return e.action == facts.ReplaceWhere
}

func (e *effect) underDynamicMode() {
	_, partitionBy := e.Option("partitionBy()")
	e.doubt = ""
	switch {
	case e.API == facts.SaveAsTable && e.format != "delta":
		e.meant, e.cause = true, "saveAsTable drops and recreates the table, whatever the mode"
		if e.format == "" {
			e.doubt = "Delta does honour the mode here, and this file does not give the format."
		}
	case e.API == facts.Save && !partitionBy && e.format != "delta" && e.format != "iceberg":
		e.meant, e.cause = true, "without partitionBy there are no partitions to limit dynamic mode"
	default:
		e.action = facts.ReplacePartitions
	}
}

func (e *effect) explainStatic(s session, pinnedLater bool) {
	for _, option := range e.Options {
		for _, meant := range []string{modeOption, "replaceWhere"} {
			if !strings.EqualFold(option.Key, meant) && resembles(option.Key, meant) {
				e.meant, e.cause = true, "Spark ignores the option "+option.Key+", which should be "+meant
				if meant == modeOption && strings.EqualFold(option.Value, dynamic) {
					e.fix = rename(option, meant)
				}
				return
			}
		}
	}
	switch {
	case e.mode != "":
		e.cause = "the overwrite mode is " + e.mode
	case s.misspelt != nil:
		e.meant, e.cause = true, "Spark ignores the setting "+s.misspelt.Key+", which should be "+modeSetting
		if strings.EqualFold(s.misspelt.Value, dynamic) {
			e.fix = rename(*s.misspelt, modeSetting)
		}
	case pinnedLater:
		e.cause = "dynamic mode is set only after this write"
	default:
		e.cause = "no overwrite mode is pinned"
	}
}

func rename(setting facts.Setting, key string) *Edit {
	return &Edit{facts.Span{Start: setting.Offset, End: setting.Offset + len(setting.Key)}, setting.Key, key}
}
