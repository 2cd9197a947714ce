package frontend

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/lint/internal/facts"
	"github.com/lakefill/lakefill/lint/internal/hostfacts"
)

func (f *yamlFile) settings(conf *yaml.Node) (settings []facts.Setting) {
	f.entries(conf, func(key, value *yaml.Node) {
		if key != nil && value.Kind == yaml.ScalarNode {
			settings = append(settings, facts.Setting{Offset: f.scalar(key).Origin(0), Key: key.Value, Value: value.Value, Unknown: strings.Contains(value.Value, "${")})
		}
	})
	return settings
}

// task is one of a Databricks job's, with its cluster's settings.
type task struct {
	node     *yaml.Node
	job      int
	settings []facts.Setting
}

func (f *yamlFile) tasks() (tasks []task) {
	jobs := 0
	visit := func(_ string, job *yaml.Node) bool {
		list := f.get(job, "tasks")
		if list == nil || list.Kind != yaml.SequenceNode {
			return true
		}
		jobs++
		clusters := map[string]*yaml.Node{}
		f.entries(f.get(job, "job_clusters"), func(_, cluster *yaml.Node) {
			if key := f.get(cluster, "job_cluster_key"); key != nil {
				clusters[key.Value] = cluster
			}
		})
		f.entries(list, func(_, node *yaml.Node) {
			cluster := node
			if key := f.get(node, "job_cluster_key"); key != nil {
				cluster = clusters[key.Value]
			}
			t := task{node, jobs, f.settings(f.get(cluster, "new_cluster", "spark_conf"))}
			if definition := f.get(cluster, "new_cluster"); definition != nil && definition.Kind == yaml.ScalarNode {
				t.settings = []facts.Setting{{Offset: f.offset(definition), Unknown: true}} // a variable
			}
			tasks = append(tasks, t)
		})
		return false
	}
	for _, document := range f.documents {
		if visit("", document) {
			f.walk(document, 0, visit)
		}
	}
	return tasks
}

func namesFile(key string) bool {
	return key == "path" || key == "notebook_path" || key == "python_file"
}

func (d *Document) readYAML() {
	lower := strings.ToLower(d.text)
	if !strings.Contains(lower, "task_key") && !strings.Contains(lower, "overwrite") && !strings.Contains(lower, "insert into") {
		return
	}
	f, err := parseYAML(d.text)
	if err != nil && !strings.Contains(d.text, "{{-") && !strings.Contains(d.text, "{%") {
		d.CannotRead(0, "this is not valid YAML ("+strings.TrimPrefix(err.Error(), "yaml: ")+"), so it was not checked in full. Check its indentation and quotes.")
	}
	for i, start := range f.lineStarts[:len(f.lineStarts)-1] {
		if line := d.text[start:f.lineStarts[i+1]]; strings.Contains(line, "#") {
			d.AddComment(start+strings.IndexByte(line, '#'), strings.TrimSpace(line[strings.IndexByte(line, '#'):]))
		}
	}
	tasks, inTasks := f.tasks(), map[*yaml.Node]bool{}
	for _, t := range tasks {
		inTasks[t.node] = true
		d.sql.Engine, d.sql.Branch = facts.Databricks, &facts.Branch{Choice: len(d.text) + 1, Arm: t.job} // jobs have nothing to do with each other
		d.program.InSession(true, func() { d.readTask(f, t) })
	}
	d.sql.Engine, d.sql.Branch = d.known.Engine, nil
	for _, document := range f.documents {
		f.walk(document, 0, func(key string, value *yaml.Node) bool {
			if slices.Contains([]string{"spark_conf", "sparkConf", "configuration", "conf"}, key) {
				d.program.InSession(true, func() { d.set(f.settings(value)) })
			} else if isSQL(value) {
				d.program.InSession(false, func() { d.runScalar(f, value) })
			}
			return !inTasks[value]
		})
	}
}

func (d *Document) set(settings []facts.Setting) {
	for _, setting := range settings {
		d.sql.Set(setting)
	}
}

func isSQL(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && hostfacts.LooksLikeSQL(strings.ToLower(node.Value[:min(len(node.Value), 2000)]))
}

func (d *Document) runScalar(f *yamlFile, node *yaml.Node) {
	if f.fuel -= len(node.Value); f.fuel > 0 {
		text := f.scalar(node)
		d.program.RunSQL(text)
		d.Statements = append(d.Statements, facts.Span{Start: f.offset(node), End: text.Origin(len(text.S)-1) + 1})
	}
}

func (d *Document) readTask(f *yamlFile, t task) {
	d.set(t.settings)
	var file *yaml.Node
	f.walk(t.node, 0, func(key string, value *yaml.Node) bool {
		switch {
		case isSQL(value):
			d.runScalar(f, value)
		case namesFile(key) && strings.HasSuffix(strings.ToLower(value.Value), ".sql"):
			file = value
		case strings.Contains(value.Value, "{{") && facts.GrainOf(strings.ToLower(key)) > facts.Instant:
			d.program.HandOver(d.program.ClocksIn(f.scalar(value)))
		}
		return true
	})
	if file != nil {
		d.program.RunBorrowed(file.Value, f.offset(file))
	}
}
