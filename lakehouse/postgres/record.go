package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
)

// This file has the stored format of a row of the commits table. Older releases read it, so it must not change.

// The versions of a row of the commits table. Each row has the lowest that is enough for it.
const (
	plainRecord = 1
	// recordWithHeirs keeps rows of inheriting tables, which an older lakefill would put back into their parent.
	recordWithHeirs = 2
	// recordWithSelection has a scope, gaps, or a grain that an older lakefill does not know. It may have heirs too.
	recordWithSelection = 3
)

// A commit's id is the version of the rows that it wrote. With this suffix it is that of the rows that it replaced.
const beforeSuffix = "-before"

// A table of old rows is named after its commit.
const (
	keptPrefix     = "lakefill_old_"
	keptRowsSuffix = "rows"
	// keptInOwnSchema matches the names of those that are not detached partitions.
	keptInOwnSchema = "^" + keptPrefix + `\d+_(rows|heir_\d+)$`
)

func keptName(commitID, suffix string) string { return keptPrefix + commitID + "_" + suffix }

// shapeKey holds a commit's shape in its column sums, whose other keys are the starts of its slices.
const shapeKey = "shape"

// valuePrefix comes before the key of a slice of grain: value, which could otherwise be any other key.
const valuePrefix = "value="

// emptiedKey holds, beside those, the kept tables that a clean could empty and not drop. Older releases pass over it.
const emptiedKey = "emptied"

// sliceSums is what a commit records of one slice.
type sliceSums struct {
	Before  string `json:"before"`            // from [contents.sum], of the rows that were removed
	After   string `json:"after"`             // the same, of the rows that were read back
	Writers string `json:"writers,omitempty"` // of those too
}

// checksum spells the written rows' hash as engine.Checksums does: its low 64 bits.
func (s sliceSums) checksum() string {
	_, hash, isRecorded := strings.Cut(s.After, " ")
	if !isRecorded {
		return ""
	}
	sum, isNumber := new(big.Int).SetString(hash, 10)
	if !isNumber { // a slice with no rows has no hash
		sum = new(big.Int)
	}
	lowBits := new(big.Int).SetUint64(math.MaxUint64)
	return fmt.Sprintf("%016x", sum.And(sum, lowBits))
}

// tableShape identifies a table and its columns, whatever they are called later.
type tableShape struct {
	OID     string        `json:"oid"`
	Name    string        `json:"name"`
	Columns []columnShape `json:"columns"`
}

type columnShape struct {
	Name   string `json:"name"`
	Number int64  `json:"number"`
	// Derived marks a generated column that the commit's sums leave out.
	Derived bool `json:"derived,omitempty"`
}

// shape is what the tables were as a commit ended. Early releases recorded none.
type shape struct {
	Table tableShape `json:"table"` // that holds the rows of the job's table
	// Swapped is the table that the commit copied and dropped. Its columns are the copy's, under other numbers.
	Swapped *tableShape `json:"swapped,omitempty"`
	// Heirs are the inheriting tables that lost rows, by the name of the table that keeps those.
	Heirs map[string]tableShape `json:"heirs,omitempty"`
	// Witness is the oid of a kept table. A dump and restore changes it, and makes the other oids and numbers meaningless.
	Witness string `json:"witness"`
}

// shapeOf reads the shape of this table's holder, or of an heir.
func (t *table) shapeOf(ctx context.Context, s *session, name string) (tableShape, error) {
	oid, err := oidOf(ctx, s, name)
	if err != nil {
		return tableShape{}, err
	}
	attributes, err := attributesOf(ctx, s, name)
	if err != nil {
		return tableShape{}, err
	}
	found := tableShape{OID: oid, Name: name}
	for _, column := range attributes {
		isDerived := column.generated && !slices.Contains(t.columns, column.Column)
		found.Columns = append(found.Columns, columnShape{Name: column.Name, Number: column.number, Derived: isDerived})
	}
	return found, nil
}

// record is a commit as lakefill's own table has it.
type record struct {
	id    string
	sums  map[string]sliceSums // by each slice's start
	shape *shape               // nil from an early release
	kept  []string             // the tables of its old rows that still exist
}

func (r record) hasHeirs() bool { return r.shape != nil && len(r.shape.Heirs) > 0 }

func (r record) version(run engine.RunRef) int {
	switch {
	case run.Selection != "":
		return recordWithSelection
	case r.hasHeirs():
		return recordWithHeirs
	}
	return plainRecord
}

// encodeSums gives the column sums.
func (r record) encodeSums() string {
	fields := map[string]any{shapeKey: r.shape}
	for start, sums := range r.sums {
		fields[start] = sums
	}
	encoded, _ := json.Marshal(fields) // strings and numbers cannot fail
	return string(encoded)
}

