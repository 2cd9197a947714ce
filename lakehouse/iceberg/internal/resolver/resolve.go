package resolver

import (
	"context"
	"maps"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/duck"
	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/sqltext"
)

// Resolve rewrites a binding to read its sources. The result holds for as long as the context's scope.
// It may be called concurrently.
func (s *Sources) Resolve(ctx context.Context, query string) (string, error) {
	query, err := s.resolveBinding(ctx, query)
	if err != nil {
		return "", err
	}
	return s.resolveTables(ctx, s.useExcerpts(ctx, query))
}

// Narrow has every binding give only the rows that meet a condition on its own columns, or all rows for "".
// Its sources are then pruned by that too, as far as DuckDB can push it down. No query may be under way.
func (s *Sources) Narrow(condition string) { s.narrowing = condition }

// resolveBinding resolves a binding's files, and narrows it.
func (s *Sources) resolveBinding(ctx context.Context, query string) (string, error) {
	query, err := s.resolveFiles(ctx, query)
	if err != nil || s.narrowing == "" {
		return query, err
	}
	return "SELECT * FROM (" + query + "\n) WHERE " + s.narrowing, nil
}

// ResolveShared rewrites only the references that the job and its checks make, so it suits a query that is in part resolved.
// CSV and JSON sources have their guessed types in it.
func (s *Sources) ResolveShared(ctx context.Context, query string) (string, error) {
	asGuessed := openSources{}
	for text, shared := range s.shared {
		if shared.guessedTable != "" {
			asGuessed[text] = &source{relation: shared.guessedTable, alias: shared.alias}
		}
	}
	for _, ref := range sqltext.References(query) {
		if _, isOwn := s.ownFiles.Load(ref.Text); !isOwn {
			continue
		}
		own, _, err := s.openOwn(ctx, "FROM "+ref.Text)
		if err != nil {
			return "", err
		}
		maps.Copy(asGuessed, own)
	}
	return s.resolveTables(ctx, s.spellFiles(query, asGuessed))
}

// Describe checks a binding and the lake's files that it needs, and gives its columns.
// It reads none of those files, unless the columns depend on their rows.
func (s *Sources) Describe(ctx context.Context, query string) ([]duck.Column, error) {
	ctx, end := duck.Scope(ctx)
	defer end()
	resolved, err := s.resolveFiles(ctx, query)
	if err != nil {
		return nil, err
	}
	if sqltext.Pivots(query) {
		resolved, err = s.resolveTables(ctx, resolved)
		if err != nil {
			return nil, err
		}
	} else {
		resolved = s.spellTables(resolved, outlineCatalog)
	}
	returned, err := s.session.Describe(ctx, resolved)
	if err != nil {
		return nil, err
	}
	_, err = s.chooseFiles(ctx, query)
	return returned, err
}

// resolveFiles points a binding at all of its sources but the tables. It opens the binding's own files.
func (s *Sources) resolveFiles(ctx context.Context, query string) (string, error) {
	query, err := s.mainCasts.Apply(ctx, s.session, query)
	if err != nil {
		return "", err
	}
	own, texts, err := s.openOwn(ctx, query)
	if err != nil {
		return "", err
	}
	ownCasts, err := s.keepValues(ctx, query, texts, own)
	if err != nil {
		return "", err
	}
	query, err = ownCasts.Apply(ctx, s.session, query)
	if err != nil {
		return "", err
	}
	return s.spellFiles(query, own), nil
}

// spellFiles points a query at open sources. Those in preferred come before the shared ones.
func (s *Sources) spellFiles(query string, preferred openSources) string {
	return sqltext.Rewrite(query, func(ref sqltext.Reference) string {
		if opened := preferred[ref.Text]; opened != nil {
			return opened.spell(ref)
		}
		if opened := s.shared[ref.Text]; opened != nil {
			return opened.spell(ref)
		}
		return ref.Text
	})
}

// useExcerpts points a query, whose files are resolved, at the excerpts that hold all that it needs of them.
func (s *Sources) useExcerpts(ctx context.Context, query string) string {
	byRelation := map[string]*excerpt{}
	for _, shared := range s.shared {
		if shared.excerpt != nil {
			byRelation[shared.relation] = shared.excerpt
		}
	}
	if len(byRelation) == 0 {
		return query
	}
	needed := s.needsOf(ctx, query)
	return sqltext.Rewrite(query, func(ref sqltext.Reference) string {
		if part := byRelation[ref.Text]; part.serves(needed.ofOthers[ref.Text]) {
			return part.table
		}
		return ref.Text
	})
}
