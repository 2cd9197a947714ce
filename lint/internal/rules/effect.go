package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

const (
	modeSetting = "spark.sql.sources.partitionOverwriteMode"
	modeOption  = "partitionOverwriteMode"
	dynamic     = "dynamic"
)

// effect is what a write really replaces, once its modes and options are taken into account.
type effect struct {
	*facts.Write
	index    int
	action   facts.Action // never Overwrite
	replaces []facts.Condition
	format   string
	mode     string // the overwrite mode that counts, or ""
	cause    string // why an overwrite replaces everything
	doubt    string // what the file does not settle about that
	meant    bool   // the author tried to limit it
	fix      *Edit

	removals []*effect // the earlier writes that clear the way for this one
	refills  []*effect
}

// session is the settings that a write runs under.
type session struct {
	mode     string
	unknown  bool
	misspelt *facts.Setting
}

func (s session) with(setting *facts.Setting) session {
	switch {
	case setting.Key == modeSetting, setting.Key == "" && !setting.Unknown:
		return session{mode: strings.ToLower(setting.Value), unknown: setting.Unknown}
	case setting.Key == "":
		s.unknown = s.mode == ""
	case strings.EqualFold(setting.Key, "hive.insert_existing_partitions_behavior"): // Trino
		s.mode = strings.ToLower(setting.Value)
	case resembles(setting.Key, modeOption):
		s.misspelt = setting // Spark's setting names are case-sensitive, and it accepts any in silence
	}
	return s
}

// resembles reports whether a key's last part is meant to be this one.
func resembles(key, meant string) bool {
	plain := strings.NewReplacer("_", "", "-", "", ".", "").Replace(strings.ToLower(key))
	meant = strings.ToLower(meant)
	if len(plain) > 100 || !strings.ContainsAny(plain, "wW") {
		return false
	}
	last := strings.ToLower(key[strings.LastIndexByte(key, '.')+1:])
	return strings.HasSuffix(plain, meant) || levenshtein.ComputeDistance(last, meant) <= len(meant)/5 ||
		meant == strings.ToLower(modeOption) && strings.Contains(plain, "partitionoverwrite")
}

func (p *pass) resolve() {
	p.effects = make([]effect, len(p.Writes))
	sessions, next := map[int]session{}, 0
	lastPin, pinnedSomewhere := map[int]int{}, false
	for _, setting := range p.Settings {
		if setting.Key == modeSetting && strings.EqualFold(setting.Value, dynamic) {
			lastPin[setting.Session], pinnedSomewhere = setting.After, pinnedSomewhere || setting.Session != 0
		}
	}
	current := func(id int) session {
		if s, ok := sessions[id]; ok {
			return s
		}
		return sessions[0]
	}
	if p.Inherited != nil && slices.ContainsFunc(p.Writes, func(w *facts.Write) bool { return w.Action == facts.Overwrite }) {
		for _, setting := range p.Inherited() {
			sessions[0] = session{mode: sessions[0].with(&setting).mode}
		}
	}
	for i, w := range p.Writes {
		for ; next < len(p.Settings) && p.Settings[next].After <= i; next++ {
			setting := &p.Settings[next]
			sessions[setting.Session] = current(setting.Session).with(setting)
		}
		e, s := &p.effects[i], current(w.Session)
		*e = effect{Write: w, index: i, action: w.Action, replaces: w.Replaces, format: w.Table.Format}
		switch {
		case w.Action == facts.Overwrite:
			e.overwrite(s, lastPin[w.Session] > i)
			if _, own := lastPin[w.Session]; !own && pinnedSomewhere && !w.IsTask && !e.meant && s.mode == "" {
				e.doubt = "Another function sets dynamic mode, and this file does not show that it runs first."
			}
		case w.Action == facts.Append && s.mode == "overwrite":
			e.action = facts.ReplacePartitions
		}
		if e.action == facts.ReplacePartitions && w.Table.Unpartitioned {
			e.action, e.cause, e.meant = facts.ReplaceAll, "the table has no partitions to limit dynamic mode", false
			if w.Table.Clustered {
				e.cause = "a clustered table has no partitions to limit dynamic mode"
			}
		}
	}
}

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
