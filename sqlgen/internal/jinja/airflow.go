package jinja

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-strftime"
)

// A value is a string, an int, a [time.Time] or one of these.
type (
	namespace string // such as params or var.value
	unset     string // a variable that has no value, by its name
	date      struct{ time.Time }
	period    struct {
		months, days int
		rest         time.Duration
	}
)

// layouts are those of Airflow's filters, and of its variables of the same names.
var layouts = map[string]string{
	"ds":                time.DateOnly,
	"ds_nodash":         "20060102",
	"ts":                "2006-01-02T15:04:05-07:00",
	"ts_nodash":         "20060102T150405",
	"ts_nodash_with_tz": "20060102T150405-0700",
}

// layoutsOfMethods are those of the methods that spell a time and take no argument.
var layoutsOfMethods = map[string]string{
	"isoformat":          layouts["ts"],
	"to_date_string":     time.DateOnly,
	"to_datetime_string": time.DateTime,
}

var variableName = regexp.MustCompile(`^(?:(prev|next|yesterday|tomorrow)_)?` +
	`(ds|ds_nodash|ts|ts_nodash|ts_nodash_with_tz|execution_date|logical_date|data_interval_start|data_interval_end)$`)

func (c Context) airflowVariable(name string) (any, error) {
	match := variableName.FindStringSubmatch(name)
	if match == nil {
		return nil, unexpected(name)
	}
	prefix, base := match[1], match[2]
	moment, end := c.Interval(map[string]int{"prev": -1, "next": 1}[prefix])
	switch {
	case base == "data_interval_end":
		moment = end
	case prefix == "yesterday":
		moment = moment.AddDate(0, 0, -1)
	case prefix == "tomorrow":
		moment = moment.AddDate(0, 0, 1)
	}
	if layout, isText := layouts[base]; isText {
		return moment.Format(layout), nil
	}
	return moment, nil
}

func (c Context) attribute(owner any, name string) (any, error) {
	switch {
	case owner == namespace("params"), owner == namespace("var.value"):
		if value, found := c.Variable(name); found {
			return value, nil
		}
		return unset(name), nil
	case owner == namespace("var") && name == "value":
		return namespace("var.value"), nil
	}
	if day, isDate := owner.(date); isDate {
		owner = day.Time
	}
	if moment, isTime := owner.(time.Time); isTime {
		parts := map[string]int{"year": moment.Year(), "month": int(moment.Month()), "day": moment.Day(), "hour": moment.Hour()}
		if part, isPart := parts[name]; isPart {
			return part, nil
		}
	}
	return nil, unexpected(name)
}

func (c Context) call(owner any, name string, given arguments) (any, error) {
	switch owner := owner.(type) {
	case unset:
		return nil, &MissingError{Name: string(owner)}
	case time.Time:
		return callOnTime(owner, name, given)
	case date:
		if name == "strftime" {
			return callOnTime(owner.Time, name, given)
		}
		if name == "isoformat" {
			return textOf(owner)
		}
	case string:
		if name == "replace" {
			return filter(owner, name, given)
		}
	case namespace:
		if owner == "macros" {
			return callMacro(name, given)
		}
		if name == "get" && len(given.listed) > 0 {
			value, err := c.attribute(owner, fmt.Sprint(given.listed[0]))
			return orDefault(value, given.listed[1:]), err
		}
	}
	return nil, unexpected(name)
}

func orDefault(value any, defaults []any) any {
	if _, isUnset := value.(unset); isUnset && len(defaults) > 0 {
		return defaults[0]
	}
	return value
}

func callMacro(name string, given arguments) (any, error) {
	switch name {
	case "ds_add":
		texts, err := given.texts(name, 2)
		if err != nil {
			return nil, err
		}
		return addDays(texts[0], texts[1])
	case "ds_format":
		texts, err := given.texts(name, 3)
		if err != nil {
			return nil, err
		}
		moment, err := strftime.Parse(texts[1], texts[0])
		if err != nil {
			return nil, fmt.Errorf("ds_format cannot read %q as %s", texts[0], texts[1])
		}
		return strftime.Format(texts[2], moment), nil
	case "timedelta":
		if len(given.listed) == 1 {
			given = arguments{named: map[string]any{"days": given.listed[0]}}
		}
		return periodOf(given)
	}
	return nil, unexpected("macros." + name)
}

func addDays(day, count string) (string, error) {
	moment, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return "", fmt.Errorf("ds_add takes a date such as 2025-03-01, and gets %q", day)
	}
	days, err := strconv.Atoi(count)
	if err != nil {
		return "", fmt.Errorf("ds_add takes a number of days, and gets %q", count)
	}
	return moment.AddDate(0, 0, days).Format(time.DateOnly), nil
}

