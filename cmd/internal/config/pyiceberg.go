package config

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// PyIceberg is the catalogs of a .pyiceberg.yaml and of the PYICEBERG_CATALOG__ variables.
type PyIceberg struct {
	Path      string // "" if there is no file
	sections  map[string]Section
	variables map[string]map[string]string
}

// LoadPyIceberg reads the file that PyIceberg would: the first in PYICEBERG_HOME, the home folder and the working folder.
func LoadPyIceberg() (p PyIceberg, err error) {
	p.variables = map[string]map[string]string{}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		path, isOurs := strings.CutPrefix(strings.ToLower(name), "pyiceberg_catalog__")
		catalog, key, hasKey := strings.Cut(strings.NewReplacer("__", ".", "_", "-").Replace(path), ".")
		if !isOurs || !hasKey || value == "" {
			continue
		}
		if p.variables[catalog] == nil {
			p.variables[catalog] = map[string]string{}
		}
		p.variables[catalog][key] = value
	}
	home, _ := os.UserHomeDir()
	for _, dir := range []string{os.Getenv("PYICEBERG_HOME"), home, "."} {
		path := filepath.Join(dir, ".pyiceberg.yaml")
		if info, err := os.Stat(path); dir == "" || err != nil || info.IsDir() {
			continue
		}
		document, err := read(path)
		if err != nil {
			return p, err
		}
		top, err := document.Keys()
		if len(top) > 0 {
			p.Path = path
			p.sections, err = top["catalog"].Keys()
		}
		if len(top) > 0 || err != nil {
			return p, err
		}
	}
	return p, nil
}

// Names lists the catalogs.
func (p PyIceberg) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.sections)), maps.Keys(p.variables))
	slices.Sort(names)
	return slices.Compact(names)
}

// Has reports whether there is a catalog of this name, in any letter case.
func (p PyIceberg) Has(name string) bool { return slices.Contains(p.Names(), strings.ToLower(name)) }

// Section is where the file describes a catalog, if it does.
func (p PyIceberg) Section(name string) (Section, bool) {
	section, ok := p.sections[strings.ToLower(name)]
	return section, ok
}

// Properties gives a catalog's, with the variables over the file.
func (p PyIceberg) Properties(name string) (map[string]string, error) {
	section, _ := p.Section(name)
	properties, err := section.flatten(Section.literal)
	if err != nil {
		return nil, err
	}
	maps.Copy(properties, p.variables[strings.ToLower(name)])
	properties["name"] = name
	return properties, nil
}

// literal gives a value as PyIceberg reads it, where ${NAME} is only text. No list means anything to lakefill.
func (s Section) literal() (string, error) {
	if s.isAbsent() || s.node.Kind != yaml.ScalarNode {
		return "", nil
	}
	return s.node.Value, nil
}
