package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/pace"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/replace"
)

// Logical replication carries rows and no DDL. A subscriber that gets a row for a table or a column that it lacks stops
// for good, with all of its tables. This file keeps a run from sending it such a row.

// publicationsOver lists those that take in every new table of a schema, unless that table is unlogged.
func publicationsOver(ctx context.Context, s *session, schema string) ([]string, error) {
	ofAll, err := s.texts(ctx, "SELECT pubname FROM pg_publication WHERE puballtables ORDER BY 1")
	if err != nil {
		return nil, err
	}
	catalog, err := oidOf(ctx, s, "pg_catalog.pg_publication_namespace")
	if err != nil {
		return nil, err
	}
	if catalog == "" { // PostgreSQL 14 cannot publish a schema
		return ofAll, nil
	}
	ofSchema, err := s.texts(ctx, `SELECT pubname FROM pg_publication_namespace JOIN pg_publication p ON p.oid = pnpubid
		JOIN pg_namespace n ON n.oid = pnnspid WHERE nspname = $1 ORDER BY 1`, schema)
	if err != nil {
		return nil, err
	}
	return append(ofAll, ofSchema...), nil
}

// publicationsOf lists those that publish a table's rows, or would publish those of a new partition of it.
func publicationsOf(ctx context.Context, s *session, table string) ([]string, error) {
	return publicationsAmong(ctx, s, "WITH family (member) AS (SELECT $1::regclass::oid) ", table)
}

// publicationsOfFamily adds those that publish only some of the table's partitions or heirs.
func publicationsOfFamily(ctx context.Context, s *session, table string) ([]string, error) {
	return publicationsAmong(ctx, s, withFamily, table)
}

