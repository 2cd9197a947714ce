package replace

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// The scope's filter compares in the query's type, since gen cannot cast to the table's. It would so drop a lookalike:
// a value that becomes one of the scope's only as it is stored, as the text 007 becomes the integer 7.
// The write would delete such rows and not put them back, so the guards in this file stop at them.

const retyped = "the query and the table give a selected column different types, so cast it in the query. It gave"

// unfilteredName is what a statement on Spark calls the query's rows before the scope is applied.
const unfilteredName = "lakefill_query"

// booleanWords has the texts that some engine casts to false, and to true.
var booleanWords = [][]string{{"false", "f", "no", "n", "off", "0"}, {"true", "t", "yes", "y", "on", "1"}}

// synonymsOf gives all the words for the boolean that a value may be, or nil.
func synonymsOf(value string) []string {
	for _, words := range booleanWords {
		if slices.Contains(words, strings.ToLower(value)) {
			return words
		}
	}
	return nil
}

// hasText reports whether a chosen column can be cast to text. Redshift cannot do that to a boolean.
func (w *Writer) hasText(c choice) bool {
	isNoBoolean := func(value string) bool { return synonymsOf(value) == nil || hasDigit(value) }
	return w.dialect != token.Redshift || slices.ContainsFunc(c.values, isNoBoolean)
}

var uuidShape = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// otherSpellings is a pattern for the texts, in lower case, that a cast could turn into a value. It is "" for a plain word.
func otherSpellings(value string) string {
	patterns := slices.Clone(synonymsOf(value))
	if isNumber(value) {
		patterns = append(patterns, spellingsOfNumber(value))
	}
	if day, err := time.Parse(time.DateOnly, value); err == nil {
		yearFirst := fmt.Sprintf("%04d[^0-9]?0?%d[^0-9]?0?%d", day.Year(), day.Month(), day.Day())
		yearLast := fmt.Sprintf("(0?%d/0?%d|0?%[2]d-%s)[^0-9]%04d",
			day.Month(), day.Day(), strings.ToLower(day.Format("Jan")), day.Year())
		patterns = append(patterns, "("+yearFirst+"|"+yearLast+")([ t].*)?")
	}
	if uuidShape.MatchString(value) {
		patterns = append(patterns, ".?"+strings.ReplaceAll(strings.ToLower(value), "-", "-?")+".?")
	}
	return strings.Join(patterns, "|")
}

// spellingsOfNumber matches a number with more zeros, and those with more decimals that are cut or rounded to it.
func spellingsOfNumber(value string) string {
	number, _ := new(big.Rat).SetString(value)
	sign := "[+]?"
	switch number.Sign() {
	case -1:
		sign = "-"
	case 0:
		sign = "[+-]?"
	}
	number.Abs(number)
	decimals, _ := number.FloatPrec()
	digitsOf := func(n *big.Rat) string {
		whole, fraction, _ := strings.Cut(n.FloatString(decimals), ".")
		return strings.TrimLeft(whole, "0") + "[.]" + fraction
	}

	digits := digitsOf(number)
	patterns := []string{digits + "[0-9]*"}
	if decimals == 0 {
		patterns = append(patterns, strings.TrimSuffix(digits, "[.]")+"(e[+]?0+)?")
	}
	if number.Sign() != 0 {
		lastPlace, _ := new(big.Rat).SetString(fmt.Sprint("1e-", decimals))
		patterns = append(patterns, digitsOf(number.Sub(number, lastPlace))+"[5-9][0-9]*")
	}
	return sign + "0*(" + strings.Join(patterns, "|") + ")"
}

// looksLike holds if a column's text could be stored as a chosen value. It is "" if the target stores no other text as one.
func (w *Writer) looksLike(c choice) string {
	if !w.hasText(c) {
		return ""
	}
	text := "lower(trim(" + w.textOf(c) + "))"
	var patterns, words, conditions []string
	for _, value := range c.values {
		if pattern := otherSpellings(value); pattern != "" {
			patterns = append(patterns, pattern)
		} else {
			words = append(words, strings.ToLower(strings.Trim(value, " ")))
		}
	}
	if len(patterns) > 0 {
		conditions = append(conditions, w.dialect.Matches(text, "^("+strings.Join(patterns, "|")+")$"))
	}
	// A warehouse would bill for the pruning that this condition costs, so there caseGuard asks the table instead.
	if len(words) > 0 && (w.dialect == token.Spark || w.dialect == token.Postgres) {
		conditions = append(conditions, text+" IN ("+w.texts(words)+")")
	}
	if len(conditions) == 0 {
		return ""
	}
	return sqltext.AnyOf(conditions)
}

func (w *Writer) textOf(c choice) string { return w.dialect.CastToText(w.dialect.QuoteName(c.column)) }

// inScopeOrLookalike picks the rows to stage. A lookalike is left out if the table is known to tell it from the scope's values.
func (w *Writer) inScopeOrLookalike() string {
	conditions := make([]string, len(w.scope))
	for i, c := range w.scope {
		conditions[i] = w.holds(c)
		if looksLike := w.looksLike(c); looksLike != "" {
			conditions[i] = fmt.Sprintf("(%s OR %s\n  AND %s)", w.holds(c), looksLike, w.mayBeStoredAs(c))
		}
	}
	return strings.Join(conditions, " AND ")
}

// postgresKeepsText holds if a table's column stores any text as it is, and compares it byte by byte.
const postgresKeepsText = `EXISTS (SELECT FROM pg_attribute JOIN pg_collation ON pg_collation.oid = attcollation
    WHERE attrelid = %s::regclass AND attname = %s AND atttypid IN ('text'::regtype, 'varchar'::regtype) AND collisdeterministic)`

