package config

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mostValues bounds a file with its aliases spelled out, of which each can double it.
const mostValues = 1_000_000

// aliases puts each alias's value in its place, so that no reader or check of the file need know of them.
type aliases struct {
	path  string
	sizes map[*yaml.Node]int // with all that is inside; 0 while that is being counted
}

func (a aliases) resolve(node *yaml.Node) (size int, err error) {
	a.sizes[node], size = 0, 1
	for i, written := range node.Content {
		at, child := Section{path: a.path, line: written.Line}, cmp.Or(written.Alias, written)
		inside, seen := a.sizes[child]
		if seen && inside == 0 {
			return 0, at.Error("this alias is inside the value that it stands for", "Write the value out.")
		} else if !seen {
			if inside, err = a.resolve(child); err != nil {
				return 0, err
			}
		}
		if node.Content[i], size = child, size+inside; size > mostValues {
			return 0, at.Error("with its aliases spelled out, the file is over the limit of a million values", "Use fewer aliases inside one another.")
		}
	}
	a.sizes[node] = size
	return size, a.merge(node)
}

// merge replaces each << with the keys that it brings. A mapping's own keys come first, and then those of the earliest.
func (a aliases) merge(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return nil
	}
	var pairs, brought []*yaml.Node
	taken := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		if pair[0].Tag != "!!merge" {
			pairs, taken[strings.ToLower(pair[0].Value)] = append(pairs, pair...), true
			continue
		}
		at := Section{path: a.path, line: pair[0].Line, node: pair[1]}
		for _, source := range at.Items() {
			if !source.HasKeys() {
				return at.Error("<< takes keys with values", "Give it an alias of those, as in <<: *defaults.")
			}
			brought = append(brought, source.node.Content...)
		}
	}
	for pair := range slices.Chunk(brought, 2) {
		if key := strings.ToLower(pair[0].Value); !taken[key] {
			pairs, taken[key] = append(pairs, pair...), true
		}
	}
	node.Content = pairs
	return nil
}