// publicationsAmong looks at the members of a family, and at the tables of which they are partitions.
// It goes by oids, since to look up a name takes a right on its schema.
func publicationsAmong(ctx context.Context, s *session, family, table string) ([]string, error) {
	related := family + `, related AS (SELECT oid, relnamespace FROM pg_class WHERE (relpersistence = 'p' OR relkind = 'p')
		AND oid IN (TABLE family UNION SELECT relid FROM pg_partition_ancestors($1::regclass))) `
	names, err := s.texts(ctx, related+`SELECT pubname FROM related
		JOIN pg_publication_rel ON prrelid = related.oid JOIN pg_publication p ON p.oid = prpubid`, table)
	if err != nil {
		return nil, err
	}
	schemas, err := s.texts(ctx, related+"SELECT DISTINCT nspname FROM related JOIN pg_namespace n ON n.oid = relnamespace", table)
	if err != nil {
		return nil, err
	}
	for _, schema := range schemas {
		ofSchema, err := publicationsOver(ctx, s, schema)
		if err != nil {
			return nil, err
		}
		names = append(names, ofSchema...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// assessCreation refuses to make a table that would be published at once.
func (t *table) assessCreation(ctx context.Context, s *session, description *engine.Description) error {
	publications, err := publicationsOver(ctx, s, t.schema)
	if err != nil || len(publications) == 0 {
		return err
	}
	description.Refuse(
		option.Create+" cannot be used here: the publication "+publications[0]+" would take in the table, "+
			"and a subscriber that lacks it stops",
		"Make it on each subscriber and then here, refresh the subscriptions, and run again:"+
			toPaste(t.creation(t.sql), fullIdentity(t.sql)))
	return nil
}

func fullIdentity(table string) string { return "ALTER TABLE " + table + " REPLICA IDENTITY FULL" }

// withoutIdentity lists the table $1, its partitions and its heirs, as far as a subscriber could not tell their rows apart.
const withoutIdentity = withFamily + `SELECT format('%s.%I', relnamespace::regnamespace, relname) FROM family JOIN pg_class ON oid = member
	WHERE relkind = 'r' AND relreplident <> 'f' AND pg_get_replica_identity_index(member) IS NULL ORDER BY 1`

// assessReplicaIdentity refuses a published table from which the server would let no commit delete.
func (t *table) assessReplicaIdentity(ctx context.Context, s *session, description *engine.Description) error {
	publications, err := publicationsOfFamily(ctx, s, t.holder.sql)
	if err != nil || len(publications) == 0 {
		return err
	}
	lacking, err := s.texts(ctx, withoutIdentity, t.holder.sql)
	if err != nil || len(lacking) == 0 {
		return err
	}
	needsIdentity, err := t.deleteNeedsIdentity(ctx, s, description.Slices)
	if err != nil || !needsIdentity {
		return err
	}
	var statements []string
	for _, name := range lacking {
		statements = append(statements, fullIdentity(name))
	}
	description.Refuse(
		"the table is in the publication "+publications[0]+" and has no replica identity, so its rows cannot be deleted",
		"Give it a primary key, or have its owner run:"+toPaste(statements...))
	return nil
}

// deleteNeedsIdentity has the server plan the delete, since that knows which partitions it reaches and whether they publish deletes.
func (t *table) deleteNeedsIdentity(ctx context.Context, s *session, some []sqlgen.Slice) (bool, error) {
	if err := s.exec(ctx, "SAVEPOINT probe", setLockTimeout(rowLockTimeout)); err != nil {
		return false, err
	}
	refusal := s.exec(ctx, "EXPLAIN "+replace.Delete(t.holder.sql, t.inside(some...)))
	return hasCode(refusal, notInPrerequisiteState), s.exec(ctx, "ROLLBACK TO probe")
}

// loggedTables lists lakefill's logged tables in the schema $1, whether this role owns each, and whether a run writes to it.
// One that a publication names is there because somebody wants it to be.
const loggedTables = `SELECT format('%I.%I', nspname, relname), pg_has_role(relowner, 'USAGE'), relname IN ('commits', 'leases')
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE nspname = $1 AND relkind = 'r' AND relpersistence = 'p' AND NOT relispartition
	AND (relname IN ('commits', 'leases') OR relname ~ '` + keptInOwnSchema + `' OR relname ~ '` + ofParcel + `')
	AND NOT EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = c.oid) ORDER BY 1`

// withdrawal is what takes lakefill's tables out of the publications that cover their schema.
// They are in those if they are older than the publication, or if an older lakefill made them.
type withdrawal struct {
	publication string
	own         []string // the statements that this role may run
	others      []string // those that must be run before any write, by the tables' owner
}

func (o ownSchema) withdrawal(ctx context.Context, s *session) (withdrawal, error) {
	publications, err := publicationsOver(ctx, s, o.name)
	if err != nil || len(publications) == 0 {
		return withdrawal{}, err
	}
	rows, err := s.query(ctx, loggedTables, o.name)
	found := withdrawal{publication: publications[0]}
	for _, row := range rows {
		isOwn := isTrue(row, 1)
		isWritten := isTrue(row, 2)
		switch {
		case isOwn:
			found.own = append(found.own, o.unlogging(row.Text(0))...)
		case isWritten:
			found.others = append(found.others, o.unlogging(row.Text(0))...)
		}
	}
	return found, err
}

// unlogging gives the statements that make one of lakefill's tables unlogged.
func (o ownSchema) unlogging(table string) []string {
	alter := "ALTER TABLE " + table + " SET UNLOGGED"
	if !strings.HasSuffix(table, ".commits") {
		return []string{alter}
	}
	// The sequence would follow its table, and after a crash give the names of kept tables a second time.
	owner := "ALTER SEQUENCE " + o.commitIDs() + " OWNED BY "
	return []string{owner + "NONE", alter, owner + table + ".id"}
}

func (w withdrawal) refusal() (cause, remedy string) {
	cause = "lakefill's own tables are in the publication " + w.publication + ", and a subscriber that lacks them stops"
	return cause, "Have their owner run:" + toPaste(w.others...)
}

// withdraw must come before any write to lakefill's own tables. It needs a transaction.
func (o ownSchema) withdraw(ctx context.Context, s *session) error {
	found, err := o.withdrawal(ctx, s)
	if err != nil {
		return err
	}
	if len(found.others) > 0 {
		cause, remedy := found.refusal()
		return pace.Final{Err: fmt.Errorf("%s\n  %s", cause, remedy)}
	}
	return s.exec(ctx, found.own...)
}
