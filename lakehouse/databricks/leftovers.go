package databricks

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/databricks/internal/remote"
	"github.com/lakefill/lakefill/lakehouse/databricks/internal/store"
	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/sparksql"
	"github.com/lakefill/lakefill/sqlgen"
)

// Leftovers lists the staging tables, statements and saved jobs of tables on which no run is live. Old data is VACUUM's.
func (d *driver) Leftovers(ctx context.Context, table sqlgen.TableName) ([]engine.Leftover, error) {
	state, err := d.store(ctx)
	if err != nil {
		return nil, err
	}
	folders := []store.Folder{store.FolderOf(d.FullName(table))}
	if table == nil {
		folders, err = state.Folders(ctx)
		if err != nil {
			return nil, err
		}
	}
	var all []engine.Leftover
	for _, folder := range folders {
		leftovers, err := d.leftoversIn(ctx, state, folder)
		if err != nil {
			return nil, err
		}
		all = append(all, leftovers...)
	}
	return all, nil
}

// leftoversIn goes through one table's attempts. The same work uses the same names again, so nothing goes while any run is live.
func (d *driver) leftoversIn(ctx context.Context, state store.Store, folder store.Folder) ([]engine.Leftover, error) {
	holders, err := d.holdersIn(ctx, state, folder)
	if err != nil || len(holders) > 0 {
		return nil, err
	}
	attempts, err := attemptsIn(ctx, state, folder)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	search := leftoverSearch{driver: d, store: state, folder: folder, table: attempts[0].Table}
	kinds := []func(context.Context, []*store.Attempt) error{
		search.addStagingTables, search.addUnrecordedShelves, search.addStatements, search.addJobs,
	}
	for _, add := range kinds {
		if err := add(ctx, attempts); err != nil {
			return nil, err
		}
	}
	return search.found, nil
}

func attemptsIn(ctx context.Context, state store.Store, folder store.Folder) ([]*store.Attempt, error) {
	series, err := state.Series(ctx, folder)
	if err != nil {
		return nil, err
	}
	var attempts []*store.Attempt
	for _, entry := range series.Entries {
		attempt, err := state.Attempt(ctx, entry.Stem)
		if err != nil {
			return nil, err
		}
		if attempt != nil {
			attempts = append(attempts, attempt)
		}
	}
	return attempts, nil
}

// leftoverSearch gathers what one table's attempts, given oldest first, have left.
type leftoverSearch struct {
	driver *driver
	store  store.Store
	folder store.Folder
	table  sqlgen.TableName

	found []engine.Leftover
}

func (s *leftoverSearch) addStagingTables(ctx context.Context, attempts []*store.Attempt) error {
	warehouse := s.driver.warehouseOfRecords
	if warehouse == nil {
		return nil
	}
	existing, err := s.driver.staging.SchemaFor(s.table).ListTables(ctx, warehouse, sparksql.StagingPrefix)
	if err != nil && !sparksql.IsMissingTable(err) {
		return err
	}
	for _, name := range existing {
		if slices.ContainsFunc(attempts, func(attempt *store.Attempt) bool { return stagesIn(attempt, name) }) {
			s.addStagingTable(name)
		}
	}
	return nil
}

func (s *leftoverSearch) addStagingTable(name string) {
	s.found = append(s.found, s.litter("the staging table "+name, func(ctx context.Context) error {
		_, err := s.driver.warehouseOfRecords.Rows(ctx, "DROP TABLE IF EXISTS "+name)
		return err
	}))
}

func stagesIn(attempt *store.Attempt, name string) bool {
	return slices.ContainsFunc(attempt.Tasks, func(task store.Task) bool { return slices.Contains(task.Staging, name) })
}

// addStatements counts a folder that several attempts have used as the latest one's.
func (s *leftoverSearch) addStatements(ctx context.Context, attempts []*store.Attempt) error {
	client := s.driver.client
	isSeen := map[string]bool{}
	for _, attempt := range slices.Backward(attempts) {
		folder := s.store.StatementsOf(attempt)
		if folder == "" || isSeen[folder] {
			continue
		}
		isSeen[folder] = true
		files, err := client.List(ctx, folder)
		if err != nil {
			return err
		}
		if len(files) > 0 {
			s.addPartOfPage(attempt, "the statements in "+folder, func(ctx context.Context) error { return client.Delete(ctx, folder) })
		}
	}
	return nil
}

func (s *leftoverSearch) addJobs(ctx context.Context, attempts []*store.Attempt) error {
	client := s.driver.client
	for _, attempt := range attempts {
		ids, err := remote.SavedJobs(ctx, client, attempt)
		if err != nil {
			return err
		}
		for _, id := range ids {
			remove := func(ctx context.Context) error { return remote.DeleteJob(ctx, client, id) }
			s.addPartOfPage(attempt, fmt.Sprint("the job ", id), remove)
		}
	}
	return nil
}

// addPartOfPage adds something without which an attempt's page would not open. It is kept for as long as the workspace keeps that.
func (s *leftoverSearch) addPartOfPage(attempt *store.Attempt, what string, remove func(context.Context) error) {
	leftover := s.litter(what, remove)
	leftover.Run = attempt.ID
	leftover.ForPage = true
	leftover.KeptUntil = attempt.Created.Add(remote.PageLife)
	s.found = append(s.found, leftover)
}

// litter looks for a live run once more before it removes anything.
func (s *leftoverSearch) litter(what string, remove func(context.Context) error) engine.Leftover {
	removeUnlessLive := func(ctx context.Context) error {
		holders, err := s.driver.holdersIn(ctx, s.store, s.folder)
		if err != nil {
			return err
		}
		if len(holders) > 0 {
			return errors.New("a run on the table has begun, and may need it")
		}
		return remove(ctx)
	}
	return engine.Leftover{Table: s.table.String(), What: what, Remove: removeUnlessLive}
}
