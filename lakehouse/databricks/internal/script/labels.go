package script

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/lakefill/lakefill/sqlgen"
)

// A slice of the grain value is named by the user's own text. Statements, errors and keys take only some characters.

// Label spells a slice's name as one word that needs no quoting. Any other character is escaped as in a URL.
// The name of a period is its own label.
func Label(name string) string {
	var label strings.Builder
	for _, character := range name {
		if unicode.IsLetter(character) || unicode.IsDigit(character) || strings.ContainsRune("_:+-", character) {
			label.WriteRune(character)
			continue
		}
		for _, b := range []byte(string(character)) {
			fmt.Fprintf(&label, "%%%02X", b)
		}
	}
	if label.Len() == 0 {
		return "%"
	}
	return label.String()
}

// LabelOf labels the only slice, or the first and the last.
func LabelOf(some []sqlgen.Slice) string {
	first := Label(some[0].String())
	if len(some) == 1 {
		return first
	}
	return first + ".." + Label(some[len(some)-1].String())
}

var (
	periodsToKey = strings.NewReplacer("..", "_to_", ":", "", "+", "_")
	notInKey     = regexp.MustCompile(`[^\w-]+`)
)

// KeyOf names some of a job's slices with the characters that a task's key may have.
// Values may differ only in other characters, or in letter case, so their key ends in a hash.
func KeyOf(grain sqlgen.Grain, some []sqlgen.Slice) string {
	if grain != sqlgen.Value {
		return periodsToKey.Replace(LabelOf(some))
	}
	const longest = 40
	readable := notInKey.ReplaceAllString(some[0].String(), "_")
	hash := sha256.Sum256([]byte(LabelOf(some)))
	return fmt.Sprintf("%.*s_%x", longest, readable, hash[:6])
}
