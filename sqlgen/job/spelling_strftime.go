package job

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	strftimePiece   = regexp.MustCompile(`%-?.?|[A-Za-z]+|(?s:.)`)
	strftimeLetters = map[string]string{
		"%Y": "yyyy", "%m": "MM", "%-m": "M", "%d": "dd", "%-d": "d", "%H": "HH", "%-H": "H",
		"%G": "YYYY", "%V": "ww", "%-V": "w", "%q": "Q", "%F": isoDateFormat,
	}
	onlyLetters = regexp.MustCompile(`^[A-Za-z]+$`)
)

// fromStrftime turns a format such as %G-W%V into a Java pattern. One with no % is that already.
func fromStrftime(format string) (string, error) {
	if !strings.Contains(format, "%") {
		return format, nil
	}
	var pattern strings.Builder
	for _, piece := range strftimePiece.FindAllString(format, -1) {
		letters, isKnown := strftimeLetters[piece]
		switch {
		case isKnown:
			pattern.WriteString(letters)
		case piece == "%U" || piece == "%W":
			return "", fmt.Errorf("%s cuts the week of a new year in two; ISO weeks are %%G and %%V", piece)
		case strings.HasPrefix(piece, "%"):
			return "", fmt.Errorf("%q in %q is not a directive that lakefill knows", piece, format)
		case onlyLetters.MatchString(piece):
			pattern.WriteString("'" + piece + "'")
		default:
			pattern.WriteString(piece)
		}
	}
	return pattern.String(), nil
}
