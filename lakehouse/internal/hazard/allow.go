package hazard

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	jobmodel "github.com/lakefill/lakefill/sqlgen/job"
)

// Allowances are the hazards that the user has accepted.
type Allowances []allowance

type allowance struct {
	name   string
	slices []sqlgen.Slice // neighbours; nil for all
}

// ParseAllowances reads values of the form NAME or NAME=DATE[..DATE].
func ParseAllowances(job *sqlgen.Job, values []string) (Allowances, error) {
	var all Allowances
	for _, value := range values {
		one, err := parseAllowance(job, value)
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

func parseAllowance(job *sqlgen.Job, value string) (allowance, error) {
	written, dates, hasDates := strings.Cut(strings.TrimSpace(value), "=")
	name := strings.ToLower(written)
	switch {
	case strings.HasPrefix(name, "stray"):
		return allowance{}, &sqlgen.InputError{
			Cause:  option.Allow + ": stray rows can never be allowed",
			Remedy: "Make the query return only its slice's rows.",
		}
	case !slices.Contains(Names(), name):
		return allowance{}, &sqlgen.InputError{
			Cause:  fmt.Sprintf("%s: unknown hazard %q", option.Allow, written),
			Remedy: sqlgen.Suggest(written, Names()),
		}
	case !hasDates:
		return allowance{name: name}, nil
	}
	allowed, err := jobmodel.SlicesOfDates(job.ForAllDates(), dates)
	if mistake, isInput := errors.AsType[*sqlgen.InputError](err); isInput {
		mistake.Cause = fmt.Sprintf("%s %s: %s", option.Allow, value, mistake.Cause)
	}
	return allowance{name: name, slices: allowed}, err
}

func (a allowance) reaches(slice sqlgen.Slice) bool {
	if a.slices == nil {
		return true
	}
	if value := jobmodel.ValueOf(slice); value != "" {
		return value == jobmodel.ValueOf(a.slices[0])
	}
	first, last := a.slices[0], a.slices[len(a.slices)-1]
	return !slice.Start.Before(first.Start) && !slice.Start.After(last.Start)
}

// Cover reports whether a hazard is allowed for a slice.
func (all Allowances) Cover(name string, slice sqlgen.Slice) bool {
	return slices.ContainsFunc(all, func(a allowance) bool { return a.name == name && a.reaches(slice) })
}

// Uncovered picks the slices for which a hazard is not allowed.
func (all Allowances) Uncovered(name string, some []sqlgen.Slice) []sqlgen.Slice {
	return slices.DeleteFunc(slices.Clone(some), func(slice sqlgen.Slice) bool { return all.Cover(name, slice) })
}

// Accept reports whether a hazard is allowed for every slice that it concerns. One that names none concerns all the pending ones.
func (all Allowances) Accept(hazard engine.Hazard, pending []sqlgen.Slice) bool {
	concerned := hazard.Slices
	if concerned == nil {
		concerned = pending
	}
	return len(all.Uncovered(hazard.Name, concerned)) == 0
}
