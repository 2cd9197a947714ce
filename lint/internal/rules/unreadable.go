package rules

var unreadable = Rule{ID: "unreadable", check: func(p *pass) {
	for _, part := range p.Unreadable {
		p.report(part.Fatal, part.Offset, "%s", part.Message)
	}
}}
