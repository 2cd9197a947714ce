package rules

import "github.com/lakefill/lakefill/lint/internal/facts"

var unreadable = Rule{ID: "unreadable", Check: func(file facts.File, report Reporter) {
	for _, part := range file.Unreadable {
		if part.Fatal {
			report.Error(part.Offset, "%s", part.Message)
		} else {
			report.Warning(part.Offset, "%s", part.Message)
		}
	}
}}
