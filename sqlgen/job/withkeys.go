package job

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// HeaderKeys lists the keys that a header may have.
func HeaderKeys() []string { return slices.Sorted(maps.Keys(headerKeys)) }

// WithKeys gives a job's text with these keys in its header, in the place of any that it has of the same names.
// The header is written on one line, so the query keeps its line numbers. The values are read later, by [Parse].
func WithKeys(path string, data []byte, keys map[string]json.RawMessage) ([]byte, error) {
	source := token.Decode(data)
	if len(keys) == 0 {
		return []byte(source), nil
	}
	// A header would make any file pass for a job.
	if err := checkKindOfFile(path, data); err != nil {
		return nil, err
	}
	// A broken header is reported on its own lines.
	if _, err := ParseOutline(path, source); err != nil {
		return nil, err
	}

	if _, hasHeader := findHeader(source); !hasHeader {
		source = "/* lakefill */ " + source
	}
	place, _ := findHeader(source)
	own := source[place.start:place.end]
	pairs, err := pairsWith(asPlainSpaces(own), keys)
	if err != nil {
		return nil, &InputError{Path: path, Cause: "the job's keys cannot be read: " + err.Error()}
	}
	lineBreaks := strings.Repeat("\n", strings.Count(own, "\n"))
	header := onOneLine(&yaml.Node{Kind: yaml.MappingNode, Content: pairs})
	return []byte(source[:place.start] + " " + header + lineBreaks + source[place.end:]), nil
}

// pairsWith gives the names and values of a header, in turn, once the keys have been put in.
func pairsWith(header string, keys map[string]json.RawMessage) ([]*yaml.Node, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(header), &document); err != nil {
		return nil, err
	}
	var pairs []*yaml.Node
	for _, mapping := range document.Content {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if keys[strings.ToLower(pair[0].Value)] == nil {
				pairs = append(pairs, pair...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		var value yaml.Node
		if err := yaml.Unmarshal(keys[name], &value); err != nil {
			return nil, err
		}
		pairs = append(pairs, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: name}, value.Content[0])
	}
	return pairs, nil
}

// withoutCommentMarks keeps a text from opening or closing a comment.
var withoutCommentMarks = strings.NewReplacer("/", `\x2F`).Replace

// onOneLine writes YAML in its flow style. A YAML writer would break long lines, and leave a comment's end as it is.
func onOneLine(node *yaml.Node) string {
	var items []string
	switch node.Kind {
	case yaml.AliasNode: // which may stand inside its own anchor, and so is followed only to a single value
		return withoutCommentMarks(strconv.Quote(node.Alias.Value))
	case yaml.SequenceNode:
		for _, item := range node.Content {
			items = append(items, onOneLine(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case yaml.MappingNode:
		for pair := range slices.Chunk(node.Content, 2) {
			items = append(items, onOneLine(pair[0])+": "+onOneLine(pair[1]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	if node.ShortTag() == "!!null" {
		return node.Value
	}
	return withoutCommentMarks(strconv.Quote(node.Value))
}
