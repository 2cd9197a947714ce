package render

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// NotebookHTML gives a report's Markdown as HTML for a notebook's cell, whose own styles apply.
// A user's text is escaped in the Markdown, and the renderer lets no HTML through besides.
func NotebookHTML(markdown string) string {
	// A line break is the one tag that the Markdown has, so it passes as a control character, which no report holds.
	const lineBreak = "\x1e"
	markdown = strings.NewReplacer(lineBreak, "", "<br>", lineBreak).Replace(markdown)

	var body strings.Builder
	_ = goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(markdown), &body) // a strings.Builder cannot fail

	// These classes keep a notebook from taking the text between two dollar signs for a formula.
	const opening = `<div class="lakefill tex2jax_ignore mathjax_ignore">` + "\n"
	return opening + strings.ReplaceAll(body.String(), lineBreak, "<br>") + "</div>\n"
}