// mayBeStoredAs holds for a lookalike unless the table has rows with that very value outside the scope.
func (w *Writer) mayBeStoredAs(c choice) string {
	spelled := w.textOf(c)
	if slices.ContainsFunc(c.values, isNumber) {
		spelled = "regexp_replace(" + spelled + ", '[.]?0*$', '')" // a decimal column pads with zeros
	}
	condition := fmt.Sprintf("%s NOT IN (SELECT %[1]s FROM %s AND NOT (%s)\n    AND %s)",
		spelled, w.wholeTable(), w.holds(c), w.looksLike(c))
	if w.dialect != token.Postgres {
		return condition
	}
	keepsText := fmt.Sprintf(postgresKeepsText, w.dialect.QuoteText(w.table), w.dialect.QuoteText(c.column))
	return "NOT " + keepsText + "\n  AND " + condition
}

// wholeTable is a FROM clause with a WHERE, since BigQuery may demand a filter on the partition column.
func (w *Writer) wholeTable() string {
	return w.tableToRead() + " WHERE " + w.dialect.QuoteName(w.Job.Partition[0]) + " IS NOT NULL"
}

// lookalikeGuards stop at a row of the query that is outside the scope, and may be inside it once it is stored.
func (w *Writer) lookalikeGuards(b batch) []guard {
	if !w.filtersRows() {
		return nil
	}
	if w.dialect == token.Spark {
		return append(w.retypedOnSpark(), w.paddedOnSpark(b)...)
	}
	var guards []guard
	for _, c := range w.scope {
		if w.looksLike(c) != "" {
			outside := rowsName + " WHERE NOT (" + w.holds(c) + ")"
			guards = append(guards, guard{cause: retyped, offenders: outside, example: w.quotedText(c)})
		}
		if recased := inOtherCase(c); len(recased.values) > 0 && w.dialect != token.Postgres {
			guards = append(guards, w.caseGuard(b, recased))
		}
	}
	return guards
}

// caseGuard stops where the table's column ignores letter case and the query's does not. The write would then delete rows
// of "us" for the value "US", and the filter would drop the new ones. A column shows that it ignores case by a row in the
// scope that equals a value in another case too.
func (w *Writer) caseGuard(b batch, recased choice) guard {
	return guard{
		cause: "the table ignores letter case in a selected column, so give it the same collation in the query. The table has",
		offenders: fmt.Sprintf("%s AND %s\n  AND NOT EXISTS (SELECT 1 FROM %s WHERE %[2]s)",
			w.oldRows(b.where), w.holds(recased), rowsName),
		example: w.quotedText(recased),
	}
}

// inOtherCase spells each plain word that has letters in a case that is not chosen.
func inOtherCase(c choice) choice {
	recased := choice{column: c.column}
	for _, value := range c.values {
		if otherSpellings(value) != "" { // looksLike ignores the case of these
			continue
		}
		for _, spelling := range []string{strings.ToLower(value), strings.ToUpper(value), withFirstLetterSwapped(value)} {
			if !slices.Contains(c.values, spelling) {
				recased.values = append(recased.values, spelling)
				break
			}
		}
	}
	return recased
}

func withFirstLetterSwapped(word string) string {
	letters := []rune(word)
	if first := slices.IndexFunc(letters, unicode.IsLetter); first >= 0 {
		letters[first] = unicode.SimpleFold(letters[first])
	}
	return string(letters)
}

func (w *Writer) quotedText(c choice) string { return `'"' || ` + w.textOf(c) + ` || '"'` }

// retypedOnSpark joins none of the table's rows, only to learn its types. Spark drops the guard where they are the query's.
func (w *Writer) retypedOnSpark() []guard {
	var guards []guard
	for _, c := range w.scope {
		column := token.Spark.QuoteName(c.column)
		conditions := []string{"typeof(lakefill_stored) NOT IN ('string', typeof(" + column + "))", "NOT (" + w.holds(c) + ")"}
		for _, each := range w.scope {
			conditions = append(conditions, "("+w.holds(each)+" OR "+w.looksLike(each)+")")
		}
		guards = append(guards, guard{
			cause: retyped,
			offenders: fmt.Sprintf("%s LEFT JOIN (SELECT %s AS lakefill_stored FROM %s WHERE FALSE) AS old ON TRUE\nWHERE %s",
				unfilteredName, column, w.tableToRead(), strings.Join(conditions, "\n  AND ")),
			example: w.quotedText(c),
		})
	}
	return guards
}

// paddedOnSpark is for a CHAR, which typeof calls a string. It shows in an old row that also equals its value with a blank added.
func (w *Writer) paddedOnSpark(b batch) []guard {
	if w.Target.Spark.dropsWholeFiles { // as Iceberg does, which has no CHAR
		return nil
	}
	var guards []guard
	for _, c := range w.scope {
		column := token.Spark.QuoteName(c.column)
		equalsPadded := anyValue(c.values, func(value string) string { return column + " = " + token.Spark.QuoteText(value+" ") })
		isChar := fmt.Sprintf("SELECT 1 FROM %s AND CASE WHEN %s THEN %s END", w.oldRows(b.where), token.Spark.IsText(column), equalsPadded)
		trimmed := make([]string, len(c.values))
		for i, value := range c.values {
			trimmed[i] = strings.TrimRight(value, " ")
		}
		guards = append(guards, guard{
			cause: retyped,
			offenders: fmt.Sprintf("%s LEFT SEMI JOIN (%s) AS old\nWHERE rtrim(%s) IN (%s) AND NOT (%s)",
				unfilteredName, isChar, w.textOf(c), w.texts(trimmed), w.holds(c)),
			example: w.quotedText(c),
		})
	}
	return guards
}
