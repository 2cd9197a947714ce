package rules

import "github.com/lakefill/lakefill/lint/internal/facts"

var sliceMismatch = Rule{ID: "slice-mismatch", Check: func(file facts.File, report Reporter) {
	if file.Job != nil && !file.Job.UsesSlice {
		report.Error(file.Job.Offset, "the query uses no slice marker, so every slice would get the same rows. Filter on :start and :end, or on :day.")
	}
}}
