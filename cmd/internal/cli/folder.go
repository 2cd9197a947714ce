package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// maxFolderFiles bounds the SQL files of a pipeline's folder.
const maxFolderFiles = 2000

// sqlExtensions are those of a folder's queries and scripts.
var sqlExtensions = []string{".sql", ".hql", ".hiveql", ".q", ".sparksql", ".pgsql", ".psql"}

// loadJobs reads what plan or run was given: one job, one job in its pipeline, or a folder of jobs.
func (f *jobFlags) loadJobs(command *cobra.Command, path string, downstream bool) (lakehouse.PlannedJobs, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return f.loadFolder(command, path)
	}
	named, err := f.loadJob(path)
	if err != nil {
		return lakehouse.PlannedJobs{}, err
	}
	jobs := lakehouse.PlannedJobs{Dir: filepath.Dir(path), Named: named}
	if !downstream {
		return jobs, nil
	}
	others, err := f.loadMembers(command, jobs.Dir, named)
	jobs.Pipeline = append([]*sqlgen.Job{named}, withoutMakersOf(named, others)...)
	return jobs, err
}

func (f *jobFlags) loadFolder(command *cobra.Command, dir string) (lakehouse.PlannedJobs, error) {
	if f.partition != "" {
		return lakehouse.PlannedJobs{}, &sqlgen.InputError{
			Cause:  "--partition is for one job, and " + dir + " is a folder",
			Remedy: "Put it in each job's header.",
		}
	}
	if f.grain != "" {
		return lakehouse.PlannedJobs{}, &sqlgen.InputError{
			Cause:  "--grain is for one job, and " + dir + " is a folder",
			Remedy: "Put it in each job's header.",
		}
	}
	members, err := f.loadMembers(command, dir, nil)
	if err != nil {
		return lakehouse.PlannedJobs{}, err
	}
	if len(members) == 0 {
		return lakehouse.PlannedJobs{}, &sqlgen.InputError{
			Path:   dir,
			Cause:  "this folder holds no job",
			Remedy: "Put each job in it as a .sql file that starts with a /* lakefill ... */ header, or as a script that replaces a slice.",
		}
	}
	return lakehouse.PlannedJobs{Dir: dir, Pipeline: members}, nil
}

// loadMembers reads a pipeline's jobs, but for the named one. It warns of files that might be taken for members and are not.
func (f *jobFlags) loadMembers(command *cobra.Command, dir string, named *sqlgen.Job) ([]*sqlgen.Job, error) {
	paths, err := sqlFilesIn(dir, named)
	if err != nil {
		return nil, err
	}
	var members []*sqlgen.Job
	for _, path := range paths {
		job, err := f.loadMember(path)
		switch {
		case err != nil:
			return nil, err
		case job == nil:
			warn(command, path+" has no /* lakefill header and is no script that replaces a slice, so it is not part of the pipeline")
		default:
			members = append(members, job)
		}
	}
	if nested, _ := filepath.Glob(filepath.Join(dir, "*", "*.sql")); len(nested) > 0 {
		if job, _ := f.loadMember(nested[0]); job != nil {
			warn(command, "jobs in subfolders, such as "+nested[0]+", are not part of the pipeline")
		}
	}
	return members, nil
}

// jobsBeside gives the other jobs of a job's folder. They are not to be run, so one that cannot be read stops nothing.
func (f *jobFlags) jobsBeside(job *sqlgen.Job) []*sqlgen.Job {
	paths, _ := sqlFilesIn(filepath.Dir(job.Path), job)
	var others []*sqlgen.Job
	for _, path := range paths {
		if other, _ := f.loadMember(path); other != nil {
			others = append(others, other)
		}
	}
	return withoutMakersOf(job, others)
}

// withoutMakersOf leaves out the other jobs of a named fill's table. The fill changes the rows that those have made,
// and none of them is to run.
func withoutMakersOf(named *sqlgen.Job, others []*sqlgen.Job) []*sqlgen.Job {
	if !jobmodel.IsFill(named) {
		return others
	}
	return slices.DeleteFunc(others, func(other *sqlgen.Job) bool {
		return other.Connection == named.Connection && sqlgen.TableName(other.Table).Matches(named.Table)
	})
}

// loadMember reads a job that was not named, and so is not subject to --table and --partition.
// It gives nil for a file that has no header, and is no scheduler's script.
func (f *jobFlags) loadMember(path string) (*sqlgen.Job, error) {
	data, err := frame.ReadFile(path, sqlgen.MaxJobBytes)
	if err != nil {
		return nil, err
	}
	outline, err := sqlgen.ParseOutline(path, token.Decode(data))
	if err != nil || !outline.HasHeader && !jobmodel.LooksScheduled(token.Decode(data)) {
		return nil, err
	}
	vars, err := f.variables()
	if err != nil {
		return nil, err
	}
	return sqlgen.ParseJob(path, data, sqlgen.JobOptions{Vars: vars, Bind: f.bindings})
}

// sqlFilesIn lists a folder's SQL files, and its programs' jobs.
// It leaves out hidden ones, such as an editor's, and the named job's, which may be nil.
func sqlFilesIn(dir string, named *sqlgen.Job) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, frame.FileError(dir, err)
	}
	var namedFile os.FileInfo
	if named != nil {
		namedFile, _ = os.Stat(named.Path) // a saved plan's job need not have a file
	}
	var paths []string
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		isSQL := slices.Contains(sqlExtensions, strings.ToLower(filepath.Ext(name)))
		if strings.HasPrefix(name, ".") || !isSQL && !isProgramJob(path) {
			continue
		}
		info, err := os.Stat(path)
		isBroken := err != nil // it is listed, so that reading it reports the error
		if isBroken || info.Mode().IsRegular() && !os.SameFile(info, namedFile) {
			paths = append(paths, path)
		}
	}
	if len(paths) > maxFolderFiles {
		limit := humanize.Comma(maxFolderFiles)
		return nil, &sqlgen.InputError{
			Path:   dir,
			Cause:  fmt.Sprintf("this folder holds %d SQL files, over the limit of %s for a pipeline", len(paths), limit),
			Remedy: "Give the jobs a folder of their own.",
		}
	}
	return paths, nil
}
