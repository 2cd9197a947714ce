package lintcmd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lint"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// findFiles lists what to lint. A file that is named is linted even if git ignores it.
func (r *run) findFiles(roots []string) (paths []string, err error) {
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		if root == standardInput {
			paths = append(paths, root)
			continue
		}
		info, err := os.Stat(root)
		switch {
		case err != nil:
			return nil, frame.FileError(root, err)
		case info.IsDir():
			absolute, _ := filepath.Abs(root) // Stat has shown that there is a working folder
			if paths, err = walk(paths, root, absolute, inheritedIgnores(absolute)); err != nil {
				return nil, err
			}
		case lint.Reads(root):
			paths = append(paths, filepath.Clean(root))
		default:
			r.PrintErrf("%s was not checked: only SQL, Python, Scala, notebooks, YAML and spark-defaults.conf are read\n", frame.Printable(root))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func walk(paths []string, dir, absolute string, ignores patterns) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, frame.FileError(dir, err)
	}
	for _, entry := range entries {
		switch entry.Name() {
		case "pyvenv.cfg":
			return paths, nil
		case ".gitignore":
			ignores = ignores.withFile(absolute, filepath.Join(absolute, entry.Name()))
		}
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.IsDir() && (name[0] == '.' || name == "node_modules" || name == "dbt_packages"), !entry.IsDir() && !lint.Reads(name):
		case len(ignores) > 0 && ignores.match(filepath.Join(absolute, name), entry.IsDir()):
		case entry.IsDir():
			if paths, err = walk(paths, filepath.Join(dir, name), filepath.Join(absolute, name), ignores); err != nil {
				return nil, err
			}
		case entry.Type().IsRegular() || isLinkToFile(filepath.Join(dir, name)):
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, nil
}

func isLinkToFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// inheritedIgnores are those of the folders above this one in its repository.
func inheritedIgnores(dir string) (ignores patterns) {
	var above []string
	for at := dir; ; at = filepath.Dir(at) {
		if _, err := os.Stat(filepath.Join(at, ".git")); err == nil {
			ignores = ignores.withFile(at, filepath.Join(at, ".git", "info", "exclude"))
			break
		} else if at == filepath.Dir(at) {
			return nil
		}
		above = append(above, filepath.Dir(at))
	}
	for _, at := range slices.Backward(above) {
		ignores = ignores.withFile(at, filepath.Join(at, ".gitignore"))
	}
	return ignores
}

// patterns are lines as .gitignore has them. The last one that matches counts.
type patterns []pattern

type pattern struct {
	base, glob               string
	anchored, dirs, negation bool
}

func (all patterns) withFile(base, path string) patterns {
	data, _ := frame.ReadFile(path, 1<<20) // git too passes over one that it cannot read
	for line := range strings.Lines(token.Decode(data)) {
		if line = strings.TrimRight(line, " \t\n"); line != "" && line[0] != '#' {
			all = all.with(base, strings.NewReplacer("{", `\{`, "}", `\}`).Replace(line))
		}
	}
	return all
}

func (all patterns) with(base, line string) patterns {
	p := pattern{base: strings.TrimSuffix(base, string(filepath.Separator)) + string(filepath.Separator)}
	line, p.negation = strings.CutPrefix(line, "!")
	line, p.dirs = strings.CutSuffix(line, "/")
	p.glob, p.anchored = strings.TrimPrefix(strings.TrimPrefix(line, "./"), "/"), strings.Contains(line, "/")
	if strings.HasSuffix(p.glob, "/**") {
		p.glob += "/*" // what is inside, and not the folder itself
	}
	return append(slices.Clip(all), p)
}

func (all patterns) match(path string, isDir bool) bool {
	for _, p := range slices.Backward(all) {
		name, inside := strings.CutPrefix(path, p.base)
		if !p.anchored {
			name = filepath.Base(name)
		}
		if inside && (isDir || !p.dirs) && doublestar.MatchUnvalidated(p.glob, filepath.ToSlash(name)) {
			return !p.negation
		}
	}
	return false
}

// cover reports whether they match a file or a folder above it.
func (all patterns) cover(path string) bool {
	for isDir := false; len(all) > 0 && path != filepath.Dir(path); path, isDir = filepath.Dir(path), true {
		if all.match(path, isDir) {
			return true
		}
	}
	return false
}
