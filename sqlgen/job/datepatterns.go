package job

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The regular expressions in this file run in SQL. They keep to the syntax that every engine shares, and hold no backslash.

const (
	notDigit = "[^0-9]"

	// dateLike matches what may be a date in some spelling: a year, a long number, or three parts with a short year.
	// It does not match a sentinel such as unknown, -1, 0000-00-00 or 9999-12-31.
	dateLike = "(19|20)[0-9]{2}|^[1-8][0-9]{4}|^[0-9]{1,2}[-/.][0-9A-Za-z]+[-/.][0-9]{1,2}$"

	// The years in which another spelling is looked for.
	firstLikelyYear, lastLikelyYear = 1900, 2099
)

// numbers is a range of years, months, days or hours, with both ends included.
type numbers struct{ first, last int }

func only(n int) numbers { return numbers{n, n} }

var numbersOf = map[timeField]numbers{quarterField: {1, 4}, monthField: {1, 12}, weekField: {1, 53}, dayField: {1, 31}, hourField: {0, 23}}

// What comes before a number of one digit.
const (
	padded      = "0"
	unpadded    = ""
	maybePadded = "0?"
)

// pattern matches any of the numbers.
func (n numbers) pattern(padding string) string {
	var alternatives []string
	for tens := n.first / 10; tens <= n.last/10; tens++ {
		prefix := fmt.Sprint(tens)
		if tens == 0 {
			prefix = padding
		}
		low := max(n.first-tens*10, 0)
		high := min(n.last-tens*10, 9)
		if low == high {
			alternatives = append(alternatives, fmt.Sprint(prefix, low))
		} else {
			alternatives = append(alternatives, fmt.Sprintf("%s[%d-%d]", prefix, low, high))
		}
	}
	if len(alternatives) == 1 {
		return alternatives[0]
	}
	return "(" + strings.Join(alternatives, "|") + ")"
}

// pattern matches what the spelling writes for any time. The padding is that of the single letters M, d and H.
func (s spelling) pattern(values map[timeField]numbers, padding string) string {
	var out strings.Builder
	for _, piece := range s {
		switch {
		case piece.field == noField:
			out.WriteString(strings.ReplaceAll(piece.text, ".", "[.]"))
		case piece.field.isYear():
			out.WriteString("[0-9]{4}")
		case piece.width == 1:
			out.WriteString(values[piece.field].pattern(padding))
		default:
			out.WriteString(values[piece.field].pattern(padded))
		}
	}
	return out.String()
}

// swappedPattern matches dates that have their day where this spelling has the month, or is "".
// It is for spellings such as dd/MM/yyyy, in which many of those dates pass for other days.
func (s spelling) swappedPattern() string {
	yearComesThird := slices.Index(s.fields(), yearField) == 2
	if !yearComesThird {
		return ""
	}
	swapped := map[timeField]numbers{monthField: {13, 31}, dayField: {1, 12}, hourField: numbersOf[hourField]}
	return "^" + strings.Replace(s.pattern(swapped, maybePadded), "[0-9]{4}", "(19|20)[0-9]{2}", 1) + "$"
}

// dateBlock stands for every combination of its years, months and days.
type dateBlock struct{ years, months, days numbers }

// blocksOf covers the days from first to last with at most five blocks.
func blocksOf(first, last time.Time) []dateBlock {
	var blocks []dateBlock
	for day := first; !day.After(last) && day.Year() <= lastLikelyYear; day = Month.next(Month.floor(day)) {
		if day.Year() < firstLikelyYear {
			continue
		}
		days := numbers{day.Day(), 31}
		isLastMonth := Month.floor(day).Equal(Month.floor(last))
		if isLastMonth && !isLastOfMonth(last) {
			days.last = last.Day()
		}
		blocks = append(blocks, dateBlock{years: only(day.Year()), months: only(int(day.Month())), days: days})
		// The month may join the rest of its year, and that year may then join the years before it.
		blocks = joinLastBlocks(joinLastBlocks(blocks))
	}
	return blocks
}

// joinLastBlocks makes one block of the last two, if they are whole months of one year or whole years.
func joinLastBlocks(blocks []dateBlock) []dateBlock {
	n := len(blocks)
	if n < 2 {
		return blocks
	}
	earlier := &blocks[n-2]
	later := blocks[n-1]
	if earlier.days != numbersOf[dayField] || later.days != numbersOf[dayField] {
		return blocks
	}
	switch {
	case earlier.years == later.years:
		earlier.months.last = later.months.last
	case earlier.months == numbersOf[monthField] && later.months == numbersOf[monthField]:
		earlier.years.last = later.years.last
	default:
		return blocks
	}
	return blocks[:n-1]
}

// anySpellingOf matches the usual spellings of the days of a range, with or without a time.
// For longer slices it matches those of their months and years too.
func anySpellingOf(whole Slice, moreLayouts ...string) string {
	// In a layout, MM and DD have two digits, M and D may have one, and _ is any separator.
	layouts := []string{"Y_?MM_?DD", "Y_M_D(_|$)", "(D_M|M_D)_Y", "(DDMM|MMDD)Y$"}
	if whole.grain.isLongerThan(Week) {
		layouts = append(layouts, "Y(MM|_M)$", "^M_?Y$")
	}
	if whole.grain == Week || whole.grain.isLongerThan(Month) {
		layouts = append(layouts, "Y$", "Y_?[QWqw][0-9]", "[QWqw][0-9]+_?Y$") // a period that is spelled by its number
	}
	layouts = append(layouts, moreLayouts...)
	var alternatives []string
	for _, block := range blocksOf(Day.floor(whole.wallStart), Day.floor(justBefore(whole.wallEnd))) {
		parts := strings.NewReplacer(
			"Y", block.years.pattern(padded),
			"MM", block.months.pattern(padded),
			"M", block.months.pattern(maybePadded),
			"DD", block.days.pattern(padded),
			"D", block.days.pattern(maybePadded),
			"_", notDigit,
		)
		alternatives = append(alternatives, parts.Replace(strings.Join(layouts, "|")))
	}
	if len(alternatives) == 0 {
		return "^$" // no date is empty
	}
	return "(^|" + notDigit + ")(" + strings.Join(alternatives, "|") + ")"
}
