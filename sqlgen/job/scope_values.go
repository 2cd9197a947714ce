package job

import (
	"math/big"
	"regexp"
	"strings"
	"time"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// valueKind says how the values of a column's type are written.
type valueKind int

const (
	// textValue is also for a type that is not known. An engine gives a string the type of the column that it is compared with.
	textValue valueKind = iota
	integerValue
	decimalValue
	booleanValue
	dateValue
	uuidValue
	inexactValue // a float, a time or a nested value
)

// typeNames tells the kinds by the names that any engine has for their types.
var typeNames = []struct {
	pattern *regexp.Regexp
	kind    valueKind
}{
	{regexp.MustCompile(`\]$|^(array|list|map|struct|union)\s*[<(]`), inexactValue},
	{regexp.MustCompile(`^(u?(tiny|small|big|huge)?int(eger|[248])?|long|short|byte)$`), integerValue},
	{regexp.MustCompile(`^(decimal|numeric)\b`), decimalValue},
	{regexp.MustCompile(`^bool(ean)?$`), booleanValue},
	{regexp.MustCompile(`^date$`), dateValue},
	{regexp.MustCompile(`^uuid$`), uuidValue},
	{regexp.MustCompile(`^(float[48]?|double|real|time|timetz|timestamp(tz)?(_\w+)?|interval)\b`), inexactValue},
	{regexp.MustCompile(`^(binary|blob|bytea|fixed|jsonb?|variant|geometry|geography)\b`), inexactValue},
}

func kindOfType(name string) valueKind {
	for _, known := range typeNames {
		if known.pattern.MatchString(strings.ToLower(name)) {
			return known.kind
		}
	}
	return textValue
}

var (
	integerShape = regexp.MustCompile(`^[+-]?\d{1,38}$`)
	decimalShape = regexp.MustCompile(`^[+-]?\d{1,38}(\.\d{1,38})?$`)
	uuidShape    = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// spell gives the one spelling that a value has in this kind, or false if the kind cannot hold it.
func (kind valueKind) spell(value string) (spelled string, fits bool) {
	switch kind {
	case integerValue:
		return spellNumber(value, integerShape)
	case decimalValue:
		return spellNumber(value, decimalShape)
	case booleanValue:
		spelled = strings.ToLower(value)
		return spelled, spelled == "true" || spelled == "false"
	case dateValue:
		_, err := time.Parse(time.DateOnly, value)
		return value, err == nil
	case uuidValue:
		spelled = strings.ToLower(value)
		return spelled, uuidShape.MatchString(spelled)
	}
	return value, true
}

// spellNumber drops a plus sign, and the zeros at either end.
func spellNumber(value string, shape *regexp.Regexp) (string, bool) {
	if !shape.MatchString(value) {
		return "", false
	}
	number, _ := new(big.Rat).SetString(value)
	decimals, _ := number.FloatPrec()
	return number.FloatString(decimals), true
}

// literal takes a value that spell has given.
func (kind valueKind) literal(dialect token.Dialect, spelled string) string {
	switch kind {
	case integerValue, decimalValue:
		if strings.HasPrefix(spelled, "-") { // which would open a comment after another minus
			return "(" + spelled + ")"
		}
		return spelled
	case booleanValue:
		return strings.ToUpper(spelled)
	case dateValue:
		return "DATE '" + spelled + "'"
	}
	return dialect.QuoteText(spelled)
}

func (kind valueKind) remedy() string {
	example := map[valueKind]string{
		integerValue: "a whole number, such as 42",
		decimalValue: "a number, such as 1.5",
		booleanValue: "true or false",
		dateValue:    "a date, such as 2025-03-01",
		uuidValue:    "a UUID with its hyphens",
	}
	return "Give " + example[kind] + "."
}

// valueLiteral spells :value for a slice, in its column's type once [Key.Align] has told it that.
func (s Slice) valueLiteral(dialect token.Dialect) string {
	if spelled, fits := s.valueKind.spell(s.value); fits {
		return s.valueKind.literal(dialect, spelled)
	}
	return "NULL" // until CheckValues refuses it
}
