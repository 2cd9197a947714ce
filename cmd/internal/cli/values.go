package cli

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/lakefill/lakefill/lakehouse"
)

// parsedValue is a flag's value that keeps its text, so that a command can be repeated as it was typed.
type parsedValue[T any] struct {
	text  string
	kind  string // names the value in the help
	into  *T
	parse func(string) (T, error)
}

func parsedFlag[T any](into *T, kind string, parse func(string) (T, error)) pflag.Value {
	return &parsedValue[T]{kind: kind, into: into, parse: parse}
}

func (v *parsedValue[T]) String() string { return v.text }
func (v *parsedValue[T]) Type() string   { return v.kind }

func (v *parsedValue[T]) Set(text string) (err error) {
	v.text = text
	*v.into, err = v.parse(strings.TrimSpace(text))
	return err
}

// boundValue is that of --from or --to. Given twice it is an error, since only the last range would be run.
type boundValue struct {
	into  *string
	isSet bool
}

func boundFlag(into *string) pflag.Value { return &boundValue{into: into} }

func (v *boundValue) String() string { return *v.into }
func (v *boundValue) Type() string   { return "string" }

func (v *boundValue) Set(text string) error {
	if v.isSet {
		return errors.New("it is given twice, and makes one range: " +
			"for several, use --dates, as in --dates 2025-03-01..2025-03-03,2025-03-09")
	}
	*v.into = text
	v.isSet = true
	return nil
}

const (
	day         = 24 * time.Hour
	week        = 7 * day
	maxDuration = 200 * 365 * day
)

var daysOrWeeks = regexp.MustCompile(`^(\d{1,4}) ?(d|days?|w|weeks?)$`)

// parseDuration takes Go's lengths of time, and also days and weeks.
func parseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(text)
	if match := daysOrWeeks.FindStringSubmatch(text); match != nil {
		count, _ := strconv.Atoi(match[1]) // at most four digits
		if strings.HasPrefix(match[2], "w") {
			return time.Duration(count) * week, nil
		}
		return time.Duration(count) * day, nil
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 || duration > maxDuration {
		return 0, errors.New("give a length of time with its unit, such as 90s, 30m, 12h or 7d")
	}
	return duration, nil
}

// parseKeep spells 0 as the library does, which would take a plain 0 for its default.
func parseKeep(text string) (time.Duration, error) {
	duration, err := parseDuration(text)
	if err == nil && duration == 0 {
		return lakehouse.KeepNothing, nil
	}
	return duration, err
}

const (
	minMemory = 100 * humanize.MByte
	maxMemory = humanize.PByte
)

// parseMemory takes no comma, since humanize would read 1,5GB as 15GB.
func parseMemory(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < minMemory || size > maxMemory || strings.Contains(text, ",") {
		return 0, errors.New("give a size of at least 100MB with its unit, such as 1GB or 512MiB")
	}
	return int64(size), nil
}
