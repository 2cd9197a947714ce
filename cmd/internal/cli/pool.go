package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/lakehouse/iceberg"
	"github.com/lakefill/lakefill/sqlgen"
)

// connections opens each of a pipeline's connections once.
type connections struct {
	*globals
	opened []*lakehouse.Connection
	chosen map[string]pricedConnection // by what a job names; all jobs are in one folder
}

type pricedConnection struct {
	conn  *lakehouse.Connection
	price lakehouse.Price
}

func (c *connections) Close() (err error) {
	for _, conn := range c.opened {
		err = errors.Join(err, conn.Close())
	}
	return err
}

func (c *connections) keep(conn *lakehouse.Connection, err error) (*lakehouse.Connection, error) {
	if err == nil {
		c.opened = append(c.opened, conn)
	}
	return conn, err
}

// only gives nil unless there is exactly one.
func (c *connections) only() *lakehouse.Connection {
	if len(c.opened) != 1 {
		return nil
	}
	return c.opened[0]
}

func (c *connections) ofJob(job *sqlgen.Job) (conn *lakehouse.Connection, price lakehouse.Price, err error) {
	if known, ok := c.chosen[job.Connection]; ok {
		return known.conn, known.price, nil
	}
	chosen, err := c.choose(filepath.Dir(job.Path), job.Connection)
	if err == nil {
		price, err = priceOf(chosen.keys["price"])
	}
	if err != nil {
		return nil, price, err
	}
	// Jobs that name different connections, or none, may still come to the same one.
	name := cmp.Or(chosen.name, iceberg.EmbeddedName)
	if i := slices.IndexFunc(c.opened, func(open *lakehouse.Connection) bool { return open.Name() == name }); i >= 0 {
		conn = c.opened[i]
	} else if conn, err = c.keep(c.open(chosen)); err != nil {
		return nil, price, err
	}
	c.chosen[job.Connection] = pricedConnection{conn, price}
	return conn, price, nil
}

func (c *connections) ofRun(run lakehouse.Run) (*lakehouse.Connection, error) {
	if i := slices.IndexFunc(c.opened, func(conn *lakehouse.Connection) bool {
		return conn.Name() == run.Connection && conn.Location() == run.Location
	}); i >= 0 {
		return c.opened[i], nil
	}
	return c.keep(c.reconnect(run))
}

// foundRun is either a pipeline's run, or the connection on which to look for another.
type foundRun struct {
	pipeline *lakehouse.PipelineRun
	conn     *lakehouse.Connection
	dir      string // of its settings
}

// find asks the tables if the state knows nothing of the id.
func (c *connections) find(ctx context.Context, id, table string) (found foundRun, err error) {
	if found.pipeline, err = lakehouse.FindPipeline(ctx, c.state, id); found.pipeline != nil || err != nil {
		return found, err
	}
	conn, journal, err := c.connectionOf(id)
	if found.conn, err = c.keep(conn, err); err == nil && journal.ID != id && table == "" {
		found.pipeline = lakehouse.FindPipelineOn(ctx, conn, c.state, id)
	}
	found.dir = settingsDir(journal)
	return found, err
}
