package pace

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen"
)

// Window is the hours of the week in which slices may start. A nil one is always open.
type Window struct {
	text  string
	spans []span
}

// span opens on each of its days. One that ends before it starts runs into the next morning.
type span struct {
	days       [7]bool
	start, end int // minutes after midnight
	zone       *time.Location
}

// ParseWindow reads spans such as "Mon-Fri 22:00-06:00 Europe/Berlin", separated by semicolons. It gives nil for "".
func ParseWindow(text string) (*Window, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	w := &Window{text: text}
	for part := range strings.SplitSeq(strings.ReplaceAll(text, "–", "-"), ";") {
		s, err := parseSpan(strings.Fields(part))
		if err != nil {
			return nil, &sqlgen.InputError{Cause: "--only-during: " + err.Error(), Remedy: `Write days, hours and a zone, as in "Mon-Fri 22:00-06:00 Europe/Berlin". Join several with semicolons.`}
		}
		w.spans = append(w.spans, s)
	}
	return w, nil
}

var hoursShape = regexp.MustCompile(`^(\d\d?):([0-5]\d)-(\d\d?):([0-5]\d)$`)

func parseSpan(words []string) (s span, err error) {
	if len(words) < 2 {
		return s, errors.New("a span needs days or hours, and then a time zone")
	}
	zone := words[len(words)-1]
	if strings.EqualFold(zone, "UTC") {
		zone = "UTC"
	}
	if s.zone, err = time.LoadLocation(zone); err != nil || zone == "Local" {
		return s, fmt.Errorf("a span must end in a time zone, and %q is none", zone)
	}
	rest := strings.Join(words[:len(words)-1], "")
	days, hours := rest, "00:00-24:00"
	if digit := strings.IndexAny(rest, "0123456789"); digit >= 0 {
		days, hours = rest[:digit], rest[digit:]
	}
	match := hoursShape.FindStringSubmatch(hours)
	if match == nil {
		return s, fmt.Errorf("%q is not a range of hours", hours)
	}
	s.start, s.end = minutes(match[1], match[2]), minutes(match[3], match[4])
	if s.start >= 24*60 || s.end > 24*60 || s.start == s.end {
		return s, fmt.Errorf("%q is not a range of hours", hours)
	}
	s.days, err = parseDays(days)
	return s, err
}

func minutes(hour, minute string) int {
	h, _ := strconv.Atoi(hour)
	m, _ := strconv.Atoi(minute)
	return h*60 + m
}

func parseDays(text string) (days [7]bool, err error) {
	if text == "" {
		text = "Mon-Sun"
	}
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, last := weekday(from), weekday(to)
		if first < 0 || last < 0 {
			return days, fmt.Errorf("%q is not a day or a range of days", part)
		}
		for i := range (last-first+7)%7 + 1 {
			days[(first+i)%7] = true
		}
	}
	return days, nil
}

func weekday(name string) int {
	for day := range 7 {
		if len(name) >= 3 && strings.HasPrefix(strings.ToLower(time.Weekday(day).String()), strings.ToLower(name)) {
			return day
		}
	}
	return -1
}

func (s span) holds(t time.Time) bool {
	t = t.In(s.zone)
	minute, day := t.Hour()*60+t.Minute(), int(t.Weekday())
	if s.start < s.end {
		return s.days[day] && minute >= s.start && minute < s.end
	}
	return s.days[day] && minute >= s.start || s.days[(day+6)%7] && minute < s.end
}

// IsOpen reports whether a slice may start at this moment.
func (w *Window) IsOpen(t time.Time) bool {
	return w == nil || slices.ContainsFunc(w.spans, func(s span) bool { return s.holds(t) })
}

// Opens gives the first moment from t at which the window is open. Going by the minute is right across changes of the clocks.
func (w *Window) Opens(t time.Time) time.Time {
	for !w.IsOpen(t) {
		t = t.Truncate(time.Minute).Add(time.Minute)
	}
	return t
}
