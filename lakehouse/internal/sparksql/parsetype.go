package sparksql

import (
	"regexp"
	"strings"
)

// ParseType reads what typeof gives, such as array<struct<a:int>>. That does not quote names, so
// one with a colon may not be read, and then the type is only passed through.
func ParseType(text string) Type {
	parsed, rest, ok := cutType(text)
	if !ok || rest != "" {
		return Type{}
	}
	return parsed
}

// typeStart matches a type's name, up to two parameters, and then either the "<" before its members or words such as a collation.
var typeStart = regexp.MustCompile(`^(\w+)(?:\((\d+)(?:,(\d+))?\))?(<|[^,>]*)`)

// cutType reads the type at the start of a text, and gives what follows it.
func cutType(text string) (parsed Type, rest string, ok bool) {
	match := typeStart.FindStringSubmatch(text)
	if match == nil {
		return Type{}, "", false
	}
	parsed = namedType(strings.ToUpper(match[1]), int(IntegerOf(match[2])), int(IntegerOf(match[3])))
	rest = text[len(match[0]):]
	if match[4] == "<" {
		return cutMembers(parsed, rest)
	}
	parsed.Collation = collationIn(match[4])
	parsed.IsSpatial = parsed.Kind == "GEOMETRY" || parsed.Kind == "GEOGRAPHY"
	if !parsed.isSimple() && parsed.Kind != "VOID" && parsed.Kind != "VARIANT" {
		parsed.Kind = ""
	}
	return parsed, rest, true
}

var collateClause = regexp.MustCompile(`(?i)^ collate ([\w.]+)`)

// collationIn reads the words after a type's name. Newer releases of Databricks spell out the binary collation too.
func collationIn(words string) string {
	match := collateClause.FindStringSubmatch(words)
	if match == nil || strings.HasSuffix(strings.ToUpper(match[1]), "UTF8_BINARY") {
		return ""
	}
	return match[1]
}

func namedType(name string, first, second int) Type {
	switch name {
	case "TIMESTAMP":
		return Type{Kind: "TIMESTAMP_LTZ"}
	case "CHAR":
		return Type{Kind: "STRING", IsPadded: true, Width: first}
	case "VARCHAR":
		return Type{Kind: "STRING", Length: first}
	case "DECIMAL":
		return Type{Kind: name, Precision: first, Scale: second}
	}
	return Type{Kind: name}
}

// cutMembers reads the members of a struct, array or map, and the ">" that ends them.
func cutMembers(outer Type, text string) (parsed Type, rest string, ok bool) {
	for hasMore := true; hasMore; text, hasMore = strings.CutPrefix(text, ",") {
		var member Field
		if outer.Kind == "STRUCT" {
			member.Name, text, _ = strings.Cut(text, ":")
		}
		member.Type, text, ok = cutType(text)
		switch {
		case !ok:
			return Type{}, "", false
		case outer.Kind == "STRUCT":
			outer.Fields = append(outer.Fields, member)
		default: // a map's first member becomes its key when the second is read
			outer.Key = outer.Element
			outer.Element = &member.Type
		}
	}
	rest, ok = strings.CutPrefix(text, ">")
	return outer, rest, ok
}
