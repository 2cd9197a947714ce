package token

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var lineEndings = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode reads a text file as editors save it: UTF-8, UTF-16 or UTF-32, with or without a byte
// order mark, and with any line ending. Bytes in another encoding stay as they are, so the result
// may not be valid UTF-8.
func Decode(data []byte) string {
	if wide := WideEncoding(data); wide != nil {
		if decoded, err := wide.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	text := strings.TrimLeft(string(data), "\uFEFF")
	if strings.Contains(text, "\r") {
		return lineEndings.Replace(text)
	}
	return text
}

// Splice replaces the bytes from start to end of the text that [Decode] gives, and returns the file
// in its own encoding and line endings. All its other bytes stay as they are.
func Splice(data []byte, start, end int, replacement string) []byte {
	encode, text := func(s string) []byte { return []byte(s) }, string(data)
	if wide := WideEncoding(data); wide != nil {
		if decoded, err := wide.NewDecoder().String(text); err == nil {
			text = decoded
			encode = func(s string) []byte {
				encoded, _ := wide.NewEncoder().Bytes([]byte(s)) // it fails only on a short buffer
				return encoded
			}
		}
	}
	locate := func(offset int) int {
		at := len(text) - len(strings.TrimLeft(text, "\uFEFF"))
		for range offset {
			if strings.HasPrefix(text[at:], "\r\n") {
				at++
			}
			at++
		}
		return min(len(encode(text[:at])), len(data))
	}
	if at := strings.IndexAny(text, "\r\n"); at >= 0 && text[at] == '\r' {
		ending := "\r"
		if strings.HasPrefix(text[at:], "\r\n") {
			ending = "\r\n"
		}
		replacement = strings.ReplaceAll(replacement, "\n", ending)
	}
	return slices.Concat(data[:locate(start)], encode(replacement), data[locate(end):])
}

// WideEncoding tells UTF-16 and UTF-32 from the first four bytes of a text, and gives nil for any other encoding.
// Its decoder keeps a byte order mark.
func WideEncoding(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE, 0, 0}):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0, 0, 0xFE, 0xFF}):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
