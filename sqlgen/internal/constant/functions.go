package constant

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// apply calls a function, whose name is in lower case.
func (r *reader) apply(function string, arguments []Value) (Value, error) {
	texts := make([]string, len(arguments))
	numbers := make([]int, len(arguments))
	for i, argument := range arguments {
		texts[i] = argument.Text
		numbers[i], _ = strconv.Atoi(argument.Text) // where a function wants a number, the engine refuses anything else
	}
	if text, isKnown := applyToText(function, texts, numbers); isKnown {
		return Value{Text, text}, nil
	}

	first := arguments[0]
	switch fmt.Sprint(function, "/", len(arguments)) {
	case "date/1", "to_date/1":
		return r.asTime(first, Date)
	case "timestamp/1", "to_timestamp/1":
		return r.asTime(first, Timestamp)
	case "to_date/2":
		return r.parseTime(first, texts[1], Date)
	case "to_timestamp/2", "strptime/2":
		return r.parseTime(first, texts[1], Timestamp)
	case "make_date/3":
		return r.asTime(Value{Text, fmt.Sprintf("%04d-%02d-%02d", numbers[0], numbers[1], numbers[2])}, Date)
	case "make_timestamp/6":
		day := fmt.Sprintf("%04d-%02d-%02d", numbers[0], numbers[1], numbers[2])
		return r.asTime(Value{Text, fmt.Sprintf("%s %02d:%02d:%02d", day, numbers[3], numbers[4], numbers[5])}, Timestamp)
	case "date_add/2", "dateadd/2":
		return r.combine(first, "+", arguments[1])
	case "date_sub/2":
		return r.combine(first, "-", arguments[1])
	case "add_months/2":
		return r.add(first, numbers[1], "month")
	case "date_trunc/2":
		return r.truncate(arguments[1], texts[0], Timestamp)
	case "trunc/2":
		return r.truncate(first, texts[1], Date)
	}
	return r.applyToTime(function, arguments)
}

func applyToText(function string, texts []string, numbers []int) (result string, isKnown bool) {
	switch function {
	case "concat":
		return strings.Join(texts, ""), true
	case "concat_ws":
		return strings.Join(texts[1:], texts[0]), true
	}
	characters := []rune(texts[0])
	cut := func(from, count int) (string, bool) {
		from = min(max(from, 0), len(characters))
		return string(characters[from:min(from+max(count, 0), len(characters))]), true
	}
	switch fmt.Sprint(function, "/", len(texts)) {
	case "chr/1":
		return string(rune(numbers[0])), true //nolint:gosec // a number that is no character gives U+FFFD
	case "lower/1":
		return strings.ToLower(texts[0]), true
	case "upper/1":
		return strings.ToUpper(texts[0]), true
	case "replace/3":
		return strings.ReplaceAll(texts[0], texts[1], texts[2]), true
	case "regexp_replace/3":
		return strings.ReplaceAll(texts[0], texts[1], texts[2]), texts[1] == "-"
	case "left/2":
		return cut(0, numbers[1])
	case "substr/3", "substring/3":
		part, _ := cut(numbers[1]-1, numbers[2])
		return part, numbers[1] >= 0
	case "lpad/3":
		const widest = 100
		if missing := min(numbers[1], widest) - len(characters); missing > 0 {
			return strings.Repeat(texts[2], missing) + texts[0], len(texts[2]) == 1
		}
		return cut(0, numbers[1])
	}
	return "", false
}

// applyToTime calls the functions that take a time first, and give a part or a spelling of it.
func (r *reader) applyToTime(function string, arguments []Value) (Value, error) {
	wall, isTime := arguments[0].Wall(r.zone)
	parts := map[string]int{"year": wall.Year(), "month": int(wall.Month()), "day": wall.Day(), "hour": wall.Hour()}
	part, isPart := parts[function]
	switch {
	case !isTime:
	case isPart:
		return Value{Number, strconv.Itoa(part)}, nil
	case function == "last_day":
		return timeValue(time.Date(wall.Year(), wall.Month()+1, 0, 0, 0, 0, 0, time.UTC), Date), nil
	case len(arguments) == 2 && (function == "date_format" || function == "to_char" || function == "strftime"):
		return Value{Text, strftime.Format(r.asStrftime(arguments[1].Text), wall)}, nil
	}
	return Value{}, unknown(function)
}

func (r *reader) asTime(value Value, kind Kind) (Value, error) {
	wall, isTime := value.Wall(r.zone)
	if !isTime {
		return Value{}, unknown(fmt.Sprintf("%q as a date", value.Text))
	}
	return timeValue(wall, kind), nil
}

var (
	javaPattern     = strings.NewReplacer("yyyy", "%Y", "MM", "%m", "dd", "%d", "HH", "%H", "mm", "%M", "ss", "%S", "'", "")
	postgresPattern = strings.NewReplacer("YYYY", "%Y", "MM", "%m", "DD", "%d", "HH24", "%H", "MI", "%M", "SS", "%S")
)

// asStrftime turns a date pattern of the dialect's into one of C's.
func (r *reader) asStrftime(pattern string) string {
	switch {
	case strings.Contains(pattern, "%"):
		return pattern
	case r.dialect == token.Spark:
		return javaPattern.Replace(pattern)
	}
	return postgresPattern.Replace(strings.ToUpper(pattern))
}

func (r *reader) parseTime(value Value, pattern string, kind Kind) (Value, error) {
	wall, err := strftime.Parse(r.asStrftime(pattern), value.Text)
	if err != nil || strftime.Format(r.asStrftime(pattern), wall) != value.Text {
		return Value{}, unknown(fmt.Sprintf("%q as %s", value.Text, pattern))
	}
	return timeValue(wall, kind), nil
}

func (r *reader) add(value Value, count int, unit string) (Value, error) {
	wall, isTime := value.Wall(r.zone)
	if !isTime {
		return Value{}, unknown(fmt.Sprintf("%q as a date", value.Text))
	}
	kind := Date
	if value.HasClock() {
		kind = Timestamp
	}
	unit = strings.TrimSuffix(strings.ToLower(unit), "s")
	if length, isShort := map[string]time.Duration{"second": time.Second, "minute": time.Minute, "hour": time.Hour}[unit]; isShort {
		return timeValue(wall.Add(time.Duration(count)*length), Timestamp), nil
	}
	if days, isDays := map[string]int{"day": 1, "week": 7}[unit]; isDays {
		return timeValue(wall.AddDate(0, 0, count*days), kind), nil
	}
	if months, isMonths := map[string]int{"month": 1, "year": 12}[unit]; isMonths {
		return timeValue(wall.AddDate(0, count*months, 0), kind), nil
	}
	return Value{}, unknown("the unit " + unit)
}

func (r *reader) truncate(value Value, unit string, kind Kind) (Value, error) {
	wall, isTime := value.Wall(r.zone)
	layouts := map[string]string{
		"hour": "2006-01-02 15", "day": time.DateOnly,
		"month": "2006-01", "mm": "2006-01", "mon": "2006-01",
		"year": "2006", "yyyy": "2006", "yy": "2006",
	}
	layout, isUnit := layouts[strings.ToLower(unit)]
	if !isTime || !isUnit {
		return Value{}, unknown(fmt.Sprintf("the %s of %q", unit, value.Text))
	}
	start, err := time.Parse(layout, wall.Format(layout))
	return timeValue(start, kind), err
}
