package script

import (
	"slices"
	"strings"
)

// The forms that a script's write may have.
const (
	Overwrite       = "INSERT OVERWRITE"
	ReplaceWhere    = "INSERT with REPLACE WHERE"
	DeleteAndInsert = "DELETE and INSERT"
)

const formsRemedy = "A script ends in an INSERT OVERWRITE, an INSERT with REPLACE WHERE, or a DELETE and its INSERT."

// Write is the one write of a script.
type Write struct {
	Form  string
	Line  int // of the INSERT
	Table []string
	// Columns is the INSERT's own list, if it has one.
	Columns []string
	ByName  bool
	// Partition names the columns of the PARTITION clause, and Static gives the value of each that has one.
	Partition []string
	Static    []Constraint
	// Condition is that of the DELETE or the REPLACE WHERE, on one line. Replaced is the same in parts, which must all hold.
	Condition string
	Replaced  []Constraint
	// Query gives the rows. It keeps each token on its line.
	Query Fragment
	// HidesDeleted means that a query reads the write's table, and was rewritten to pass over the rows of the DELETE.
	HidesDeleted bool
}

// deletion is a DELETE that waits for its INSERT.
type deletion struct {
	table []string
	alias string // with a space before it, or ""
	line  int
}

// target reads the name of the table that a statement writes.
func (r *reader) target(s *statement) ([]string, error) {
	name := s.name()
	isCutShort := s.token(s.at-1).Is(".") || s.peek().Offset == s.token(s.at-1).End() && strings.Contains(s.peek().Text, "{")
	switch {
	case name == nil || isCutShort || strings.Contains(strings.Join(name, ""), "{"):
		return nil, unreadableName(s)
	case r.isView(name):
		return nil, s.errorAt(s.at-1, "this writes to the temporary "+name[0], "Give it all its rows where it is defined, with AS SELECT.")
	case len(name) == 1 && r.firstOfPath != nil:
		return slices.Concat(r.firstOfPath, name), nil
	}
	return r.qualify(name), nil
}

func (r *reader) readDelete(s *statement) error {
	switch {
	case r.hasWritten:
		return s.errorAt(0, "this DELETE follows the INSERT, and so is a second write", formsRemedy+" "+commandRemedy)
	case r.deletion != nil:
		return s.errorAt(0, "this is a second DELETE, and a script may have one", partsRemedy)
	}
	table, err := r.target(s)
	if err != nil {
		return err
	}
	r.deletion = &deletion{table: table, line: s.Line}
	s.accept("AS")
	if alias := s.peek(); alias.IsName() && !alias.Is("WHERE", "USING") {
		r.deletion.alias = " AS " + alias.Text
		s.at++
	}
	if s.isAtEnd() {
		return s.errorAt(0, "this DELETE empties the whole table, and a backfill replaces one slice at a time",
			"Give it a WHERE on the slice's date.")
	}
	if !s.accept("WHERE") {
		return unknownCondition(s, s.rest())
	}
	return r.readCondition(s, s.rest())
}

func (r *reader) readCondition(s *statement, condition span) error {
	write := &r.script.Write
	write.Condition = s.oneLine(condition)
	for _, part := range conjuncts(s, condition) {
		constraints := constraintsOf(s, part)
		if constraints == nil && !isAlwaysTrue(s, part) {
			return unknownCondition(s, part)
		}
		write.Replaced = append(write.Replaced, constraints...)
	}
	return nil
}

func unknownCondition(s *statement, part span) error {
	return s.errorAt(part.from, "lakefill replaces whole slices, and cannot tell which are meant by: "+s.oneLine(part),
		"Compare the slice's date, and other columns with constants, joined by AND. "+commandRemedy)
}

