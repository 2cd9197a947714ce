package sqlfacts

import (
	"slices"

	"github.com/lakefill/lakefill/lint/internal/facts"
)

// noteLatest records where a job's SELECT from one table takes max(c), or ORDER BY c DESC LIMIT 1.
func (s *script) noteLatest(c clauses, in input, source facts.Source) {
	const enough = 64
	job := s.file.Job
	note := func(at int, value span) {
		name := s.plainTerm(value).Column
		if column, known := in.Column(name); known {
			name = column.From
		}
		if name != "" && len(job.Latest) < enough {
			job.Latest = append(job.Latest, facts.Latest{Offset: s.origin(at), Column: name, Source: source})
		}
	}
	for i := c.list.from; i < c.list.to; i++ {
		switch {
		case s.opensQuery(i):
			i = s.skip(i) - 1
		case s.word(i) == "max" && s.word(i+1) == "(" && !s.is(s.skip(i+1), "over", "filter"):
			note(i, s.inside(i+1))
		}
	}
	if n := len(c.orders); n > 0 && c.sorted && c.limit > 0 && slices.Contains([]string{s.raw(c.limit + 1), s.raw(c.limit + 2)}, "1") {
		keys := span{c.orders[n-1].from + 1, c.orders[n-1].to}
		if desc := s.find(keys, "desc", ","); s.word(desc) == "desc" {
			note(keys.from, span{keys.from, desc})
		}
	}
}
