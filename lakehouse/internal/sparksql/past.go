package sparksql

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// pastVersions reads a table's earlier versions under its present columns. It remembers what it has worked out.
type pastVersions struct {
	session Session
	table   *Table

	mutex sync.Mutex
	known map[engine.Version]pastVersion

	icebergSchemas atomic.Pointer[icebergSchemas]
}

// pastVersion is how the present columns stand to those of one earlier version.
type pastVersion struct {
	relation string   // for a FROM clause: the version's rows, under the present columns
	columns  string   // selects those from the table at that version
	gained   []string // the columns and fields that it did not have
}

func newPastVersions(session Session, table *Table) *pastVersions {
	return &pastVersions{session: session, table: table, known: map[engine.Version]pastVersion{}}
}

func (p *pastVersions) at(ctx context.Context, version engine.Version) (pastVersion, error) {
	p.mutex.Lock()
	past, isKnown := p.known[version]
	p.mutex.Unlock()
	if isKnown {
		return past, nil
	}

	past, err := p.workOut(ctx, string(version))
	if err != nil {
		return pastVersion{}, err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.known[version] = past
	return past, nil
}

var versionShape = regexp.MustCompile(`^-?\d+$`)

func (p *pastVersions) workOut(ctx context.Context, version string) (pastVersion, error) {
	if !versionShape.MatchString(version) {
		return pastVersion{}, fmt.Errorf("%q is no version of a table", version)
	}
	columnsThen, err := p.session.Columns(ctx, "SELECT * FROM "+p.table.AsOf(version))
	if err != nil {
		return pastVersion{}, unreadableVersion(version, err)
	}
	lineage, err := p.lineageSince(ctx, version)
	if err != nil {
		return pastVersion{}, err
	}
	converter := &oldRowConverter{lineage: lineage}
	list, err := converter.convertFields(nil, "", columnsThen, p.table.Columns)
	if err != nil {
		return pastVersion{}, err
	}

	for i, column := range p.table.Columns {
		name := quoteName(column.Name)
		// Iceberg looks up a filter's old names among the present columns. This keeps Spark from handing it such a filter.
		if p.table.Provider == Iceberg && list[i] != name && column.Type.isSimple() {
			list[i] = "element_at(array(" + list[i] + "), 1)"
		}
		list[i] += " AS " + name
	}
	columns := strings.Join(list, ", ")
	relation := fmt.Sprintf("(SELECT %s FROM %s) AS lakefill_then", columns, p.table.AsOf(version))
	return pastVersion{relation: relation, columns: columns, gained: converter.gained}, nil
}

func unreadableVersion(version string, err error) error {
	err = fmt.Errorf("the table's version %s cannot be read: %w", version, err)
	if IsBeyondRetention(err) {
		return fmt.Errorf("%w\n  If no VACUUM has removed its files, a longer delta.deletedFileRetentionDuration makes it readable", err)
	}
	return err
}

func (p *pastVersions) lineageSince(ctx context.Context, version string) (lineage, error) {
	switch {
	case p.table.Provider == Iceberg:
		return p.icebergLineage(ctx, version)
	case p.table.Provider == Delta && p.table.mayMapColumns():
		commits, err := p.table.DeltaHistorySince(ctx, p.session, version)
		if err != nil {
			return lineage{}, err
		}
		followed, err := deltaLineage(commits)
		// The history does not name the columns that another engine has renamed through Iceberg's catalog.
		followed.isGuess = followed.isGuess || p.table.IsManagedIceberg
		return followed, err
	}
	return lineageByName, nil
}