// readInsert reads a statement whose INSERT is at this position, after any WITH or FROM.
func (r *reader) readInsert(s *statement, insert int) error {
	if r.hasWritten {
		return s.errorAt(insert, "this INSERT is a second write, and a script may have one", partsRemedy)
	}
	if err := checkOnlyReads(s, insert); err != nil {
		return err
	}
	r.hasWritten = true
	write := &r.script.Write
	write.Line = s.lineOf(insert)

	s.at = insert + 1
	if s.accept("OVERWRITE") {
		write.Form = Overwrite
	}
	switch {
	case s.accept("OR"):
		return s.errorAt(insert, "INSERT OR "+s.peek().Text+" merges rows, and replaces no slice", formsRemedy+" "+commandRemedy)
	case s.accept("DIRECTORY"), s.accept("LOCAL", "DIRECTORY"):
		return s.errorAt(insert, "this INSERT writes a directory, and lakefill backfills tables",
			"Write to a table over that directory instead.")
	}
	s.accept("INTO")
	s.accept("TABLE")
	var err error
	if write.Table, err = r.target(s); err != nil {
		return err
	}
	if err := r.readClauses(s); err != nil {
		return err
	}
	if err := r.checkForm(s, insert); err != nil {
		return err
	}

	// The query is the statement without the INSERT's own words. Both Spark and DuckDB take one that starts with FROM.
	words := s.Text[s.tokens[insert].Offset:s.peek().Offset]
	query := s.Text[:s.tokens[insert].Offset] + strings.Repeat("\n", strings.Count(words, "\n")) + " " + s.Text[s.peek().Offset:]
	write.Query = Fragment{Text: query, Line: s.Line}
	if insert == 0 {
		write.Query = s.fragment(s.rest())
	}
	write.Query = r.withFullNames(write.Query)
	return nil
}

// readClauses reads what stands between the table's name and the query.
func (r *reader) readClauses(s *statement) error {
	write := &r.script.Write
	for !s.startsQuery(s.at) {
		var err error
		switch {
		case s.accept("PARTITION"):
			err = r.readPartition(s)
		case s.peek().Is("("):
			write.Columns = r.folded(s, s.columnList())
		case s.accept("BY", "NAME"):
			write.ByName = true
		case s.accept("REPLACE", "WHERE") && r.deletion == nil:
			write.Form = ReplaceWhere
			condition := span{s.at, endOfCondition(s)}
			s.at = condition.to
			err = r.readCondition(s, condition)
		case s.accept("IF", "NOT", "EXISTS"):
			err = s.errorAt(s.at-1, "IF NOT EXISTS keeps a partition that has rows", "Remove it, and pass --only-missing.")
		default:
			next := s.oneLine(span{s.at, min(s.at+3, len(s.tokens))})
			err = s.errorAt(s.at, "lakefill cannot read this INSERT from here on: "+next, formsRemedy)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// endOfCondition finds the query that follows a REPLACE WHERE. One in parentheses follows a value, and not an operator.
func endOfCondition(s *statement) int {
	for i := s.at; i < len(s.tokens); i = s.past(i) {
		if s.startsQuery(i) && !s.token(i-1).Is("IN", "=", "<", ">", "<=", ">=", "AND", "WHERE", "EXISTS", "DISTINCT") {
			return i
		}
	}
	return len(s.tokens)
}

func (r *reader) readPartition(s *statement) error {
	write := &r.script.Write
	for _, item := range s.list() {
		column := s.token(item.from)
		hasValue := item.to-item.from > 2 && s.token(item.from+1).Is("=")
		if !isName(column) || !hasValue && item.to-item.from != 1 {
			return s.errorAt(item.from, "lakefill cannot read this PARTITION clause", "Write it as PARTITION (column = value, ...).")
		}
		write.Partition = append(write.Partition, column.Value())
		if hasValue {
			value := s.oneLine(span{item.from + 2, item.to})
			write.Static = append(write.Static, Constraint{
				Column: column.Value(), Operator: "=", Values: []string{value}, Written: s.oneLine(item), Line: s.lineOf(item.from),
			})
		}
	}
	return nil
}

// checkForm refuses an INSERT that replaces nothing, or that does more than add its query's rows.
func (r *reader) checkForm(s *statement, insert int) error {
	write := &r.script.Write
	for i := s.at; i < len(s.tokens); i = s.past(i) {
		if s.tokens[i].Is("ON") && s.token(i+1).Is("CONFLICT") {
			return s.errorAt(i, "ON CONFLICT merges rows with the table's, and lakefill replaces a slice's", "Remove it. "+commandRemedy)
		}
	}
	switch {
	case r.deletion == nil && write.Form == "":
		return s.errorAt(insert, "this INSERT only adds rows, so the script does not say which rows they replace",
			formsRemedy+" Or keep only its SELECT, and name the table in a header.")
	case r.deletion == nil:
		return nil
	case write.Form != "":
		return &Error{Line: r.deletion.line, Cause: "this DELETE is a second write beside the " + write.Form, Remedy: partsRemedy}
	case !sameTable(r.deletion.table, write.Table):
		cause := "the DELETE and the INSERT disagree: one is of " + strings.Join(r.deletion.table, ".") +
			", and the other of " + strings.Join(write.Table, ".")
		return &Error{Line: r.deletion.line, Cause: cause, Remedy: "Make them name one table, in the same words."}
	}
	write.Form = DeleteAndInsert
	return nil
}
