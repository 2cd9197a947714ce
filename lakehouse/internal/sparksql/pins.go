package sparksql

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/references"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// pins holds the snapshot at which a source is read, by the text that names it in the query. It is "" for one that is not pinned.
type pins map[string]string

// apply makes a query read its sources at their snapshots.
func (p pins) apply(query string) string {
	if len(p) == 0 {
		return query
	}
	pin := func(source references.Reference) (string, error) {
		snapshot := p[source.Text]
		if snapshot == "" || choosesItsVersion(source) {
			return source.Text, nil
		}
		return source.Text + " VERSION AS OF " + snapshot, nil
	}
	pinned, _ := references.Rewrite(query, sourcesOf(query), pin) // which fails only if pin does
	return pinned
}

func sourcesOf(query string) []references.Reference {
	return references.Find(query, token.Spark, func(token.Token) bool { return false })
}

// choosesItsVersion reports whether the query says what it reads of this table, or calls a function of that name.
func choosesItsVersion(source references.Reference) bool {
	return source.Next.Is("VERSION", "TIMESTAMP", "FOR", "SYSTEM_VERSION", "SYSTEM_TIME", "WITH", "(")
}

// PinSources makes every slice read the Iceberg tables that the query names at their present snapshots, and lists those.
func (r *TableReader) PinSources(ctx context.Context, query *sqlgen.Query) []string {
	found := pins{}
	var listed []string
	for _, source := range sourcesOf(query.Bind(r.request.Slices[0])) {
		_, isSeen := found[source.Text]
		hasShelf := r.staged.namedBy[source.Text] != nil
		if isSeen || hasShelf || r.isOwnTable(source) || choosesItsVersion(source) || source.Tokens[0].Is("VALUES") {
			continue
		}
		snapshot := snapshotToPin(ctx, r.session, source)
		found[source.Text] = snapshot
		if snapshot != "" {
			listed = append(listed, sqlgen.TableName(source.Name()).String()+" at snapshot "+snapshot)
		}
	}
	if len(listed) == 0 {
		return nil
	}

	// The pinned query may not be valid, as where a WITH clause hides a table of the same name.
	r.pins = found
	if _, err := r.session.Columns(ctx, r.firstSliceOf(query)); err != nil {
		r.pins = nil
		return nil
	}
	return slices.Compact(listed)
}

func (r *TableReader) isOwnTable(source references.Reference) bool {
	name := sqlgen.TableName(source.Name())
	if !strings.EqualFold(name.Bare(), r.Table.FullName.Bare()) {
		return false
	}
	return len(name) == 1 || r.Table.IsNamedIn(source.Text)
}

// snapshotToPin gives a source's present snapshot, or "" if it has none that reads as the source itself does.
func snapshotToPin(ctx context.Context, session Session, source references.Reference) string {
	// This fails for any but an Iceberg table.
	refs := IcebergMetadataTable(source.Name(), "refs")
	rows, err := session.Rows(ctx, "SELECT CAST(snapshot_id AS STRING) FROM "+refs+" WHERE name = 'main'")
	if err != nil || len(rows) != 1 {
		return ""
	}
	snapshot := rows[0].Text(0)
	if !hasColumnsOfSnapshot(ctx, session, source, snapshot) {
		return ""
	}
	return snapshot
}

// hasColumnsOfSnapshot is false if a source's columns have changed since the snapshot. A pinned query would see the old ones.
func hasColumnsOfSnapshot(ctx context.Context, session Session, source references.Reference, snapshot string) bool {
	schemas, err := readIcebergSchemas(ctx, session, source.Name())
	if err == nil {
		schema, found := schemas.schemaOf(snapshot)
		return found && schema == schemas.Current
	}
	if !errors.Is(err, errNoFieldIDs) {
		return false
	}
	now, nowErr := session.Columns(ctx, "SELECT * FROM "+source.Text)
	then, thenErr := session.Columns(ctx, "SELECT * FROM "+source.Text+" VERSION AS OF "+snapshot)
	return nowErr == nil && thenErr == nil && SameFields(now, then)
}
