package pyspark

import (
	"context"
	"errors"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql/driver"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// What the client does with a statement.
const (
	wantRows       = "rows"
	wantColumns    = "columns" // it is analysed, and not run
	wantNothing    = "nothing"
	wantCheckpoint = "checkpoint"
)

type statementRequest struct {
	Session   string `json:"session"`
	Owner     string `json:"owner"` // the driver's session, by which a later kernel finds the statement
	Statement string `json:"statement"`
	Wants     string `json:"wants"`
	// Borrows holds the settings that the caller's own session has for this statement alone.
	Borrows map[string]string `json:"borrows"`
	// IsPrivate means that the job's function must not run meanwhile, since it would see those settings.
	IsPrivate bool `json:"is_private"`
	// Checkpoint says where the view of a checkpoint goes.
	Checkpoint checkpointRequest `json:"checkpoint,omitzero"`
}

type statementReply struct {
	Rows   []sparksql.Row
	Schema dataType
}

func (s *session) Rows(ctx context.Context, query string) ([]sparksql.Row, error) {
	reply, err := s.run(ctx, statementRequest{Statement: query, Wants: wantRows})
	return reply.Rows, err
}

func (s *session) Each(ctx context.Context, statement string, each func(sparksql.Row) error) error {
	rows, err := s.Rows(ctx, statement)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := each(row); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) Columns(ctx context.Context, query string) ([]sparksql.Field, error) {
	reply, err := s.run(ctx, statementRequest{Statement: query, Wants: wantColumns})
	return reply.Schema.Fields, err
}

func (s *session) Exec(ctx context.Context, statement string) error {
	wants := wantNothing
	if token.IsQuery(codeOf(statement)) { // which runs only if its rows are fetched
		wants = wantRows
	}
	_, err := s.run(ctx, statementRequest{Statement: statement, Wants: wants})
	return err
}

// codeOf gives a statement's tokens, without its comments.
func codeOf(statement string) []token.Token {
	statements := token.Statements(token.Scan(statement, token.Spark))
	if len(statements) == 0 {
		return nil
	}
	return statements[0]
}

func hasVerb(code []token.Token, verbs ...string) bool {
	at := token.Verb(code)
	return at >= 0 && code[at].Is(verbs...)
}

func writesRows(code []token.Token) bool { return hasVerb(code, "INSERT", "MERGE", "DELETE", "UPDATE") }

// changesSession reports whether a statement would leave a setting, a view or a function behind.
func changesSession(code []token.Token) bool {
	const longestOpening = 4 // CREATE OR REPLACE TEMPORARY
	if hasVerb(code, "CREATE") {
		for _, word := range code[:min(longestOpening, len(code))] {
			if word.Is("TEMPORARY", "TEMP") {
				return true
			}
		}
	}
	return hasVerb(code, "SET", "RESET", "USE", "ADD")
}

var errNoCopy = errors.New("this SparkSession cannot be copied, so what the script adds to it would stay there\n" +
	"  Add that in a cell and take it out of the script, or use a connection of the type spark")

// run sends a statement to the session's copy. One that reads the job's DataFrames goes to the caller's own session, which has them.
func (s *session) run(ctx context.Context, request statementRequest) (statementReply, error) {
	statement, wants := request.Statement, request.Wants
	code := codeOf(statement)
	if !s.isCopy && changesSession(code) {
		return statementReply{}, pace.Final{Err: errNoCopy}
	}
	calls := frameCallsIn(code)
	// A batch's columns are asked for just before each use of its rows, so the function is called afresh for every try.
	withViews, err := s.putViews(ctx, statement, calls, wants == wantColumns)
	if err != nil {
		return statementReply{}, err
	}

	request.Owner = s.id
	request.Statement = withViews
	if s.isCopy && len(calls) == 0 {
		request.Session = s.id
	} else {
		request.Borrows, request.IsPrivate = s.settingsToBorrow(statement, writesRows(code), len(calls) > 0)
	}
	var reply statementReply
	if err := ask(ctx, s.client, "sql", request, &reply); err != nil {
		return statementReply{}, err
	}

	if wants == wantNothing || wants == wantCheckpoint {
		s.dropViews(ctx, calls)
	}
	if request.Session != "" {
		err = s.keepCallerFresh(ctx, statement, code)
	}
	return reply, err
}

// settingsToBorrow gives the fewest that a statement needs. Computing a DataFrame needs only the time zone as a rule,
// so the function can go on building the next ones.
func (s *session) settingsToBorrow(statement string, writes, readsFrames bool) (settings map[string]string, isPrivate bool) {
	needsOwnSQL := writes || !readsFrames || strings.Contains(statement, "${") || strings.Contains(statement, "VERSION AS OF")
	settings = map[string]string{}
	for key, value := range s.currentSettings() {
		purpose := driver.PurposeOf(key)
		if purpose == driver.ForWrites && !writes || purpose == driver.ForOwnSQL && !needsOwnSQL {
			continue
		}
		settings[key] = value
		isPrivate = isPrivate || purpose != driver.ForDates
	}
	return settings, isPrivate
}

// keepCallerFresh repeats in the caller's own session the refresh that follows a write in the copy.
// Spark caches a table's files and snapshot in each session, so the function and later cells would read the old rows.
func (s *session) keepCallerFresh(ctx context.Context, statement string, code []token.Token) error {
	if writesRows(code) || hasVerb(code, "ALTER") {
		s.hasWritten.Store(true)
	}
	if !hasVerb(code, "REFRESH") || !s.hasWritten.Swap(false) {
		return nil
	}
	return s.callersOwn().Exec(context.WithoutCancel(ctx), statement)
}
