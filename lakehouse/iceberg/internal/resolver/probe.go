package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/plan"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/prune"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
)

// probe is a database in which every source has a stand-in: a table with its columns and no rows. DuckDB's plan of a
// query over those tells which rows the query needs, from the filters that DuckDB itself pushes down to each scan.
type probe struct {
	session *duck.Session
	columns sync.Map // the []duck.Declaration of each source but the tables, by its text

	mutex    sync.Mutex
	standIns map[string]string // by their SELECT lists
}

// openProbe does nothing if the probe is open. Its first call must not run beside another.
func (s *Sources) openProbe(ctx context.Context) error {
	if s.probe != nil {
		return nil
	}
	session, err := s.session.Probe(ctx)
	if err != nil {
		return err
	}
	s.probe = &probe{session: session, standIns: map[string]string{}}
	return nil
}

// planOf gives the plan of an outlined query as JSON, or "" if there is none.
func (p *probe) planOf(ctx context.Context, outlined string, optimised bool) string {
	var serialized string
	query := fmt.Sprintf("SELECT CAST(json_serialize_plan(%s, optimize := %t) AS VARCHAR)", duck.Text(outlined), optimised)
	if err := p.session.Row(ctx, query, &serialized); err != nil {
		return ""
	}
	return serialized
}

// standInWith gives a table with the columns of a SELECT list. Equal lists get the same table.
func (p *probe) standInWith(ctx context.Context, list string) (string, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if known, ok := p.standIns[list]; ok {
		return known, nil
	}
	standIn := p.session.UniqueName()
	if err := p.session.Exec(ctx, "CREATE TABLE "+standIn+" AS SELECT "+list+" WHERE false"); err != nil {
		return "", err
	}
	p.standIns[list] = standIn
	return standIn, nil
}

// needs tells which rows a query reads of each source. Of a source that it lacks, the query may read every row.
type needs struct {
	ofTables map[*lakeTable]prune.Condition
	ofOthers map[string]prune.Condition // by their text
}

// needsOf takes a query whose files are resolved.
// It learns nothing of one that cannot be planned, such as a PIVOT whose columns depend on the rows.
func (s *Sources) needsOf(ctx context.Context, query string) needs {
	if known, isKnown := s.knownNeeds[query]; isKnown {
		return known
	}
	outlined, standIns := s.outline(ctx, query, nil)
	scans, ok := plan.ConditionsByTable(s.probe.planOf(ctx, outlined, true))
	if !ok {
		return needs{}
	}
	needed := needs{ofTables: map[*lakeTable]prune.Condition{}, ofOthers: map[string]prune.Condition{}}
	for _, named := range s.tablesOf(query) {
		needed.ofTables[named] = prune.AnyOf(scans[named.standIn]...)
	}
	for text, standIn := range standIns {
		if len(scans[standIn]) > 0 {
			needed.ofOthers[text] = prune.AnyOf(scans[standIn]...)
		}
	}
	return needed
}

// outline points a query, whose files are resolved, at the probe. It also gives the stand-ins of all sources but the
// tables, by their text. Sources with the same columns share a stand-in, except for those whose text is in distinct.
func (s *Sources) outline(ctx context.Context, query string, distinct []string) (outlined string, standIns map[string]string) {
	standIns = map[string]string{}
	outlined = sqltext.Rewrite(query, func(ref sqltext.Reference) string {
		if named := s.tableOf(ref); named != nil {
			return named.spell(ref, outlineCatalog)
		}
		isResolved := ref.IsCall() || strings.HasPrefix(ref.Name()[0], duck.OwnPrefix)
		if !isResolved {
			return ref.Text // such as a name from a WITH clause
		}
		standIn, err := s.standInFor(ctx, ref, query, slices.Contains(distinct, ref.Text))
		if err != nil {
			return ref.Text // a source with no stand-in gets no condition, and is read whole
		}
		standIns[ref.Text] = standIn
		if ref.HasAlias {
			return standIn
		}
		return standIn + " AS " + s.probe.session.UniqueName() // since two sources may share it
	})
	return outlined, standIns
}

// standInFor gives a table of the probe with the columns of a resolved source.
func (s *Sources) standInFor(ctx context.Context, ref sqltext.Reference, query string, isDistinct bool) (string, error) {
	declared, err := s.columnsOf(ctx, ref.Text)
	if err != nil {
		return "", err
	}
	var values, names []string
	for _, column := range declared {
		values = append(values, column.Null())
		names = append(names, column.Name)
	}
	// The query may name a reader's own columns. A distinct source is a loaded table that stands for such a reader.
	if ref.IsCall() || isDistinct {
		for _, column := range sqltext.ReaderColumnsIn(query) {
			if !slices.Contains(names, column.Name) {
				values = append(values, column.Sample+" AS "+column.Name)
			}
		}
	}
	list := strings.Join(values, ", ")
	if isDistinct {
		list += " /* " + ref.Text + " */"
	}
	return s.probe.standInWith(ctx, list)
}

// columnsOf describes each relation only once.
func (s *Sources) columnsOf(ctx context.Context, relation string) ([]duck.Declaration, error) {
	if known, ok := s.probe.columns.Load(relation); ok {
		return known.([]duck.Declaration), nil
	}
	declared, err := s.session.Declarations(ctx, "FROM "+relation)
	if err != nil {
		return nil, err
	}
	s.probe.columns.Store(relation, declared)
	return declared, nil
}
