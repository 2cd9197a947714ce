package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lakefill/lakefill/lakehouse/internal/option"
	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
	"github.com/lakefill/lakefill/sqlgen/job"
)

// This file fits a scope, and the values of grain: value, to a table. A row has a value if its column's own = says so,
// which for citext, char(n) and some collations holds for more than one text. So only the server can compare two values.

func (t *table) hasScope() bool { return len(job.ScopeOf(t.job)) > 0 }

func (t *table) isCutByValue() bool { return t.job.Grain == sqlgen.Value }

// selectsBy reports whether a column decides which rows a run replaces.
func (t *table) selectsBy(name string) bool {
	return hasName(t.job.Partition, name) || job.ScopeOf(t.job).ValuesOf(name) != nil
}

// entry is a select list's, for a column's value. One that selects rows gets the table's collation in the place of its
// source's. Otherwise the scope could drop a new row whose old one it deletes.
func (t *table) entry(value string, column rowcheck.Column) string {
	if t.selectsBy(column.Name) {
		value += t.attributeOf(column).collateClause()
	}
	return named(value, column.Name)
}

// comparison reads texts as values of one column, so that they compare as its rows do.
type comparison struct {
	column attribute
	base   valueType
}

func comparisonOf(ctx context.Context, s *session, column attribute) (comparison, error) {
	base, err := valueTypeOf(ctx, s, column.Type)
	return comparison{column: column, base: base}, err
}

// valueOf casts an expression of text. The type has no length, which would cut a longer text down to another value.
func (c comparison) valueOf(text string) string {
	return "(" + text + "::" + c.base.element + c.column.collateClause() + ")"
}

// typeForScope names the type with its domains seen through. An enum is marked, since its name may be that of another engine's type.
func (c comparison) typeForScope() string {
	if c.base.category == enumCategory {
		return c.base.shaped("enum " + c.base.element)
	}
	return c.base.shaped(c.base.element)
}

// asTextRows is a FROM item with a row for each text of a parameter from [encodeTexts]. Its columns are text, and place from 1.
func asTextRows(parameter, alias string) string {
	return "jsonb_array_elements_text(" + parameter + ") WITH ORDINALITY AS " + alias + " (text, place)"
}

func encodeTexts(texts []string) string {
	encoded, _ := json.Marshal(texts) // strings cannot fail
	return string(encoded)
}

func valuesOf(some []sqlgen.Slice) []string {
	values := make([]string, len(some))
	for i, slice := range some {
		values[i] = job.ValueOf(slice)
	}
	return values
}

// fitSelection finds the key, gives it the types of the scope and the values, and has the server check those.
func (t *table) fitSelection(ctx context.Context, s *session, all []sqlgen.Slice) error {
	if err := t.findKey(); err != nil {
		return err
	}
	if !t.hasScope() && !t.isCutByValue() {
		return nil
	}
	var typed []job.Column
	comparisons := map[string]comparison{}
	for _, column := range t.originalColumns() { // no old row is in a scope on a column that the run adds
		if !t.selectsBy(column.Name) {
			typed = append(typed, job.Column{Name: column.Name, Type: column.Type})
			continue
		}
		compared, err := comparisonOf(ctx, s, t.attributeOf(column))
		if err != nil {
			return err
		}
		comparisons[column.Name] = compared
		typed = append(typed, job.Column{Name: column.Name, Type: compared.typeForScope()})
	}
	key, err := job.FitScope(t.slicer.Key, typed)
	if err != nil {
		return err
	}
	t.slicer.Key = key

	scope := job.ScopeOfKey(key)
	for _, name := range scope.Columns() {
		if err := t.checkComparable(ctx, s, "where", comparisons[name], scope[name]); err != nil {
			return err
		}
	}
	if !t.isCutByValue() {
		return nil
	}
	return t.checkSliceValues(ctx, s, comparisons[t.keyColumns[0].Name], all)
}

