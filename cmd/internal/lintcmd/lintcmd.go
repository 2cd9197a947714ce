// Package lintcmd is the lint command. It must not import an engine, so that lakefill-lint stays pure Go.
package lintcmd

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lint"
)

const maxFileBytes = 64 << 20

// Commands are those that the lakefill program shares with lakefill-lint.
func Commands() []*cobra.Command { return []*cobra.Command{New("lakefill lint")} }

// New makes the command, which users call by the given words.
func New(invocation string) *cobra.Command {
	command := &cobra.Command{
		Use:   invocation[strings.LastIndex(invocation, " ")+1:] + " [PATH...]",
		Short: "Find SQL that would lose or mis-date rows in a backfill",
		Long: `Find SQL that would lose or mis-date rows in a backfill.

It reads .sql and .hql files, in the working folder if no path is given.
It exits with 1 if it finds an error, and with 0 if it finds only warnings.`,
		Example: fmt.Sprintf("  %[1]s pipelines/\n  %[1]s jobs/orders.sql --format json", invocation),
		Args:    cobra.ArbitraryArgs,
	}
	format := frame.Choice(command, "format", "text", "output", "text", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		paths, err := sqlFiles(command, args)
		if err != nil {
			return err
		}
		findings := []lint.Finding{}
		var unread error // one such file must not hide the findings in the others
		for _, path := range paths {
			data, err := frame.ReadFile(path, maxFileBytes)
			if err := command.Context().Err(); err != nil {
				return err
			}
			unread = errors.Join(unread, err)
			findings = append(findings, lint.File(path, data)...)
		}
		if err := errors.Join(unread, report(command, *format, findings, len(paths))); err != nil {
			return err
		}
		if slices.ContainsFunc(findings, func(f lint.Finding) bool { return f.Severity == lint.Error }) {
			return frame.ErrReported
		}
		return nil
	}
	return command
}

func report(command *cobra.Command, format string, findings []lint.Finding, files int) error {
	if format == "json" {
		return frame.WriteJSON(command.OutOrStdout(), map[string]any{"findings": findings})
	}
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(frame.Printable(strings.ReplaceAll(finding.String(), "\n", " ")) + "\n")
	}
	_, err := fmt.Fprint(command.OutOrStdout(), text.String())
	command.PrintErrf("%s in %s\n", english.Plural(len(findings), "finding", ""), english.Plural(files, "file", ""))
	return err
}

func isSQL(path string) bool {
	return slices.Contains([]string{".sql", ".hql"}, strings.ToLower(filepath.Ext(path)))
}

func sqlFiles(command *cobra.Command, roots []string) (paths []string, err error) {
	if len(roots) == 0 {
		roots = []string{"."}
	}
	for _, root := range roots {
		info, err := os.Stat(root)
		switch {
		case err != nil:
			return nil, frame.FileError(root, err)
		case info.IsDir():
			// The separator makes the walk follow a root that is a link.
			err = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
				isRoot := filepath.Clean(path) == filepath.Clean(root)
				switch {
				case err != nil:
					return frame.FileError(path, err)
				case entry.IsDir() && !isRoot && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
					return filepath.SkipDir
				case !entry.IsDir() && isSQL(path):
					paths = append(paths, path)
				}
				return nil
			})
		case isSQL(root):
			paths = append(paths, filepath.Clean(root))
		default:
			command.PrintErrf("%s was not checked: only .sql and .hql files are read\n", root)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}
