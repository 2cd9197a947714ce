package job

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/shape"
	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

var (
	// templateText finds Jinja's and the shell's forms. It passes over arrays such as '{{a,b},{c,d}}'.
	templateText = regexp.MustCompile(`\{\{-?\s*\(?[A-Za-z_][\w.]*\s*(?:[(\[|+~-][^{}]*)?\}\}|` +
		`\{%-?\s*[a-z]+\s[^{}]*%\}|\$\{[A-Za-z_][\w:.-]*\}`)
	airflowName = regexp.MustCompile(`^\{\{-?\s*\(?(?:(?:prev_|next_|yesterday_|tomorrow_)?(?:ds|ts)(?:_nodash)?(?:_with_tz)?|` +
		`(?:prev_|next_)?(?:execution|logical)_date\w*|(?:prev_)?data_interval_(?:start|end)\w*|prev_(?:start|end)_date_success|` +
		`run_id|dag_run|task_instance\w*|(?:macros|params|var|conn|dag|task|ti)[.\[]\w*)(?:\W|$)`)
	// datePlaceholder finds the forms that may as well be data: {day}, $day and %(day)s.
	datePlaceholder = regexp.MustCompile(`(?i)^(?:\{|\$|%\()(?:\w+_)?(?:ds|dt|day|date)(?:_\w+)?(?:\}|\)s)?$`)
	dateTypes       = []string{"DATE", "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "DATETIME"}
	dateFunctions   = []string{
		"TO_DATE", "TRY_TO_DATE", "TO_TIMESTAMP", "TRY_TO_TIMESTAMP", "STRPTIME", "TRY_STRPTIME", "PARSE_DATE", "UNIX_TIMESTAMP",
		"DATE_ADD", "DATE_SUB", "DATEADD", "DATEDIFF", "DATE_DIFF", "ADD_MONTHS", "DATE_TRUNC", "LAST_DAY",
	}
)

// mostWrappingCalls bounds how far out from a string a cast to a date is looked for.
const mostWrappingCalls = 8

// unfilledTemplate gives a template inside the string at this position that binding leaves as it is, or "".
func (q *Query) unfilledTemplate(i int) string {
	t := q.tokens[i]
	if t.Kind != token.String || q.job.literalStrings {
		return ""
	}
	text := t.Value()
	if q.job.spellsMarker(text) {
		return text
	}
	if !strings.Contains(text, "{") {
		return ""
	}
	// One of Airflow's is reported first, since it alone is refused wherever it stands.
	text = anyTemplate.ReplaceAllStringFunc(text, func(template string) string {
		if result, err := q.job.inspect(template); err == nil && result.usesSlice {
			return ""
		}
		return template
	})
	for _, template := range anyTemplate.FindAllString(text, -1) {
		if airflowName.MatchString(template) {
			return template
		}
	}
	return templateText.FindString(text)
}

// spellsMarker reports whether a text is one of the job's markers, as in ':day'.
func (j *Job) spellsMarker(text string) bool {
	name, hasColon := strings.CutPrefix(text, ":")
	_, isVar := j.vars[name]
	return hasColon && (isVar || sqltext.HasName(sliceMarkers, name) || j.Grain == Value && name == "value")
}

// checkQuotedTemplate refuses a template that would run as plain text, and so match no row.
func (q *Query) checkQuotedTemplate(i int) error {
	template := q.unfilledTemplate(i)
	if template == "" {
		return nil
	}
	isMeantToBeFilled := airflowName.MatchString(template) || q.isComparedWithColumn(i) || q.isCastToDate(i)
	if !isMeantToBeFilled {
		return nil
	}
	cause := fmt.Sprintf("nothing fills %s inside a string, so it would run as plain text", asWritten(template))
	return q.job.errorAt(q.tokens[i].Offset, cause, q.job.templateRemedy(template))
}

func (j *Job) templateRemedy(template string) string {
	remedy := "Write the slice's day as :day, or a value of your own as :name with --var name=value, outside the quotes."
	if anyTemplate.MatchString(template) {
		_, err := j.inspect(template)
		remedy = unfilledRemedy(err)
	}
	return remedy + " If the text is meant as it stands, put templates: off in the header."
}

// templateDoubts warns of the templates that checkQuotedTemplate lets through.
func (q *Query) templateDoubts() []Doubt {
	for i, t := range q.tokens {
		template := q.unfilledTemplate(i)
		if template == "" && t.Kind == token.String && !q.job.literalStrings && datePlaceholder.MatchString(t.Value()) {
			template = t.Value()
		}
		if template != "" {
			message := fmt.Sprintf("%s looks like a template, and runs as plain text. %s", template, q.job.templateRemedy(template))
			return []Doubt{{Name: "unfilled-template", Line: q.lineOf(i), Message: message}}
		}
	}
	return nil
}

// isComparedWithColumn reports whether the token is in a constant that is compared with something that is not.
func (q *Query) isComparedWithColumn(i int) bool {
	c, isCompared := q.shape.ComparisonAt(i)
	if !isCompared || q.shape.ClauseAt(i) == shape.Sources {
		return false
	}
	if c.Subject.Holds(i) {
		return q.shape.IsConstant(c.Subject) && !q.shape.ObjectsAreConstant(c)
	}
	for _, object := range c.Objects {
		if object.Holds(i) {
			return q.shape.IsConstant(object) && !q.shape.IsConstant(c.Subject)
		}
	}
	return false
}

// isCastToDate reports whether the string at this position becomes a date or a timestamp, at once or through calls on constants.
func (q *Query) isCastToDate(i int) bool {
	if q.shape.At(i-1).Is(dateTypes...) || q.hasDateCastAfter(i) {
		return true
	}
	for range mostWrappingCalls {
		function, arguments := q.shape.Around(i)
		switch {
		case function.Is(dateTypes...), function.Is(dateFunctions...):
			return true
		case function.Is("CAST", "TRY_CAST", "SAFE_CAST") && q.shape.At(arguments.To-1).Is(dateTypes...):
			return true
		case !q.shape.IsConstant(arguments):
			return false
		case q.hasDateCastAfter(arguments.To):
			return true
		}
		i = arguments.From - 1 // the call's parenthesis, around which the next call is
	}
	return false
}

func (q *Query) hasDateCastAfter(i int) bool {
	return q.shape.At(i+1).Is("::") && q.shape.At(i+2).Is(dateTypes...)
}
