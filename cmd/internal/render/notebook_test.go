package render_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/lakefill/lakefill/cmd/internal/render"
)

func TestANotebookShowsAUsersTextAsText(t *testing.T) {
	html := render.NotebookHTML(render.Paragraph("<script>x</script> | *a* [b](c)\n<br>") + "\n<img src=x>\n")

	assert.Contains(t, html, "<p>&lt;script&gt;x&lt;/script&gt; | *a* [b](c)<br>&lt;br&gt;</p>")
	assert.NotContains(t, html, "<img")
}
