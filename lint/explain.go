package lint

import "embed"

//go:embed rules/*.md
var pages embed.FS

// Explain gives a rule's page as Markdown: what goes wrong, and the safe form. It gives "" for an unknown rule.
func Explain(rule string) string {
	page, _ := pages.ReadFile("rules/" + rule + ".md")
	return string(page)
}
