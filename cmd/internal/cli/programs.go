package cli

import (
	"os"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/cmd/internal/connect"
	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/cmd/internal/secrets"
	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// secretHider hides, in the output of the jobs' programs, the secrets of their connections, their variables and the environment.
// It looks for those only when there is a text to hide them in.
func (b *backfiller) secretHider(pool *connect.Pool, jobs lakehouse.PlannedJobs) func(string) string {
	hiders := sync.OnceValue(func() []*secrets.Hider {
		var all []*secrets.Hider
		for _, job := range append([]*sqlgen.Job{jobs.Named}, jobs.Pipeline...) {
			if job == nil || jobmodel.ProgramOf(job) == nil {
				continue
			}
			choice, _ := pool.ChooseFor(job) // it was chosen before the job was prepared
			hider := secretsOf(choice)
			for _, assignment := range b.vars {
				name, value, _ := strings.Cut(assignment, "=")
				hider.Learn(name, value)
			}
			learnArguments(hider, jobmodel.ProgramOf(job).Command)
			all = append(all, hider)
		}
		return all
	})
	return func(text string) string {
		for _, hider := range hiders() {
			text = hider.Hide(text)
		}
		return text
	}
}

// learnArguments takes each argument for the value of an option before it, as in --password VALUE.
func learnArguments(hider *secrets.Hider, command []string) {
	option := ""
	for _, argument := range command {
		hider.Learn(option, argument)
		option = ""
		if strings.HasPrefix(argument, "-") && !strings.Contains(argument, "=") {
			option = argument
		}
	}
}

// isProgramJob tells a program's job, even one with a mistake in it, from lakefill.yaml and a folder's other YAML.
func isProgramJob(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || !jobmodel.IsProgramFile(path) {
		return false
	}
	data, err := frame.ReadFile(path, sqlgen.MaxJobBytes)
	if err != nil {
		return false
	}
	outline, _ := sqlgen.ParseOutline(path, token.Decode(data)) // a mistake is reported as the job is read
	return outline.HasHeader
}
