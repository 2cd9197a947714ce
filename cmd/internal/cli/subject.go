package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// maxFolderFiles bounds the SQL files of a pipeline's folder.
const maxFolderFiles = 2000

// subject is what plan or run was given: one job, one job in its pipeline, or a whole pipeline.
type subject struct {
	dir   string
	named *sqlgen.Job   // nil if the folder was named
	jobs  []*sqlgen.Job // of a pipeline, with the named one
}

func (s subject) isPipeline() bool { return s.jobs != nil }

func (s subject) path() string {
	if s.named != nil {
		return s.named.Path
	}
	return s.dir
}

func (f *backfillFlags) loadSubject(command *cobra.Command, path string) (s subject, err error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		s.dir = path
	} else if s.named, err = f.load(path); err != nil {
		return s, err
	} else if s.dir = filepath.Dir(path); !f.downstream {
		return s, nil
	}
	if s.named == nil && f.partition != "" {
		return s, &sqlgen.InputError{Cause: "--partition is for one job, and " + path + " is a folder", Remedy: "Put it in each job's header."}
	}
	paths, err := sqlFilesIn(s.dir, s.named)
	for i := 0; i < len(paths) && err == nil; i++ {
		var job *sqlgen.Job
		if job, err = f.loadBeside(paths[i]); job != nil {
			s.jobs = append(s.jobs, job)
		} else if err == nil {
			command.PrintErrln(frame.Printable("warning: " + paths[i] + " has no /* lakefill header, so it is not part of the pipeline"))
		}
	}
	if nested, _ := filepath.Glob(filepath.Join(s.dir, "*", "*.sql")); len(nested) > 0 && err == nil {
		if job, _ := f.loadBeside(nested[0]); job != nil {
			command.PrintErrln(frame.Printable("warning: jobs in subfolders, such as " + nested[0] + ", are not part of the pipeline"))
		}
	}
	if s.named != nil {
		s.jobs = append([]*sqlgen.Job{s.named}, s.jobs...)
	} else if err == nil && s.jobs == nil {
		err = &sqlgen.InputError{Path: path, Cause: "this folder holds no job", Remedy: "Put each job in it as a .sql file that starts with a /* lakefill ... */ header."}
	}
	return s, err
}

// sqlFilesIn leaves out hidden files, such as an editor's, and the named job.
func sqlFilesIn(dir string, named *sqlgen.Job) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, frame.FileError(dir, err)
	}
	var own os.FileInfo
	if named != nil {
		own, _ = os.Stat(named.Path)
	}
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); strings.EqualFold(filepath.Ext(path), ".sql") && !strings.HasPrefix(entry.Name(), ".") {
			if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() && !os.SameFile(info, own) {
				paths = append(paths, path)
			}
		}
	}
	if len(paths) > maxFolderFiles {
		return nil, &sqlgen.InputError{Path: dir, Cause: fmt.Sprintf("this folder holds %d SQL files, over the limit of 2,000 for a pipeline", len(paths)), Remedy: "Give the jobs a folder of their own."}
	}
	return paths, nil
}

// loadBeside gives nil for a file with no header.
func (f *jobFlags) loadBeside(path string) (*sqlgen.Job, error) {
	data, err := frame.ReadFile(path, sqlgen.MaxJobBytes)
	if err != nil {
		return nil, err
	}
	if outline, err := sqlgen.ParseOutline(path, token.Decode(data)); err != nil || !outline.HasHeader {
		return nil, err
	}
	return f.parseBeside(path, data)
}

// parseBeside leaves out --table and --partition, which are for the job that was named.
func (f *jobFlags) parseBeside(path string, data []byte) (*sqlgen.Job, error) {
	return (&jobFlags{vars: f.vars}).parse(path, data)
}

// jobsBeside gives the other jobs of a job's folder. They are not to be run, so one that cannot be read stops nothing.
func (f *jobFlags) jobsBeside(job *sqlgen.Job) (jobs []*sqlgen.Job) {
	paths, _ := sqlFilesIn(filepath.Dir(job.Path), job)
	for _, path := range paths {
		if other, _ := f.loadBeside(path); other != nil {
			jobs = append(jobs, other)
		}
	}
	return jobs
}
