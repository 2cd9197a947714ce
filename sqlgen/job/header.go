package job

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Outline is what a job file says of itself, whether or not it is complete enough to run.
type Outline struct {
	HasHeader  bool
	QueryStart int // the offset past the header
	Audit      []string
	Table      []string
	IsByValue  bool     // its grain is value, so :value is its slice marker
	Scoped     []string // the columns that its where names
}

// ParseOutline reads the header of decoded text, if it has one, and nothing else.
func ParseOutline(path, source string) (Outline, error) {
	if IsProgramFile(path) && !meansProgram(source) {
		return Outline{QueryStart: len(source)}, nil
	}
	j := &Job{Path: path, source: source, keyLines: map[string]int{}}
	err := j.readHeader()
	outline := Outline{
		HasHeader:  j.bodyStart > 0,
		QueryStart: j.bodyStart,
		Audit:      j.Audit,
		Table:      j.Table,
		IsByValue:  j.Grain == Value,
		Scoped:     j.scope.Columns(),
	}
	return outline, err
}

// headerOpening matches "/* lakefill" and what shows it to be no ordinary comment: a line's end, "*/" or a key.
// The YAML starts with that, its one group.
var headerOpening = regexp.MustCompile(`(?i)^/\*+\s*lakefill[ \t\x{A0}]*:?[ \t]*(\n|\*/|[a-z_]+[ \t]*:|\{"[a-z_]+":)`)

// headerPlace is where a header's YAML is in its file.
type headerPlace struct {
	start, end int
	isUnclosed bool // start is then that of the comment, and there is no end
}

// findHeader looks among the comments that open the file.
func findHeader(source string) (headerPlace, bool) {
	rest := source
	for {
		rest = strings.TrimLeft(rest, " \t\n\f\u00A0")
		at := len(source) - len(rest)
		var closer string
		switch {
		case strings.HasPrefix(rest, "--"):
			closer = "\n"
		case strings.HasPrefix(rest, "/*"):
			closer = "*/"
		default:
			return headerPlace{}, false
		}
		const openerLength = 2
		comment, after, isClosed := strings.Cut(rest[openerLength:], closer)
		opening := headerOpening.FindStringSubmatchIndex(rest)
		switch {
		case opening != nil && isClosed:
			yamlStart := opening[2]
			return headerPlace{start: at + yamlStart, end: at + openerLength + len(comment)}, true
		case opening != nil:
			return headerPlace{start: at, isUnclosed: true}, true
		case !isClosed:
			return headerPlace{}, false
		}
		rest = after
	}
}

// asPlainSpaces mends the indentation that editors and pasted text bring, which YAML refuses.
var asPlainSpaces = strings.NewReplacer("\t", "  ", "\u00A0", " ").Replace

func (j *Job) readHeader() error {
	if IsProgramFile(j.Path) {
		return j.readProgramFile()
	}
	place, found := findHeader(j.source)
	if !found {
		return nil
	}
	if place.isUnclosed {
		return j.errorAt(place.start, "the header is never closed", "End it with */ on a line of its own.")
	}
	j.bodyStart = place.end + len("*/")

	// Leading blank lines make YAML's line numbers those of the file.
	firstLine, _ := token.Position(j.source, place.start)
	text := strings.Repeat("\n", firstLine-1) + asPlainSpaces(j.source[place.start:place.end])
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return j.yamlError(err, firstLine)
	}
	if len(document.Content) == 0 {
		return nil
	}
	return j.readKeys(document.Content[0], headerKeys)
}

var yamlErrorPrefix = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// yamlError places the parser's error on the line that it names, or else on the header's first.
func (j *Job) yamlError(err error, firstLine int) error {
	line := firstLine
	if match := yamlErrorPrefix.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		line, _ = strconv.Atoi(match[1])
	}
	return &InputError{
		Path:   j.Path,
		Line:   line,
		Cause:  "the header is not YAML: " + yamlErrorPrefix.ReplaceAllString(err.Error(), ""),
		Remedy: `Write one "key: value" a line, and put a value in single quotes if it starts with a symbol.`,
	}
}

// readKeys reads a mapping into the job: the whole header, or what stands under checks or valid.
func (j *Job) readKeys(mapping *yaml.Node, known map[string]headerKey) error {
	if mapping.Kind != yaml.MappingNode {
		return j.errorOn(mapping, "expected keys with values", `Write one "key: value" a line, with a space after the colon.`)
	}
	for pair := range slices.Chunk(mapping.Content, 2) {
		if err := j.readKey(pair[0], pair[1], known); err != nil {
			return err
		}
	}
	return nil
}

func (j *Job) readKey(written, value *yaml.Node, known map[string]headerKey) error {
	name := strings.ToLower(written.Value)
	key, isKnown := known[name]
	if !isKnown {
		return j.errorOn(written, fmt.Sprintf("unknown key %q", written.Value), Suggest(name, slices.Sorted(maps.Keys(known))))
	}
	if firstLine, isRepeated := j.keyLines[name]; isRepeated {
		return j.errorOn(written, fmt.Sprintf("%s is already set on line %d", name, firstLine), "Keep one of the two.")
	}
	j.keyLines[name] = written.Line

	err := key.read(j, value)
	if _, hasLine := errors.AsType[*InputError](err); err == nil || hasLine {
		return err
	}
	return j.errorOn(written, name+": "+err.Error(), key.remedy)
}

func (j *Job) errorOn(node *yaml.Node, cause, remedy string) error {
	return &InputError{Path: j.Path, Line: node.Line, Cause: cause, Remedy: remedy}
}
