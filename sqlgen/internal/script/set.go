package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Setting is a SET of one of the engine's own keys.
type Setting struct {
	Key, Value string // as they are written, with their templates
	Line       int
	// FollowsView means that a view was defined before it.
	FollowsView bool
}

var (
	// assignment matches what follows SET. Its groups are the variable's namespace, the key and the value.
	assignment = regexp.MustCompile(`(?is)^(?:(hivevar|hiveconf|system|env):)?([\w.$-]+)\s*(?:=|\sTO\s)\s*(.*)$`)
	// reference matches ${name}, whose one group is the name.
	reference = regexp.MustCompile(`\$\{(?:(?i:hivevar|hiveconf|sparkconf|spark):)?([\w.-]+)\}`)
	zoneKeys  = []string{"timezone", "spark.sql.session.timezone", "hive.local.time.zone"}
)

// expand puts the text of the script's own variables in their places. That text is the script's, and so may be any SQL.
func (r *reader) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(template string) string {
		if value, isSet := r.variables[reference.FindStringSubmatch(template)[1]]; isSet {
			return value
		}
		return template
	})
}

func (r *reader) isReferenced(name string) bool {
	return slices.ContainsFunc(reference.FindAllStringSubmatch(r.text, -1), func(match []string) bool { return match[1] == name })
}

// readSet reads what follows SET: a variable, the time zone, the schema or a setting.
func (r *reader) readSet(s *statement) error {
	if r.hasWritten {
		return nil
	}
	if s.token(s.at+1).Kind == token.Word {
		s.acceptAny("LOCAL", "SESSION", "GLOBAL")
	}
	if s.accept("TIME", "ZONE") {
		return r.setZone(Fragment{Text: s.oneLine(s.rest()), Line: s.Line})
	}
	match := assignment.FindStringSubmatch(s.oneLine(s.rest()))
	if match == nil {
		return s.errorAt(0, "lakefill cannot keep this SET to the script's query",
			"It takes SET key=value. Remove the statement. "+commandRemedy)
	}
	namespace := strings.ToLower(match[1])
	key, value := match[2], match[3]

	isVariable := namespace == "hivevar" || r.isReferenced(key)
	isOverridden := r.IsBound(key) && !strings.Contains(value, "{")
	if isVariable && !isOverridden {
		r.variables[key] = value
	}
	switch {
	case namespace == "hivevar", isVariable && !strings.Contains(key, "."):
		return nil
	case slices.Contains(zoneKeys, strings.ToLower(key)):
		return r.setZone(Fragment{Text: value, Line: s.Line})
	case strings.EqualFold(key, "search_path"):
		path, err := r.Fill(Fragment{Text: value, Line: s.Line})
		if err != nil {
			return err
		}
		r.usePath(path)
	}
	r.script.Settings = append(r.script.Settings, Setting{Key: key, Value: value, Line: s.Line, FollowsView: len(r.script.Views) > 0})
	return nil
}

func (r *reader) setZone(value Fragment) error {
	quoted, err := r.Fill(Fragment{Text: "'" + unquoted(value.Text) + "'", Line: value.Line})
	r.script.Zone = Fragment{Text: unquoted(quoted), Line: value.Line}
	return err
}

// usePath takes a search path of one schema for a USE. Among several only the engine can find a source, and the write goes to the first.
func (r *reader) usePath(path string) {
	var schemas []string
	for written := range strings.SplitSeq(path, ",") {
		if schema := unquoted(strings.TrimSpace(written)); schema != "$user" {
			schemas = append(schemas, schema)
		}
	}
	r.schema, r.firstOfPath = nil, nil
	switch {
	case len(schemas) == 1:
		r.schema = schemas
	case len(schemas) > 1:
		r.firstOfPath = schemas[:1]
	}
}

func unquoted(value string) string { return strings.Trim(value, `'"`) }