// decodeSums reads the column sums, and gives a record that has only what that holds.
func (o ownSchema) decodeSums(text string) (record, error) {
	var bySlice map[string]sliceSums
	if err := json.Unmarshal([]byte(text), &bySlice); err != nil {
		return record{}, damagedRow(o.commits(), err)
	}
	delete(bySlice, shapeKey)
	delete(bySlice, emptiedKey)
	var beside struct {
		Shape *shape `json:"shape"`
	}
	if err := json.Unmarshal([]byte(text), &beside); err != nil {
		return record{}, damagedRow(o.commits(), err)
	}
	return record{sums: bySlice, shape: beside.Shape}, nil
}

func damagedRow(table string, err error) error {
	return fmt.Errorf("a row of %s is damaged: %w", table, err)
}

// recordOf gives a record with no sums and no kept tables for a commit that is not there.
func (o ownSchema) recordOf(ctx context.Context, s *session, commitID string) (record, error) {
	texts, err := s.texts(ctx, "SELECT sums FROM "+o.commits()+" WHERE id = $1", commitID)
	if err != nil || len(texts) == 0 {
		return record{}, err
	}
	r, err := o.decodeSums(texts[0])
	if err != nil {
		return record{}, err
	}
	r.id = commitID
	r.kept, err = o.keptTables(ctx, s, commitID)
	return r, err
}

// keptTables lists those that hold a commit's old rows, as it named them. One that was attached again is in use, and is left out.
func (o ownSchema) keptTables(ctx context.Context, s *session, commitID string) ([]string, error) {
	return s.texts(ctx, `SELECT name FROM `+o.commits()+`
		CROSS JOIN jsonb_array_elements_text(kept) WITH ORDINALITY AS listed (name, place)
		JOIN pg_class c ON c.oid = to_regclass(name) WHERE id = $1 AND NOT c.relispartition ORDER BY place`, commitID)
}

// dropKeptTables discards a commit's old rows, and notes that in its record. It needs a transaction.
func (o ownSchema) dropKeptTables(ctx context.Context, s *session, commitID string) error {
	tables, err := o.keptTables(ctx, s, commitID)
	if err != nil {
		return err
	}
	for _, kept := range tables {
		if err := discard(ctx, s, kept); err != nil {
			return err
		}
	}
	emptied, err := o.keptTables(ctx, s, commitID)
	if err != nil {
		return err
	}
	note := map[string]any{}
	if len(emptied) > 0 {
		note[emptiedKey] = map[string]any{"tables": emptied}
	}
	encoded, _ := json.Marshal(note) // strings cannot fail
	return s.execWith(ctx, "UPDATE "+o.commits()+" SET kept = NULL, sums = sums || $2::jsonb WHERE id = $1", commitID, string(encoded))
}

// record stores the commit's stamp, and what a later resume, diff or undo needs to know of it.
func (c *commit) record(ctx context.Context) error {
	if err := c.completeShape(ctx); err != nil {
		return err
	}
	r := record{sums: map[string]sliceSums{}, shape: &c.shape}
	for start, written := range c.written {
		r.sums[start] = sliceSums{Before: c.removed[start].sum(), After: written.sum(), Writers: written.writers}
	}
	stamp := c.stamp
	stamp.Base = engine.Version(c.id + beforeSuffix)
	kept, _ := json.Marshal(c.kept) // strings cannot fail
	keptSeconds := fmt.Sprint(int64(c.work.Keep.Seconds()))

	insert := "INSERT INTO " + c.own.commits() + ` (id, version, target, run, stamp, sums, kept, committed_at, kept_until)
		VALUES ($1, $2, $3, $4, $5, $6, $7, clock_timestamp(), clock_timestamp() + make_interval(secs => $8))`
	err := c.session.execWith(ctx, insert,
		c.id, fmt.Sprint(r.version(stamp.RunRef)), c.table.sql, stamp.ID, stamp.Encode(), r.encodeSums(), string(kept), keptSeconds)
	if err != nil || c.work.Keep > 0 {
		return err
	}
	return c.own.dropKeptTables(ctx, c.session, c.id)
}

// completeShape adds the table as it is now, and the witness, to what the strategy has noted.
func (c *commit) completeShape(ctx context.Context) error {
	holder, err := holderOfRows(ctx, c.session, c.table.relation)
	if err != nil {
		return err
	}
	c.shape.Table, err = c.table.shapeOf(ctx, c.session, holder.sql)
	if err != nil {
		return err
	}
	c.shape.Witness, err = oidOf(ctx, c.session, c.kept[0])
	return err
}
