// Package script reads a file that a scheduler runs: settings, temporary views, and one write at the end.
// It says what the statements are, and refuses those that a backfill cannot stand in for. It knows nothing of slices.
package script

import (
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/token"
)

// Script is what a file's statements come to.
type Script struct {
	Settings []Setting
	// Setup holds the statements that give the session its functions, such as ADD JAR.
	Setup []Fragment
	Views []View
	Write Write
	// Declared names the columns that a CREATE TABLE IF NOT EXISTS gives the write's table.
	Declared []string
	// LeftOut holds the first words of each statement that changes no rows and is not run, such as ANALYZE.
	LeftOut []Fragment
	// Zone is the time zone that the script sets, if any.
	Zone Fragment
}

// View is a query that the script gives a name: a temporary view, or a temporary or cached table.
type View struct {
	Name    string // as it is written, with any list of columns
	Query   Fragment
	bare    string
	isFixed bool // its rows are computed before the DELETE
}

// Options say how a script is read.
type Options struct {
	Dialect token.Dialect
	// Fill fills the templates of one statement.
	Fill func(statement Fragment) (string, error)
	// IsBound reports whether a variable comes from the slice, so that a constant which the script gives it does not count.
	IsBound func(name string) bool
}

// reader takes in one statement after another.
type reader struct {
	Options
	script Script
	text   string

	variables       map[string]string // the text that the script's own SET gives each
	catalog, schema []string          // those in use; each has one part or none
	firstOfPath     []string          // the first schema of a search path that has several
	hasWritten      bool
	deletion        *deletion
	dropped, made   []tableAt
}

// tableAt is a table that a statement names.
type tableAt struct {
	name    []string
	columns []string
	refusal error // for the statement, if this turns out to be a table that it must not touch
}

// Kind classifies a file by its writes.
type Kind int

// The kinds of file.
const (
	NoInsert  Kind = iota
	Appends        // an INSERT, which replaces nothing
	Replacing      // an INSERT that overwrites, or that has a DELETE
)

// KindOf tells what a text does, without judging it.
func KindOf(text string, dialect token.Dialect) Kind {
	inserts, replaces := false, false
	s := newStatement(Fragment{Text: text}, dialect)
	for i, t := range s.tokens {
		writes := s.writesAt(i)
		inserts = inserts || writes && t.Is("INSERT")
		replaces = replaces || writes && (t.Is("DELETE") || s.token(i+1).Is("OVERWRITE")) || t.Is("REPLACE") && s.token(i+1).Is("WHERE")
	}
	switch {
	case !inserts:
		return NoInsert
	case replaces:
		return Replacing
	}
	return Appends
}

// Read takes a script apart. Its own errors are an [*Error].
func Read(text Fragment, options Options) (*Script, error) {
	r := &reader{Options: options, text: text.Text, variables: map[string]string{}}
	statements, err := split(text, options.Dialect)
	if err != nil {
		return nil, err
	}
	for _, written := range statements {
		written.Text = r.expand(written.Text)
		if err := r.read(written); err != nil {
			return nil, err
		}
	}
	if err := r.finish(text.Line); err != nil {
		return nil, err
	}
	return &r.script, nil
}

func (r *reader) read(written Fragment) (err error) {
	// How a template of a SET is filled depends on where its value goes, so it stays for now.
	if s := newStatement(written, r.Dialect); s.accept("SET") {
		return r.readSet(s)
	}
	if written.Text, err = r.Fill(written); err != nil {
		return err
	}
	s := newStatement(written, r.Dialect)
	if err := s.checkParentheses(); err != nil {
		return err
	}
	if block := slices.IndexFunc(s.tokens, func(t token.Token) bool { return strings.HasPrefix(t.Text, "{%") }); block >= 0 {
		return s.errorAt(block, "nothing fills "+s.tokens[block].Text+": lakefill runs no statement of Jinja's", commandRemedy)
	}
	switch {
	case s.accept("USE"):
		return r.readUse(s)
	case s.accept("CREATE"):
		return r.readCreate(s)
	case s.accept("CACHE"):
		return r.readCache(s)
	case s.accept("DROP"):
		return r.readDrop(s)
	case s.accept("DELETE", "FROM"):
		return r.readDelete(s)
	case s.accept("ADD") && s.acceptAny("JAR", "JARS", "FILE", "FILES"):
		r.addSetup(s.Fragment)
		return nil
	case isTransactionControl(s):
		return nil // each slice is one commit anyway
	}
	s.at = 0
	if write := s.findWrite(); write >= 0 && s.tokens[write].Is("INSERT") && s.token(0).Is("INSERT", "WITH", "FROM") {
		return r.readInsert(s, write)
	}
	if changesNoRows(s) {
		r.leaveOut(s)
		return nil
	}
	return refuse(s)
}

