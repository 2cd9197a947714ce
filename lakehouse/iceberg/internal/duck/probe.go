package duck

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/internal/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// Only these optimisers run in a probe. Others would conclude something from its tables being empty.
const filterOptimisers = "'expression_rewriter', 'filter_pullup', 'filter_pushdown', 'cte_filter_pusher', 'cte_inlining', 'deliminator', 'outer_join_simplification'"

// probe learns which rows a query needs of the lake's tables, from the filters that DuckDB itself pushes down
// to them. It is a database of its own, in which every source is an empty table.
type probe struct {
	*Session
	mutex    sync.Mutex
	standIns map[string]string // by their columns
}

// prober opens the session's probe on first use.
func (s *Session) prober(ctx context.Context) (*probe, error) {
	if s.probe != nil {
		return s.probe, nil
	}
	session, err := Open(ctx, s.zone)
	if err != nil {
		return nil, err
	}
	session.serial.Store(1 << 40) // so that none of its names is also one of the session's
	var others string
	if err = session.Row(ctx, "SELECT string_agg(name, ',') FROM duckdb_optimizers() WHERE name NOT IN ("+filterOptimisers+")", &others); err == nil {
		err = session.Exec(ctx, "SET disabled_optimizers = "+Text(others)+"; SET threads = 1")
	}
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	s.probe = &probe{Session: session, standIns: map[string]string{}}
	return s.probe, nil
}

// needs gives a condition for each of these tables of a query, whose other sources are resolved.
// If the query cannot be planned, as a PIVOT whose columns depend on the rows, it needs all of each.
func (s *Sources) needs(ctx context.Context, query string, tables []*lakeTable) map[*lakeTable]Condition {
	outlined, _ := references.Rewrite(query, referencesOf(query), func(ref reference) (string, error) {
		if table := s.tableOf(ref); table != nil {
			return table.spell(ref, outlineCatalog), nil
		}
		if ref.IsCall() || strings.HasPrefix(ref.Name()[0], ownPrefix) {
			if standIn, err := s.standIn(ctx, ref, query); err == nil {
				return standIn, nil
			}
		}
		return ref.Text, nil
	})
	var text string
	var answer struct{ Plans []operator }
	err := s.session.probe.Row(ctx, "SELECT CAST(json_serialize_plan("+Text(outlined)+", optimize := true) AS VARCHAR)", &text)
	if err != nil || json.Unmarshal([]byte(text), &answer) != nil || len(answer.Plans) != 1 {
		return nil
	}
	scans, needs := map[string][]Condition{}, map[*lakeTable]Condition{}
	answer.Plans[0].conditions(nil, scans)
	for _, table := range tables {
		needs[table] = Condition{Op: Any, Parts: scans[table.probed]}
	}
	return needs
}

// standIn gives a table of the probe with the columns of another source.
func (s *Sources) standIn(ctx context.Context, ref reference, query string) (string, error) {
	var declared, names []string
	var name, typeName string
	var ignored any
	err := s.session.Rows(ctx, "DESCRIBE FROM "+ref.Text, []any{&name, &typeName, &ignored, &ignored, &ignored, &ignored}, func() error {
		declared, names = append(declared, fmt.Sprintf("CAST(NULL AS %s) AS %s", typeName, Name(name))), append(names, name)
		return nil
	})
	if err != nil {
		return "", err
	}
	whole := reference{Tokens: token.Scan(query, token.DuckDB)}
	for _, virtual := range [][2]string{{"filename", "''"}, {"file_index", "0"}, {"file_row_number", "0"}} {
		if ref.IsCall() && mentions(whole, virtual[0]) && !slices.Contains(names, virtual[0]) {
			declared = append(declared, virtual[1]+" AS "+virtual[0])
		}
	}
	p, columns := s.session.probe, strings.Join(declared, ", ")
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.standIns[columns] == "" {
		table := p.uniqueName()
		if err := p.Exec(ctx, "CREATE TABLE "+table+" AS SELECT "+columns+" WHERE false"); err != nil {
			return "", err
		}
		p.standIns[columns] = table
	}
	if ref.HasAlias {
		return p.standIns[columns], nil
	}
	return p.standIns[columns] + " AS " + p.uniqueName(), nil // two sources may share it
}
