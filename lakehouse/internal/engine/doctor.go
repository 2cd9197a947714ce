package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/lakefill/lakefill/sqlgen"
)

// Doctor is a Driver with checks of its own. The job may be nil.
type Doctor interface {
	Diagnose(ctx context.Context, job *sqlgen.Job) []Check
}

// Check is one thing that a backfill needs.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Checked gives a check that passed with this detail, or that failed with the error.
func Checked(name, detail, remedy string, err error) Check {
	if bad, ok := errors.AsType[*sqlgen.InputError](err); ok {
		return Check{Name: name, Detail: bad.Cause, Remedy: cmp.Or(remedy, bad.Remedy)}
	} else if err != nil {
		return Check{Name: name, Detail: err.Error(), Remedy: remedy}
	}
	return Check{Name: name, OK: true, Detail: detail}
}