func isTransactionControl(s *statement) bool {
	if !s.acceptAny("BEGIN", "START", "COMMIT", "END") {
		return false
	}
	s.acceptAny("TRANSACTION", "WORK")
	return s.isAtEnd() || s.accept("ISOLATION", "LEVEL")
}

// changesNoRows holds for upkeep, and for a query that only shows rows. One without a FROM is there to call a function, which may write.
func changesNoRows(s *statement) bool {
	if s.token(0).Is("ANALYZE", "UNCACHE", "SHOW", "DESCRIBE", "DESC") || s.token(0).Is("REFRESH") && s.token(1).Is("TABLE") {
		return true
	}
	whole := s.rest()
	readsTable := s.find(whole, "FROM") < whole.to && s.find(whole, "INTO") == whole.to
	return token.IsQuery(s.tokens) && readsTable && checkOnlyReads(s, -1) == nil
}

func (r *reader) leaveOut(s *statement) {
	r.script.LeftOut = append(r.script.LeftOut, Fragment{Text: opening(s), Line: s.Line})
}

func (r *reader) addSetup(statement Fragment) {
	if !r.hasWritten {
		r.script.Setup = append(r.script.Setup, statement)
	}
}

// opening gives the words that say what a statement does.
func opening(s *statement) string {
	verb := max(s.findWrite(), 0)
	if !s.token(0).Is("WITH") {
		verb = 0
	}
	words := strings.ToUpper(s.token(verb).Text)
	if next := s.token(verb + 1); next.Is("TABLE", "VIEW", "FUNCTION", "DATABASE", "SCHEMA", "INDEX") {
		words += " " + strings.ToUpper(next.Text)
	}
	return words
}

const (
	commandRemedy = "To run the file as it is, wrap it in a command job: see docs/programs.md."
	partsRemedy   = "A script may hold SET, USE, temporary views and functions, and one write. " +
		"Move this statement to a job of its own. " + commandRemedy
)

func refuse(s *statement) error {
	return s.errorAt(0, opening(s)+" is not the script's one write, and lakefill could neither check nor undo what it changes", partsRemedy)
}

// checkOnlyReads refuses any write in a statement, but for that at one position.
func checkOnlyReads(s *statement, own int) error {
	for i, t := range s.tokens {
		if i != own && s.writesAt(i) {
			return s.errorAt(i, "this "+strings.ToUpper(t.Text)+" is a second write, and a script may have one", partsRemedy)
		}
	}
	return nil
}

func (r *reader) readUse(s *statement) error {
	isCatalog := len(s.tokens) > 2 && s.accept("CATALOG")
	if len(s.tokens) > 2 {
		s.acceptAny("SCHEMA", "DATABASE", "NAMESPACE")
	}
	name := s.name()
	switch {
	case len(name) == 0 || len(name) > 2 || !s.isAtEnd():
		return unreadableName(s)
	case isCatalog:
		r.catalog, r.schema = name, []string{"default"}
	case len(name) == 2:
		r.catalog, r.schema = name[:1], name[1:]
	default:
		r.schema = name
	}
	return nil
}

func unreadableName(s *statement) error {
	return &Error{
		Line:   s.lineOf(s.at),
		Cause:  "lakefill cannot read the name in this " + opening(s),
		Remedy: "Write it out, or fill it with --var. It cannot depend on the slice.",
		Near:   s.oneLine(span{max(s.at-3, 0), min(s.at+3, len(s.tokens))}),
	}
}

