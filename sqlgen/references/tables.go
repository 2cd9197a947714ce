package references

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Tables lists a query's references to tables. It leaves out files, functions, and the names that the query itself defines.
func Tables(query string, dialect token.Dialect) []Reference {
	statements := token.Statements(token.Scan(query, dialect))
	if len(statements) == 0 {
		return nil
	}
	defined := definitionsIn(statements[0])
	lateral := wordsOfLateralViews(statements[0])
	all := Find(query, dialect, func(token.Token) bool { return false })
	return slices.DeleteFunc(all, func(r Reference) bool {
		first := r.Tokens[0]
		isFunction := r.Next.Is("(")
		isDefined := slices.ContainsFunc(defined, func(d definition) bool { return d.hides(r) })
		return !first.IsName() || first.Is("VALUES") || isFunction || isDefined || lateral[first.Offset]
	})
}

// wordsOfLateralViews gives the offsets of VIEW, k and v in each LATERAL VIEW explode(m) t AS k, v. They stand where a table might.
func wordsOfLateralViews(tokens []token.Token) map[int]bool {
	offsets := map[int]bool{}
	for i := 1; i < len(tokens); i++ {
		if !tokens[i-1].Is("LATERAL") || !tokens[i].Is("VIEW") {
			continue
		}
		offsets[tokens[i].Offset] = true
		opening := slices.IndexFunc(tokens[i:], func(t token.Token) bool { return t.Is("(") })
		at := closerOf(tokens, i+opening+1) + 2 // past the parenthesis and the name t
		if at < len(tokens) && tokens[at].Is("AS") {
			at++
		}
		for ; at+2 < len(tokens) && tokens[at+1].Is(","); at += 2 {
			offsets[tokens[at+2].Offset] = true
		}
	}
	return offsets
}

// definition is a name that a WITH clause gives, and the offsets between which it hides a table of that name.
type definition struct {
	name        string
	from, until int
}

func (d definition) hides(reference Reference) bool {
	name, at := reference.Name(), reference.Tokens[0].Offset
	return len(name) == 1 && strings.EqualFold(d.name, name[0]) && d.from <= at && at < d.until
}

func definitionsIn(tokens []token.Token) []definition {
	var defined []definition
	for i := 0; i+1 < len(tokens); i++ {
		if tokens[i].Is("WITH") {
			defined = append(defined, definitionsOfClause(tokens, i)...)
		}
	}
	return defined
}

// definitionsOfClause reads the clause that starts at this position. It gives none for a WITH TIME ZONE, or the like.
func definitionsOfClause(tokens []token.Token, with int) []definition {
	scopeEnd := tokens[min(closerOf(tokens, with), len(tokens)-1)].End()
	next := with + 1
	isRecursive := tokens[next].Is("RECURSIVE")
	if isRecursive {
		next++
	}
	var defined []definition
	for next < len(tokens) && tokens[next].IsName() {
		end := bodyEnd(tokens, next+1)
		if end < 0 {
			break
		}
		// Unless it is recursive, its own body still reads the table of that name.
		d := definition{name: tokens[next].Value(), from: tokens[end].Offset, until: scopeEnd}
		if isRecursive {
			d.from = tokens[with].Offset
		}
		defined = append(defined, d)

		hasMore := end+1 < len(tokens) && tokens[end+1].Is(",")
		if !hasMore {
			break
		}
		next = end + 2
	}
	return defined
}

// bodyEnd takes the position after a name in a WITH clause, and gives that of its query's last parenthesis, or -1.
func bodyEnd(tokens []token.Token, at int) int {
	isPastAs := false // before it, parentheses hold a list of columns
	for ; at < len(tokens); at++ {
		switch {
		case tokens[at].Is("("):
			at = closerOf(tokens, at+1)
			if isPastAs && at < len(tokens) {
				return at
			}
		case tokens[at].Is("AS"):
			isPastAs = true
		case !tokens[at].Is("NOT", "MATERIALIZED", "USING", "KEY"):
			return -1
		}
	}
	return -1
}

// closerOf finds the parenthesis that closes the one in which this position lies, or else the end.
func closerOf(tokens []token.Token, at int) int {
	depth := 0
	for ; at < len(tokens); at++ {
		switch {
		case tokens[at].Is("("):
			depth++
		case tokens[at].Is(")") && depth == 0:
			return at
		case tokens[at].Is(")"):
			depth--
		}
	}
	return at
}
