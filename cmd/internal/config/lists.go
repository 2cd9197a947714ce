package config

import (
	"maps"
	"slices"
)

// List gives a list of values, or one value alone. It is nil only if the key is absent.
func (s Section) List() ([]string, error) {
	if s.isAbsent() {
		return nil, nil
	}
	items := s.Items()
	texts := make([]string, len(items))
	for i, item := range items {
		var err error
		if texts[i], err = item.Text(); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// Each reads the section's entries in the order of the file, with their keys as written.
func (s Section) Each(read func(key string, value Section) error) error {
	entries, err := s.entries()
	if err != nil {
		return err
	}
	inOrder := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return slices.Compare([]int{entries[a].line, entries[a].node.Column}, []int{entries[b].line, entries[b].node.Column})
	})
	for _, key := range inOrder {
		if err := read(key, entries[key]); err != nil {
			return err
		}
	}
	return nil
}
