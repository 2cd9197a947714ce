package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/job"
)

// Schedule is sqlgen.Schedule, which describes its fields.
type Schedule struct {
	Name        string
	From, To    string
	Rolling     bool
	List        *job.Selection
	ReadsTarget bool
}

// Project is sqlgen.Project, which describes its fields.
type Project struct {
	Files     []File
	Notice    []string
	Unchecked []string
	Pins      []job.Pin
}

// File is a generated file. Its path has slashes, and is relative to the project.
type File struct{ Path, Text string }

var (
	identifier    = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	notIdentifier = regexp.MustCompile(`\W`)
)

// name gives the schedule's name, or else one made of these parts.
func (s Schedule) name(parts ...string) (string, error) {
	name := s.Name
	if name == "" {
		name = notIdentifier.ReplaceAllString(strings.Join(parts, "_"), "_")
	}
	if !identifier.MatchString(name) || strings.Trim(name, "_") == "" {
		return "", &job.InputError{
			Cause:  fmt.Sprintf("%q cannot name a DAG or a model", name),
			Remedy: "Pass --name with letters, digits and underscores, and a letter first.",
		}
	}
	return name, nil
}

// period is the slices over which a schedule runs.
type period struct {
	first, last job.Slice
	ends        bool // false if it goes on for ever, and so has no last slice
	// slices are those that were asked for. Only a list may have gaps.
	slices []job.Slice
	// window is how many slices each run writes, its own and those before it.
	window int
}

// period ends with a list or at a fixed To, and otherwise where the job's query is no longer valid.
func (s Schedule) period(j *job.Job) (period, error) {
	selection := job.Selection{From: s.From, To: cmp.Or(s.To, s.From)}
	if s.List != nil {
		selection = *s.List
	}
	all, err := job.Select(j, selection)
	if err != nil {
		return period{}, err
	}
	scheduled := period{first: all[0], last: all[len(all)-1], ends: true, slices: all, window: 1}
	if s.List != nil {
		return scheduled, nil
	}
	if s.Rolling {
		scheduled.window = len(all)
	}
	if s.Rolling || s.To == "" {
		scheduled.last, scheduled.ends = job.LastValidSlice(j)
	}
	return scheduled, nil
}

// countUp gives the fewest units that cover a duration.
func countUp(d, unit time.Duration) int64 { return int64((d + unit - 1) / unit) }
