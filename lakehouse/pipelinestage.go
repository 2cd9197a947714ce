package lakehouse

import (
	"context"
	"fmt"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/ledger"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// checkStageable refuses a pipeline in which a job would be built on the old rows of one that is only staged.
func (p *pipelinePlanner) checkStageable() error {
	for _, r := range p.rebuilders {
		conn := r.member.conn
		for _, earlier := range r.rebuild.After {
			var obstacle string
			switch {
			case job.IsFill(r.rebuild.Job) && sqlgen.TableName(r.rebuild.Job.Table).Matches(earlier.Job.Table):
				obstacle = "a fill keeps the other columns of the rows that the table has now"
			case !engine.CapabilitiesOf(conn).ReadsShelves:
				obstacle = "a query on the connection " + conn.Name() + " cannot read staged rows"
			case p.conns[earlier.Job].Location() != conn.Location():
				obstacle = "staged rows can be read only on the connection that staged them"
			default:
				continue
			}
			return &sqlgen.InputError{
				Path:   r.rebuild.Job.Path,
				Cause:  fmt.Sprintf("%s: this job reads %s, which would only be staged, and %s", option.Stage, earlier.Table.Name(), obstacle),
				Remedy: "Stage and publish the jobs one after another, or leave out " + option.Stage + ".",
			}
		}
	}
	return nil
}

// shelvesBefore gives what the jobs before this one have staged on its connection. It gives none until the job has its turn.
func (r *rebuilder) shelvesBefore(ctx context.Context, records ledger.Ledger) ([]engine.Shelf, error) {
	if !r.hasItsTurn || !r.awaitsOthers() {
		return nil, nil
	}
	var shelves []engine.Shelf
	for _, earlier := range r.before {
		if earlier.member.conn.Location() != records.Conn.Location() {
			continue
		}
		found, err := records.Shelves(ctx, earlier.rebuild.Job.Table, earlier.member.id)
		if err != nil {
			return nil, err
		}
		if earlier.hasStaged && (len(found) == 0 || found[0].LacksParcels()) {
			return nil, fmt.Errorf("the rows that run %s has just staged are gone", earlier.member.id)
		}
		shelves = append(shelves, found...)
	}
	return shelves, nil
}
