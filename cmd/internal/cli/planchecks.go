package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/token"
)

func (p *savedPlan) pathOf(job savedJob) string {
	if filepath.IsAbs(job.Job) {
		return job.Job
	}
	return filepath.Join(filepath.Dir(p.path), filepath.FromSlash(job.Job))
}

// subject parses the plan's own copies of its jobs, once it has seen that their files are no different.
func (p *savedPlan) subject(flags *backfillFlags) (s subject, err error) {
	if p.Jobs == nil {
		if err = p.checkFile(p.savedJob); err == nil {
			s.named, err = flags.parse(p.pathOf(p.savedJob), []byte(p.Source))
		}
		s.dir = filepath.Dir(p.pathOf(p.savedJob))
		return s, err
	}
	for _, saved := range p.Jobs {
		if err := p.checkFile(saved); err != nil {
			return s, err
		}
		parse := flags.parseBeside
		if saved.Job == p.Job {
			parse = flags.parse
		}
		job, err := parse(p.pathOf(saved), []byte(saved.Source))
		if err != nil {
			return s, err
		} else if saved.Job == p.Job {
			s.named = job
		}
		s.dir, s.jobs = filepath.Dir(job.Path), append(s.jobs, job)
	}
	return s, nil
}

var lineEnds = regexp.MustCompile(`[ \t]*\n\s*`)

// checkFile lets a job's file be absent, since the plan holds its text.
func (p *savedPlan) checkFile(job savedJob) error {
	path := p.pathOf(job)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	data, err := frame.ReadFile(path, sqlgen.MaxJobBytes)
	plain := func(text string) string { return lineEnds.ReplaceAllString(strings.TrimSpace(text), "\n") }
	if err == nil && plain(token.Decode(data)) != plain(job.Source) {
		return p.stale("the job " + path + " has changed")
	}
	return err
}

// checkBackfill, like the other checks, passes if there is no saved plan.
func (p *savedPlan) checkBackfill(now lakehouse.Plan) error {
	if p == nil {
		return nil
	}
	return p.checkTable(p.savedTable, now)
}

func (p *savedPlan) checkPipeline(now lakehouse.PipelinePlan) error {
	if p == nil {
		return nil
	}
	var before, after []string
	for _, step := range p.Steps {
		before = append(before, step.Table+" "+step.Range)
	}
	for _, job := range now.Jobs {
		after = append(after, job.Table+" "+job.Range)
	}
	if !slices.Equal(before, after) {
		return p.stale(fmt.Sprintf("the change reached %s, and now reaches %s: it has changed", strings.Join(before, ", "), strings.Join(after, ", ")))
	}
	for i, step := range p.Steps {
		// An earlier job of this very plan may have made the table, or added to it.
		if step.TableExists = step.TableExists && !now.Jobs[i].Unchecked; !step.TableExists || now.Resumes != "" {
			step.Columns = now.Jobs[i].Columns
		}
		if err := p.checkTable(step, now.Jobs[i].Plan); err != nil {
			return err
		}
	}
	return nil
}

func (p *savedPlan) checkTable(then savedTable, now lakehouse.Plan) error {
	switch {
	case now.Location != then.Location || now.Table != then.Table:
		return p.stale(fmt.Sprintf("the target was %s at %s, and is now %s at %s: it has changed", then.Table, then.Location, now.Table, now.Location))
	case then.TableExists && !now.TableExists:
		return p.stale(now.Table + ": the table has been dropped")
	case now.Fingerprint != then.Fingerprint:
		return p.stale("the plan's own copy of the job or of its variables has changed")
	case !slices.Equal(now.Columns, then.Columns):
		return p.stale(fmt.Sprintf("the table's schema was (%s), and is now (%s): it has changed", strings.Join(then.Columns, ", "), strings.Join(now.Columns, ", ")))
	}
	return nil
}

func (p *savedPlan) stale(what string) error {
	return &lakehouse.RefusalError{Reasons: []string{fmt.Sprintf("%s since %s was saved.\n  Plan again, and review the new plan.", what, p.path)}}
}

// explain tells why a query that fitted its table when it was planned no longer does.
func (p *savedPlan) explain(err error) error {
	bad, isInput := errors.AsType[*sqlgen.InputError](err)
	if p != nil && isInput && slices.ContainsFunc(append(p.Jobs, p.savedJob), func(job savedJob) bool { return p.pathOf(job) == bad.Path }) {
		return p.stale(bad.Cause + ": the schema of the table or of a source has changed")
	}
	return err
}
