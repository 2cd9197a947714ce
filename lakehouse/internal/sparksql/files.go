package sparksql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/lakehouse/internal/engine"
	"github.com/lakefill/lakefill/lakehouse/internal/option"
)

// IsFiles reports whether the table is only folders of files, with no transactions.
func (t *Table) IsFiles() bool {
	return slices.Contains([]string{"parquet", "orc", "hive", "avro", "json", "csv"}, t.Provider)
}

// StoresText reports whether a file table's format is one that cannot hold every value: any but Parquet and ORC.
func (t *Table) StoresText() bool {
	format := t.Provider
	if format == "hive" {
		format = strings.ToLower(t.Details["Serde Library"])
	}
	return t.IsFiles() && !strings.Contains(format, "parquet") && !strings.Contains(format, "orc")
}

// DataColumns lists those that a file table stores in its files, and not in their folders' names.
func (t *Table) DataColumns() []Field {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(column Field) bool { return t.IsPartitionedBy(column.Name) })
}

// DataAsText spells a row's DataColumns as one text, without the padding of a CHAR.
func (t *Table) DataAsText() string {
	var list []string
	for _, column := range t.DataColumns() {
		value := quoteName(column.Name)
		if column.Type.IsPadded {
			value = fmt.Sprintf("rtrim(%s) AS %[1]s", value)
		}
		list = append(list, value)
	}
	return asJSON(strings.Join(list, ", "))
}

// textProperty matches a property that says how Hive spells rows, up to the start of the next property.
var textProperty = regexp.MustCompile(`(?:\[|, )((?:serialization|skip)\.[\w.]+|(?:field|line|escape)\.delim)=(.*?)(?:\]$|, \w)`)

// TextProperties lists, for TBLPROPERTIES, the table's properties that say how Hive spells its rows.
func (t *Table) TextProperties() string {
	var pairs []string
	rest := t.properties()
	for {
		at := textProperty.FindStringSubmatchIndex(rest)
		if at == nil {
			return strings.Join(pairs, ", ")
		}
		key := rest[at[2]:at[3]]
		value := rest[at[4]:at[5]]
		pairs = append(pairs, Literal(key)+" = "+Literal(value))
		rest = rest[at[5]:] // the match ends inside the next property, so the search goes on from the value's end
	}
}

var literalEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// Literal spells a text as one token. A property or a partition's value takes no expression, so QuoteText's chr() will not do.
func Literal(text string) string { return "'" + literalEscapes.Replace(text) + "'" }

// OwnOverwriteMode is the partitionOverwriteMode in a file table's OPTIONS, or "".
func (t *Table) OwnOverwriteMode() string {
	return valueInList(t.Details["Storage Properties"], "partitionOverwriteMode")
}

// AssessFiles says whether a dynamic overwrite by these key columns, and by those of the description's scope, is safe.
func (t *Table) AssessFiles(keys []string, atomic bool, d *engine.Description) {
	thisTable := "this " + t.Provider + " table"
	d.Strategy = "dynamic INSERT OVERWRITE"
	d.Undo.Impossible = thisTable + " keeps no history, so the rows that are replaced are gone."
	if d.Exists {
		d.Streaming = "A stream that reads this table's folder takes the new files for more rows. " +
			"Stop it first, and restart it from a new checkpoint."
	}
	if atomic {
		d.Refuse(thisTable+" has no transactions, so "+option.Atomic+" cannot publish the range in one commit",
			"Leave out "+option.Atomic+", or convert the table to Delta or Iceberg.")
	}

	notPartitions := slices.DeleteFunc(slices.Clone(keys), t.IsPartitionedBy)
	scopeInFiles := slices.DeleteFunc(d.Scope.Columns(), t.IsPartitionedBy)
	mode := t.OwnOverwriteMode()
	switch {
	case len(t.Partitions) == 0:
		d.Refuse(thisTable+" has no partitions, so even a dynamic overwrite would replace all of it",
			"Partition it by "+notPartitions[0]+", or convert it to Delta or Iceberg.")
	case len(notPartitions) > 0:
		cause := fmt.Sprintf("%s is partitioned by %s and not by %s, so a partition may be coarser than a slice, "+
			"and an overwrite would erase the rest of it", thisTable, quoteNames(t.PartitionColumns()), quoteNames(notPartitions))
		d.Refuse(cause, "Name the table's own date columns in partition, with the grain that they have.")
	case len(scopeInFiles) > 0:
		cause := fmt.Sprintf("%s is not partitioned by %s, so the scope is not made of whole partitions, "+
			"and an overwrite would erase the rows outside it", thisTable, quoteNames(scopeInFiles))
		d.Refuse(cause, "Backfill whole slices, or convert the table to Delta or Iceberg.")
	case mode != "" && mode != "dynamic":
		cause := "the table's OPTIONS set partitionOverwriteMode to " + mode +
			", which beats every setting and would delete its other partitions"
		d.Refuse(cause, "Recreate the table without that option.")
	default:
		d.Hazards = append(d.Hazards, engine.Hazard{
			Name: "non-atomic",
			Message: thisTable + " has no transactions: Spark deletes each partition and then moves the new one in. " +
				"A reader may see it missing, and if Spark crashes just then it stays so until the run is resumed.",
		})
	}
}
