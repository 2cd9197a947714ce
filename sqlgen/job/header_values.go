package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Each function in this file parses one kind of value that a header's key takes.

func asText(text string) (string, error) { return text, nil }

func parseSwitch(text string) (isOn bool, err error) {
	switch strings.ToLower(text) {
	case "on", "true", "yes":
		return true, nil
	case "off", "false", "no":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on nor off", text)
}

func parseGrain(text string) (Grain, error) {
	grain := Grain(strings.ToLower(text))
	if !slices.Contains(grains, grain) {
		return "", fmt.Errorf("unknown grain %q", text)
	}
	return grain, nil
}

// parseZone also takes a name whose letter case is wrong, such as europe/berlin.
func parseZone(name string) (*time.Location, error) {
	switch {
	case strings.EqualFold(name, "local"), strings.EqualFold(name, "localtime"):
		return nil, errors.New("the machine's own zone would cut other slices on another machine")
	case strings.EqualFold(name, "UTC"):
		return time.UTC, nil
	}
	for _, candidate := range []string{name, titleCase(name)} {
		if zone, err := time.LoadLocation(candidate); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q", name)
}

var lowerCaseWord = regexp.MustCompile(`[a-z]+`)

func titleCase(text string) string {
	capitalise := func(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
	return lowerCaseWord.ReplaceAllStringFunc(strings.ToLower(text), capitalise)
}

func countOfAtLeast(least int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil || count < least {
			return 0, fmt.Errorf("%q is not a whole number of at least %d", text, least)
		}
		return count, nil
	}
}

// percentOfAtMost gives a parser that turns 5% into 0.05.
func percentOfAtMost(most float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		digits, hasSign := strings.CutSuffix(text, "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		isInRange := 0 <= percent && percent <= most // false for NaN
		if !hasSign || err != nil || !isInRange {
			return 0, fmt.Errorf("%q is not a percentage", text)
		}
		return percent / 100, nil
	}
}

// mostHours is the longest duration, 200 years.
const mostHours = 200 * 366 * 24

var (
	durationShape = regexp.MustCompile(`^(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)$`)
	monthsShape   = regexp.MustCompile(`(?i)^(\d{1,3}) ?(mo|months?)$`)
	// hoursInUnit goes by a unit's first letter.
	hoursInUnit = map[byte]int{'h': 1, 'd': 24, 'w': 7 * 24}
)

func parseDuration(text string) (time.Duration, error) {
	match := durationShape.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, notADuration(text)
	}
	count, _ := strconv.Atoi(match[1])
	unit := match[2]
	hours := count * hoursInUnit[unit[0]]
	if hours > mostHours {
		return 0, notADuration(text)
	}
	return time.Duration(hours) * time.Hour, nil
}

func notADuration(text string) error {
	return fmt.Errorf("%q is not a length of time of up to 200 years", text)
}

// parseLookback also takes months, and "all". A month counts as 31 days, since too long a lookback only redoes a slice more.
func parseLookback(text string) (time.Duration, error) {
	if strings.EqualFold(text, "all") {
		return mostHours * time.Hour, nil
	}
	if match := monthsShape.FindStringSubmatch(text); match != nil {
		months, _ := strconv.Atoi(match[1])
		return time.Duration(months) * 31 * 24 * time.Hour, nil
	}
	return parseDuration(text)
}
