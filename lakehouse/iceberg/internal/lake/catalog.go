// Package lake opens Iceberg catalogs, reaches their tables' files, and settles commits whose replies are lost.
package lake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/table"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
)

const defaultNamespace = "default"

// Catalog connects on first use, and creates its database only to create a table.
type Catalog struct {
	// Location tells it from every other catalog, and holds no secret.
	Location string
	// Objects reaches object stores with the catalog's own properties.
	Objects *objects.Store

	kind
	warehouse string // the local folder for new tables, or "" if the catalog places them

	mutex   sync.Mutex
	session *session
}

// kind is what differs between REST, Glue, Postgres and SQLite.
type kind struct {
	// connect gives nil if the catalog's database has not been made yet, and is not to be.
	connect func(ctx context.Context, create bool) (*session, error)
	// refused tells the errors that prove that a request changed nothing. It is nil if no network comes between.
	refused func(error) bool
	// forbidden and signedOut tell a lack of privileges, and a session that must be renewed. Either may be nil.
	forbidden, signedOut func(error) bool
	timeout              time.Duration // for a whole call, if its requests have none
	numbersAsJava        bool
	remedy               string
}

type session struct {
	catalog.Catalog
	db    *sql.DB // of a SQL catalog
	name  string  // in that database
	close func() error

	loaded atomic.Pointer[table.Table] // the last one
}

// InProcess reports whether a commit ends with the process that makes it.
func (c *Catalog) InProcess() bool { return c.refused == nil }

// Close ends the connection, if there is one.
func (c *Catalog) Close() error {
	if c.session == nil {
		return nil
	}
	return c.session.close()
}

// current connects anew if the session is the stale one.
func (c *Catalog) current(ctx context.Context, create bool, stale *session) (*session, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.session == stale {
		registerFiles()
		fresh, err := c.connect(ctx, create)
		if err != nil {
			return nil, refusal{fmt.Errorf("opening the catalog %s: %w", c.Location, objects.Cause(err))}
		}
		c.session = fresh
	}
	return c.session, nil
}

// use makes a call unless there is no catalog yet, and once more if its token was no longer good.
func (c *Catalog) use(ctx context.Context, create bool, call func(context.Context, *session) error) error {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	s, err := c.current(ctx, create, nil)
	if s == nil {
		return err
	}
	if err = call(ctx, s); err != nil && c.signedOut != nil && c.signedOut(err) {
		if s, err = c.current(ctx, create, s); err == nil {
			err = call(ctx, s)
		}
	}
	return err
}

// explain adds what to check, unless the cause has a remedy of its own.
func (c *Catalog) explain(err error) error {
	if err == nil || c.remedy == "" || errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "\n  ") {
		return err
	}
	return fmt.Errorf("%w\n  %s", err, c.remedy)
}

// Qualify puts a bare table name in the default namespace.
func Qualify(name []string) table.Identifier {
	if len(name) == 1 {
		return table.Identifier{defaultNamespace, name[0]}
	}
	return name
}

func isMissing(err error) bool {
	return errors.Is(err, catalog.ErrNoSuchTable) || errors.Is(err, catalog.ErrNoSuchNamespace)
}

// Load returns nil if there is no such table. Like SQL, it falls back to a name in another letter case.
func (c *Catalog) Load(ctx context.Context, name []string) (*table.Table, error) {
	id := Qualify(name)
	loaded, err := c.load(ctx, id)
	// A bare name is most often that of a WITH clause, and a catalog may hide whether there is such a table.
	if err != nil && len(name) == 1 && c.forbidden != nil && c.forbidden(err) {
		return nil, nil
	}
	if isMissing(err) {
		if id, err = c.inAnyCase(ctx, id); id != nil {
			loaded, err = c.load(ctx, id)
		}
	}
	if err != nil {
		return nil, c.explain(fmt.Errorf("loading %s: %w", strings.Join(Qualify(name), "."), err))
	} else if loaded == nil {
		return nil, nil
	}
	files, err := c.filesOf(ctx, loaded)
	if err != nil {
		return nil, err
	}
	return table.New(loaded.Identifier(), loaded.Metadata(), loaded.MetadataLocation(), files, c.committerOf(loaded)), nil
}

func (c *Catalog) load(ctx context.Context, id table.Identifier) (loaded *table.Table, err error) {
	err = c.use(ctx, false, func(ctx context.Context, s *session) (err error) {
		loaded, err = s.reload(ctx, id)
		return err
	})
	return loaded, err
}