// checkComparable refuses values that a column cannot be compared with. Its error is placed at this key of the job's header.
func (t *table) checkComparable(ctx context.Context, s *session, headerKey string, compared comparison, values []string) error {
	column := compared.column
	if compared.base.category == enumCategory {
		return t.checkLabels(ctx, s, headerKey, compared, values)
	}
	query := "SELECT count(" + compared.valueOf("text") + "), " + nullOf(column.Type) + " = " + literal(values[0]) +
		" FROM " + asTextRows("$1", "given")
	err := s.execWith(ctx, query, encodeTexts(values))
	const badDataClass = "22"
	refusal, isFromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case isFromServer && strings.HasPrefix(refusal.Code, badDataClass):
		cause := fmt.Sprintf("%s has the type %s, and cannot hold a value: %s", column.Name, column.Type, refusal.Message)
		return t.job.KeyError(headerKey, cause, "Spell it as PostgreSQL does.")
	case hasCode(err, undefinedFunction):
		return t.notComparable(headerKey, column)
	}
	return err
}

func (t *table) notComparable(headerKey string, column attribute) error {
	cause := fmt.Sprintf("%s has the type %s, which PostgreSQL cannot compare with a value", column.Name, column.Type)
	return t.job.KeyError(headerKey, cause, "Choose a column of text, integers, decimals, booleans or dates, or a plain enum.")
}

// checkLabels is checkComparable for an enum. A domain over one has no = at all.
func (t *table) checkLabels(ctx context.Context, s *session, headerKey string, compared comparison, values []string) error {
	column := compared.column
	if compared.base.element != column.Type {
		return t.notComparable(headerKey, column)
	}
	labels, err := s.texts(ctx, "SELECT enumlabel FROM pg_enum WHERE enumtypid = $1::regtype ORDER BY enumsortorder", column.Type)
	if err != nil {
		return err
	}
	for _, value := range values {
		if !slices.Contains(labels, value) {
			cause := fmt.Sprintf("%s has the type %s, and cannot hold %q", column.Name, column.Type, value)
			return t.job.KeyError(headerKey, cause, sqlgen.Suggest(value, labels))
		}
	}
	return nil
}

// checkSliceValues also refuses two values that are one to their column. Each of those slices would replace the other.
func (t *table) checkSliceValues(ctx context.Context, s *session, compared comparison, all []sqlgen.Slice) error {
	if err := job.CheckValues(t.slicer.Key, all); err != nil {
		return err
	}
	values := valuesOf(all)
	if err := t.checkComparable(ctx, s, "partition", compared, values); err != nil {
		return err
	}
	twins, err := s.query(ctx, `SELECT min(text COLLATE "C"), max(text COLLATE "C") FROM `+asTextRows("$1", "given")+
		" GROUP BY "+compared.valueOf("text")+" HAVING count(*) > 1 ORDER BY 1 LIMIT 1", encodeTexts(values))
	if err != nil || len(twins) == 0 {
		return err
	}
	first := twins[0].Text(0)
	second := twins[0].Text(1)
	return &sqlgen.InputError{
		Cause:  fmt.Sprintf("%s: %q and %q are one value to the column %s", option.Values, first, second, compared.column.Name),
		Remedy: "Leave one out.",
	}
}

// scopesMeet reports whether a row of a table could be in both scopes.
func scopesMeet(ctx context.Context, s *session, table relation, one, other job.Scope) (bool, error) {
	attributes, err := attributesOf(ctx, s, table.sql)
	if err != nil {
		return false, err
	}
	for _, column := range attributes {
		ones := one.ValuesOf(column.Name)
		others := other.ValuesOf(column.Name)
		if ones == nil || others == nil {
			continue
		}
		compared, err := comparisonOf(ctx, s, column)
		if err != nil {
			return false, err
		}
		query := "SELECT 1 FROM " + asTextRows("$1", "one") + " JOIN " + asTextRows("$2", "other") +
			" ON " + compared.valueOf("one.text") + " = " + compared.valueOf("other.text") + " LIMIT 1"
		sharesValue, err := s.finds(ctx, query, encodeTexts(ones), encodeTexts(others))
		if err != nil || !sharesValue {
			return false, err
		}
	}
	return true, nil
}