func callOnTime(moment time.Time, name string, given arguments) (any, error) {
	if layout, spells := layoutsOfMethods[name]; spells {
		_, err := given.texts(name, 0)
		return moment.Format(layout), err
	}
	switch name {
	case "date":
		return date{moment}, nil
	case "strftime":
		texts, err := given.texts(name, 1)
		if err != nil {
			return nil, err
		}
		return strftime.Format(texts[0], moment), nil
	case "add":
		length, err := periodOf(given)
		return length.move(moment, 1), err
	case "subtract":
		length, err := periodOf(given)
		return length.move(moment, -1), err
	case "in_timezone", "in_tz":
		texts, err := given.texts(name, 1)
		if err != nil {
			return nil, err
		}
		zone, err := time.LoadLocation(texts[0])
		if err != nil || texts[0] == "Local" {
			return nil, fmt.Errorf("unknown time zone %q", texts[0])
		}
		return moment.In(zone), nil
	}
	return nil, unexpected(name)
}

var units = map[string]period{
	"years":   {months: 12},
	"months":  {months: 1},
	"weeks":   {days: 7},
	"days":    {days: 1},
	"hours":   {rest: time.Hour},
	"minutes": {rest: time.Minute},
	"seconds": {rest: time.Second},
}

// periodOf reads arguments such as days=1.
func periodOf(given arguments) (period, error) {
	var total period
	if len(given.listed) > 0 {
		return total, errors.New("a length of time needs its unit, as in days=1")
	}
	for name, argument := range given.named {
		unit, isUnit := units[name]
		count, err := strconv.Atoi(fmt.Sprint(argument))
		if !isUnit || err != nil {
			return total, unexpected(fmt.Sprintf("%s=%v", name, argument))
		}
		total.months += count * unit.months
		total.days += count * unit.days
		total.rest += time.Duration(count) * unit.rest
	}
	return total, nil
}

// move goes forward for the sign 1, and back for -1. A day that the new month lacks becomes its last.
func (p period) move(moment time.Time, sign int) time.Time {
	moved := moment.AddDate(0, sign*p.months, 0)
	if moved.Day() != moment.Day() {
		moved = moved.AddDate(0, 0, -moved.Day())
	}
	return moved.AddDate(0, 0, sign*p.days).Add(time.Duration(sign) * p.rest)
}

func filter(value any, name string, given arguments) (any, error) {
	if name == "default" {
		return orDefault(value, given.listed), nil
	}
	if day, isDate := value.(date); isDate && strings.HasPrefix(name, "ds") {
		value = day.Time
	}
	if moment, isTime := value.(time.Time); isTime && layouts[name] != "" {
		return moment.Format(layouts[name]), nil
	}
	text, err := textOf(value)
	if err != nil {
		return nil, err
	}
	switch name {
	case "string":
		return text, nil
	case "lower":
		return strings.ToLower(text), nil
	case "upper":
		return strings.ToUpper(text), nil
	case "int":
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a whole number", text)
		}
		return number, nil
	case "replace":
		texts, err := given.texts(name, 2)
		if err != nil {
			return nil, err
		}
		return strings.ReplaceAll(text, texts[0], texts[1]), nil
	}
	if layouts[name] != "" {
		return nil, fmt.Errorf("the filter %s takes a time, such as logical_date, and gets text", name)
	}
	return nil, unexpected("the filter " + name)
}

func combine(left any, operator string, right any) (any, error) {
	_, joinsTexts := left.(string)
	if operator == "~" || operator == "+" && joinsTexts {
		texts, err := arguments{listed: []any{left, right}}.texts(operator, 2)
		return strings.Join(texts, ""), err
	}
	sign := 1
	if operator == "-" {
		sign = -1
	}
	length, isPeriod := right.(period)
	switch left := left.(type) {
	case int:
		if number, isNumber := right.(int); isNumber {
			return left + sign*number, nil
		}
	case time.Time:
		if isPeriod {
			return length.move(left, sign), nil
		}
	case date:
		if isPeriod && length.rest == 0 {
			return date{length.move(left.Time, sign)}, nil
		}
	}
	return nil, unexpected("this " + operator)
}

// substring cuts a text as Python does. A bound that is left out is nil.
func substring(text string, from, to any) (string, error) {
	characters := []rune(text)
	positions := [2]int{0, len(characters)}
	for i, bound := range []any{from, to} {
		position, isNumber := bound.(int)
		switch {
		case bound == nil:
		case !isNumber:
			return "", unexpected("this subscript")
		case position < 0:
			positions[i] = max(0, len(characters)+position)
		default:
			positions[i] = min(position, len(characters))
		}
	}
	return string(characters[positions[0]:max(positions[0], positions[1])]), nil
}

// textOf spells a value as Jinja prints it.
func textOf(value any) (string, error) {
	switch value := value.(type) {
	case string:
		return value, nil
	case int:
		return strconv.Itoa(value), nil
	case date:
		return value.Format(time.DateOnly), nil
	case time.Time:
		return value.Format("2006-01-02 15:04:05-07:00"), nil
	case unset:
		return "", &MissingError{Name: string(value)}
	}
	return "", errors.New("the expression gives no text, number or time")
}
