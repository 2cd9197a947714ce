package python

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

// valuesFor spells an argument as the texts that a flag is given, one for each time that it is repeated.
func valuesFor(flag *pflag.Flag, value any) ([]string, error) {
	switch value := value.(type) {
	case map[string]any:
		return assignmentsFor(flag, value)
	case []any:
		return listFor(flag, value)
	}
	text, err := textOf(value)
	return []string{text}, err
}

// errNoScope is for a where that is empty. Leaving it out would replace the whole of each slice.
var errNoScope = errors.New("it is empty, and so chooses no rows; for whole slices, leave it out")

// assignmentsFor spells a dict as NAME=VALUE, once for each of a name's values.
func assignmentsFor(flag *pflag.Flag, byName map[string]any) ([]string, error) {
	if _, repeats := flag.Value.(pflag.SliceValue); !repeats {
		return nil, errors.New("it takes no dict")
	}
	if len(byName) == 0 && flag.Name == "where" {
		return nil, errNoScope
	}
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		items, isList := byName[name].([]any)
		if !isList {
			items = []any{byName[name]}
		}
		texts, err := textsOf(items)
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		case strings.Contains(name, "="):
			return nil, fmt.Errorf("the name %s has an equals sign", name)
		case len(texts) == 0:
			return nil, fmt.Errorf("the list for %s is empty", name)
		case len(texts) > 1 && flag.Name != "where" && flag.Name != "allow":
			return nil, fmt.Errorf("%s takes one value, and not a list", name)
		}
		for _, text := range texts {
			assignments = append(assignments, name+"="+text)
		}
	}
	return assignments, nil
}

func listFor(flag *pflag.Flag, items []any) ([]string, error) {
	texts, err := textsOf(items)
	_, repeats := flag.Value.(pflag.SliceValue)
	switch {
	case err != nil:
		return nil, err
	case len(texts) == 0 && flag.Name == "where":
		return nil, errNoScope
	case repeats:
		return texts, nil
	case flag.Name == "values":
		// In quotes, a value's commas and leading @ are only text.
		for i, text := range texts {
			texts[i] = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
	}
	return []string{strings.Join(texts, ",")}, nil
}

func textsOf(items []any) ([]string, error) {
	texts := make([]string, len(items))
	for i, item := range items {
		text, err := textOf(item)
		if err != nil {
			return nil, err
		}
		texts[i] = text
	}
	return texts, nil
}

func textOf(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case json.Number:
		return value.String(), nil
	case bool:
		return strconv.FormatBool(value), nil
	case nil:
		return "", errors.New("expected a value in the place of None")
	}
	return "", errors.New("expected one value in the place of a list or a dict")
}
