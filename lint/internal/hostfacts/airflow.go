package hostfacts

import (
	"cmp"
	"strings"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/lint/internal/source"
	"github.com/lakefill/lakefill/lint/internal/sqlfacts"
)

// airflowDates says how many days each name is from the logical date, on a daily schedule.
var airflowDates = map[string]int{
	"ds": 0, "ds_nodash": 0, "ts": 0, "logical_date": 0, "execution_date": 0, "data_interval_start": 0,
	"data_interval_end": 1, "next_ds": 1, "next_ds_nodash": 1, "next_execution_date": 1, "tomorrow_ds": 1, "tomorrow_ds_nodash": 1,
	"prev_ds": -1, "prev_ds_nodash": -1, "prev_execution_date": -1, "yesterday_ds": -1, "yesterday_ds_nodash": -1,
}

func logicalDate(days, at int) *value {
	v := named("ds", at)
	v.point = v.point.Add(days, facts.Day)
	return v
}

func (p *Program) schedule(args *arguments) {
	s := facts.Schedule{Offset: args.at, Capped: args.spread || args.get(-1, "max_active_runs") != nil}
	for i, key := range args.keys {
		if key.word() == "catchup" {
			s.Offset, s.Catchup = key.at, args.named[i].word() == "true"
		}
	}
	s.Capped = s.Capped || args.get(-1, "default_args").entry("depends_on_past").word() == "true"
	p.file.Schedules = append(p.file.Schedules, s)
}

func (p *Program) callTask(c *closure, args *arguments) (result *value) {
	rendered := *args
	rendered.positional, rendered.named, rendered.spread = p.renderAll(args.positional), p.renderAll(args.named), true
	p.InSession(true, func() { result = p.enter(c, nil, &rendered) })
	return result
}

func (p *Program) renderAll(values []*value) (rendered []*value) {
	for _, v := range values {
		if v.kind == text {
			if code := p.code(v); isTemplate(code.Text.S) {
				v = textOf(leaf(p.render(p.parseTemplate(code), variant{})), v.at)
			}
		}
		rendered = append(rendered, v)
	}
	return rendered
}

// airflowCall follows DAGs and operators. Each task is a session.
func (p *Program) airflowCall(_ *value, name string, args *arguments) *value {
	switch {
	case name == "DAG":
		p.schedule(args)
	case strings.HasSuffix(name, "Operator"):
		p.InSession(true, func() { p.operator(name, args) })
	default:
		return nil
	}
	return named(name, args.at)
}

func (p *Program) operator(class string, args *arguments) {
	outer := p.scope
	p.scope = &scope{outer: outer, values: map[string]*value{"params": args.get(-1, "params")}}
	defer func() { p.scope = outer }()

	if conf := cmp.Or(args.get(-1, "conf", "spark_conf"), args.get(-1, "new_cluster").entry("spark_conf")); conf != nil && conf.kind == dict {
		p.sessionCall(named("conf", conf.at), "setAll", &arguments{positional: []*value{conf}})
	} else if conf != nil && conf.kind == text {
		p.setFromWords(p.code(conf).Text)
	}
	if callable := args.get(-1, "python_callable"); callable != nil && callable.kind == function && !callable.closure.active && p.fuel > 0 {
		call := &arguments{at: args.at, spread: true, positional: p.renderAll(args.get(-1, "op_args").elements())}
		if keywords := args.get(-1, "op_kwargs"); keywords != nil && keywords.kind == dict {
			call.keys, call.named = keywords.keys, p.renderAll(keywords.items)
		}
		p.enter(callable.closure, nil, call)
		return
	}
	for _, passed := range []*value{args.get(-1, "application_args", "notebook_params", "python_params"), args.get(-1, "notebook_task").entry("base_parameters")} {
		if passed != nil {
			p.HandOver(p.sqlList(p.renderAll(passed.items[:min(len(passed.items), maxItems)]), p.sqlValue).taints)
		}
	}
	engine := cmp.Or(facts.EngineNamedIn(class), facts.EngineNamedIn(args.get(-1, "conn_id").word()))
	query := args.get(-1, "configuration").entry("query")
	command := args.get(-1, "bash_command")
	inShell := p.shellSQL(command)
	if inShell != nil {
		engine = facts.EngineNamedIn(command.rope.opening(40))
	}
	sql := cmp.Or(args.get(-1, "sql", "hql"), query.entry("query"), inShell)
	target := cmp.Or(args.get(-1, "destination_dataset_table"), query.entry("destinationTable").entry("tableId"))
	if disposition := cmp.Or(args.get(-1, "write_disposition"), query.entry("writeDisposition")); sql != nil && target != nil && disposition != nil {
		p.bigQueryJob(*p.execute(sql, "", facts.BigQuery).rows, p.renderAll([]*value{target})[0], disposition.option(), disposition.at)
		return
	}
	if path := sql.word(); strings.HasSuffix(path, ".sql") && !strings.Contains(path, " ") {
		sql = p.borrow(path, sql.at)
	}
	p.runTogether(sql.elements(), args, engine)
}

// shellSQL finds the statements in spark-sql --conf k=v -e "...", and takes note of the settings.
func (p *Program) shellSQL(command *value) *value {
	if command == nil || command.kind != text {
		return nil
	}
	code := p.code(command)
	line := code.Text.S
	start := max(strings.Index(line, ` -e "`), strings.Index(line, ` -c "`))
	if end := strings.LastIndexByte(line, '"'); start < 0 || end <= start+len(` -e "`) {
		return nil
	}
	p.setFromWords(code.Text.Slice(0, start))
	code.Text = code.Text.Slice(start+len(` -e "`), strings.LastIndexByte(line, '"'))
	return textOf(leaf(code), command.at)
}

// setFromWords reads the key=value pairs of a command line, or of a list with commas.
func (p *Program) setFromWords(line source.Text) {
	at := 0
	for word := range strings.FieldsFuncSeq(line.S, func(r rune) bool { return strings.ContainsRune(" ,\n\"'", r) }) {
		at += strings.Index(line.S[at:], word)
		if key, setTo, ok := strings.Cut(word, "="); ok && key != "" {
			p.sql.Set(facts.Setting{Offset: line.Origin(at), Key: key, Value: setTo})
		}
	}
}

// borrow gives the SQL of a file that a task names, as if it stood where its name does. The session's
// writes from here on only serve to find what goes wrong between tasks: the file has its own findings.
func (p *Program) borrow(path string, at int) *value {
	if p.ReadSibling == nil {
		return nil
	}
	sql, found := p.ReadSibling(path)
	if !found {
		return nil
	}
	p.sql.Borrowed = true
	p.textFuel += 2 * len(sql)
	return textOf(leaf(sqlfacts.Code{Text: source.At(sql, at)}), at)
}

// HandOver records clock values that are passed to a program which is not in the file.
func (p *Program) HandOver(taints []facts.Taint) {
	if len(taints) > 0 {
		w := &facts.Write{Offset: taints[0].Offset, Action: facts.Query, Name: "${table}", Rows: facts.Rows{Choosers: asFallback(taints)}}
		p.sql.Record(w, nil)
	}
}