func (r *reader) readCreate(s *statement) error {
	s.accept("OR", "REPLACE")
	isTemporary := s.acceptAny("TEMPORARY", "TEMP")
	switch {
	case isTemporary && s.accept("FUNCTION"):
		// It is made again for each step of a generated script.
		s.accept("IF", "NOT", "EXISTS")
		r.addSetup(Fragment{Text: "CREATE OR REPLACE TEMPORARY FUNCTION " + s.oneLine(s.rest()), Line: s.Line})
		return checkOnlyReads(s, -1)
	case isTemporary && s.accept("VIEW"):
		return r.readView(s, false)
	case isTemporary && s.accept("TABLE"):
		return r.readView(s, r.deletion == nil)
	}
	s.accept("EXTERNAL")
	if s.token(1).Is("OR") || !s.accept("TABLE", "IF", "NOT", "EXISTS") {
		return refuse(s)
	}
	name, err := r.target(s)
	if err != nil {
		return err
	}
	made := tableAt{name: name, columns: s.columnList(), refusal: refuse(s)}
	if s.find(s.rest(), "SELECT", "CLONE") < len(s.tokens) || s.startsQuery(s.find(s.rest(), "AS")+1) {
		return made.refusal
	}
	s.at = s.find(s.rest(), "PARTITIONED") + 2
	for _, item := range s.list() {
		// Hive declares a partition column here, with its type.
		if item.to-item.from > 1 && !s.token(item.from+1).Is("(") {
			made.columns = append(made.columns, s.token(item.from).Value())
		}
	}
	r.made = append(r.made, made)
	r.leaveOut(s)
	return nil
}

func (r *reader) readCache(s *statement) error {
	s.accept("LAZY")
	if !s.accept("TABLE") {
		return refuse(s)
	}
	if s.find(s.rest(), "AS", "SELECT", "WITH") == len(s.tokens) {
		r.leaveOut(s)
		return nil
	}
	return r.readView(s, r.deletion == nil)
}

func (r *reader) readView(s *statement, isFixed bool) error {
	s.accept("IF", "NOT", "EXISTS")
	start := s.at
	name := s.name()
	columns := s.columnList()
	if len(name) != 1 {
		return unreadableName(s)
	}
	view := View{Name: s.tokens[start].Text, bare: name[0], isFixed: isFixed}
	if columns != nil {
		view.Name += "(" + r.Dialect.QuoteNames(r.folded(s, columns)) + ")"
	}
	for !s.isAtEnd() && (!s.startsQuery(s.at) || s.peek().Is("WITH") && s.token(s.at+1).Is("(")) {
		s.at = s.past(s.at) // options, such as STORED AS ORC or ON COMMIT DROP
	}
	switch {
	case s.isAtEnd():
		return s.errorAt(0, "the temporary "+view.bare+" has no query of its own",
			"Define it with AS SELECT, which can also read a file. "+commandRemedy)
	case r.isView(name):
		return s.errorAt(start, view.bare+" is defined a second time", "Give each temporary view a name of its own.")
	case r.hasWritten:
		r.leaveOut(s)
		return checkOnlyReads(s, -1)
	}
	view.Query = r.withFullNames(s.fragment(s.rest()))
	r.script.Views = append(r.script.Views, view)
	return checkOnlyReads(s, -1)
}

// folded gives names the letter case that the engine reads them in: that of the dialect, unless the statement quotes them.
func (r *reader) folded(s *statement, names []string) []string {
	var folded []string
	for _, name := range names {
		isQuoted := slices.ContainsFunc(s.tokens, func(t token.Token) bool { return t.Kind == token.QuotedName && t.Value() == name })
		if !isQuoted {
			name = r.Dialect.FoldName(name)
		}
		folded = append(folded, name)
	}
	return folded
}

func (r *reader) isView(name []string) bool {
	return len(name) == 1 && slices.ContainsFunc(r.script.Views, func(v View) bool { return strings.EqualFold(v.bare, name[0]) })
}

// readDrop notes what is dropped. Whether that is one of the script's own views is known only at its end.
func (r *reader) readDrop(s *statement) error {
	isTemporary := s.acceptAny("TEMPORARY", "TEMP")
	if isTemporary && s.accept("FUNCTION") {
		return nil
	}
	if !s.acceptAny("VIEW", "TABLE") {
		return refuse(s)
	}
	s.accept("IF", "EXISTS")
	for _, item := range s.items(s.rest()) {
		s.at = item.from
		name := s.name()
		if r.isView(name) && !r.hasWritten {
			return s.errorAt(0, name[0]+" is dropped before the write", "Drop it after the write, or not at all.")
		}
		r.dropped = append(r.dropped, tableAt{name: name, refusal: refuse(s)})
	}
	return nil
}

// finish checks what needs the whole script.
func (r *reader) finish(firstLine int) error {
	for _, table := range r.dropped {
		if !r.isView(table.name) {
			return table.refusal
		}
	}
	if !r.hasWritten {
		return &Error{Line: firstLine, Cause: "the script has no INSERT of its own", Remedy: formsRemedy}
	}
	for _, table := range r.made {
		if !sameTable(table.name, r.script.Write.Table) {
			return table.refusal
		}
		r.script.Declared = table.columns
	}
	r.hideDeletedRows()
	return nil
}

func sameTable(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }
