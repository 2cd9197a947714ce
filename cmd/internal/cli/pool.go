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

// findPipeline gives nil if the id is not that of a pipeline's run. If the state knows nothing of it, the tables are asked.
func (c *connections) findPipeline(ctx context.Context, id, table string) (*lakehouse.PipelineRun, error) {
	if pipeline, err := lakehouse.FindPipeline(ctx, c.state, id); pipeline != nil || err != nil || table != "" {
		return pipeline, err
	}
	runs, err := lakehouse.Runs(c.state)
	if err != nil || slices.ContainsFunc(runs, func(run lakehouse.Run) bool { return run.ID == id }) {
		return nil, err
	}
	conn, _, err := c.connectionOf(id)
	if conn, err = c.keep(conn, err); err != nil {
		return nil, err
	}
	return lakehouse.FindPipelineOn(ctx, conn, c.state, id), nil
}
