package connect

import (
	"fmt"

	"github.com/lakefill/lakefill/lakehouse"
	"github.com/lakefill/lakefill/sqlgen"
)

// SessionName is the name of the connection through a Python program's SparkSession.
const SessionName = "SparkSession"

func (c *Connector) callersSession() Choice {
	return Choice{Settings: Settings{Name: SessionName}, Type: *c.Engines.Session}
}

// reconnectAcross is for a run that was made on a SparkSession, or that is looked at from one.
// The connection that is chosen now will do, whatever its name, if it leads to the same place.
func (c *Connector) reconnectAcross(run lakehouse.Run) (*lakehouse.Connection, error) {
	remedy := "Use the Python package, with a SparkSession like the run's."
	if run.Connection != SessionName {
		remedy = "Leave out spark."
	}
	elsewhere := &sqlgen.InputError{Cause: fmt.Sprintf("run %s was made on %s (%s)", run.ID, run.Connection, run.Location), Remedy: remedy}

	choice, err := c.ChooseHere()
	switch {
	case IsUndecided(err) || err == nil && choice.Type.Target != sqlgen.Spark:
		return nil, elsewhere
	case err != nil:
		return nil, err
	}
	conn, err := choice.Open()
	if err != nil || conn.Location() == run.Location {
		return conn, err
	}
	_ = conn.Close() // it has not been used
	elsewhere.Cause += ", and this is " + conn.Location()
	return nil, elsewhere
}
