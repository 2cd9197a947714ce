package replace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/sqltext"
	"github.com/lakefill/lakefill/sqlgen/job"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// sparkTarget is for Parquet, ORC and Hive tables, which have only a dynamic overwrite.
var sparkTarget = Target{
	Name:                 "spark",
	Dialect:              token.Spark,
	MatchesByName:        true,
	OverwritesPartitions: true,
	Spark: &SparkForm{
		Providers:    []string{"parquet", "orc", "hive", "avro", "json", "csv"},
		DataFrame:    func(*Writer) DataFrameWrite { return insertInto },
		statement:    func(w *Writer, _, rows string) string { return dynamicOverwriteOf(w).Statement(rows) },
		settings:     func(w *Writer) []Setting { return dynamicOverwriteOf(w).Settings() },
		guards:       dynamicOverwriteGuards,
		choiceGuards: paddedChoiceGuards,
		refuse:       refuseNullPartition,
	},
	strategies: onSpark(fileTableNotice),
	probes:     columnProbes{mayLack: joinAbsentColumn, comparesColumn: true},
}

var insertInto = DataFrameWrite{
	Code: `# Open-source Spark drops this option on insertInto, so SETTINGS pins the mode as well.
    rows.write.option("partitionOverwriteMode", "dynamic").insertInto(TABLE, overwrite=True)`,
}

func fileTableNotice(w *Writer) []string {
	const layout = "The table must be partitioned by the slice. Only partitions that receive rows are replaced."
	if w.canPin {
		return []string{"lakefill: for Parquet, ORC and Hive tables on Spark 4.0 or later.", layout}
	}
	return []string{
		"lakefill: for Parquet, ORC and Hive tables on Spark 3.5 or later.",
		layout,
		"Spark 3.5 cannot pin the mode on a write: run each slice's statements together, in a session that nobody shares.",
		"The table's OPTIONS must not set partitionOverwriteMode to static.",
	}
}

// refuseNullPartition refuses the value whose folder is that of the rows with NULL.
func refuseNullPartition(w *Writer) error {
	const folderOfNull = "__HIVE_DEFAULT_PARTITION__"
	for _, c := range w.allChoices() {
		if slices.Contains(c.values, folderOfNull) {
			return &job.InputError{
				Cause:  fmt.Sprintf("%s names the partition in which %s is NULL, and NULL cannot be selected", folderOfNull, c.column),
				Remedy: "Leave that value out.",
			}
		}
	}
	return nil
}

// dynamicOverwriteOf names the scope's columns as partitions too. Spark then refuses the statement on a table in which one is not,
// where the write would erase the rows outside the scope.
func dynamicOverwriteOf(w *Writer) DynamicOverwrite {
	return DynamicOverwrite{Table: w.table, Partitions: w.PartitionColumns(), Pinned: w.canPin, ByName: true, Columns: w.Job.Columns}
}

func dynamicOverwriteGuards(w *Writer, predicate string) []guard {
	return append(stalePartitionGuards(w, predicate), paddedFolderGuards(w, predicate)...)
}

// stalePartitionGuards stop at a partition of the slice that gets no rows, as month=03 does beside a new month=3.
// A dynamic overwrite would keep its old ones. There is no guard if the slice is one partition, and must have rows.
func stalePartitionGuards(w *Writer, predicate string) []guard {
	old := w.oldRows(predicate)
	hasOtherPartitions := len(w.PartitionColumns()) > len(w.Job.Partition)+len(w.scope)
	if w.storage.OneValuePerSlice && w.hasOneScopeValue() && !w.mayBeEmpty && !hasOtherPartitions {
		// With no format given, a column of text may hold a month as 3 or as 03.
		hasTwoSpellings := len(w.Job.Partition) > 1 && w.Job.PartitionFormat() == ""
		if !hasTwoSpellings {
			return nil
		}
		old += " AND 'string' IN (" + strings.Join(eachColumn(w.Job.Partition, "typeof(%s)"), ", ") + ")"
	}
	const sameValue = "CASE typeof(old.%[1]s) WHEN 'string' THEN CAST(old.%[1]s AS STRING) = CAST(new.%[1]s AS STRING)\n" +
		"    WHEN 'date' THEN CAST(old.%[1]s AS STRING) = left(CAST(new.%[1]s AS STRING), 10) ELSE old.%[1]s = new.%[1]s END"
	samePartition := strings.Join(eachColumn(w.PartitionColumns(), sameValue), "\n  AND ")
	example := w.keyText
	for _, c := range w.scope {
		example += " || '/' || " + token.Spark.CastToText(token.Spark.QuoteName(c.column))
	}
	return []guard{{
		cause: "a partition of the slice gets no rows and would keep its old ones, which only lakefill run can clear:",
		offenders: fmt.Sprintf(
			"(SELECT DISTINCT %s FROM %s) AS old\n  LEFT ANTI JOIN (SELECT DISTINCT %[1]s FROM %[3]s) AS new\n  ON %s",
			token.Spark.QuoteNames(w.PartitionColumns()), old, rowsName, samePartition,
		),
		example: example,
	}}
}

// eachColumn fills a format with each of these columns, quoted.
func eachColumn(columns []string, format string) []string {
	var texts []string
	for _, name := range columns {
		texts = append(texts, fmt.Sprintf(format, token.Spark.QuoteName(name)))
	}
	return texts
}

const paddedFolder = "the folder of a partition pads a number with a zero, and Spark would write a second one beside it:"

// paddedFolderGuards stop at an integer partition whose folder is named month=03. Spark would write month=3 beside it.
func paddedFolderGuards(w *Writer, predicate string) []guard {
	if len(w.storage.MayBePadded) == 0 {
		return nil
	}
	var areIntegers, arePadded []string
	for _, name := range w.storage.MayBePadded {
		column := token.Spark.QuoteName(name)
		isInteger := token.Spark.IsNotText(column)
		folder := token.Spark.QuoteText("/"+strings.ToLower(name)+"=0") + " || " + token.Spark.CastToText(column) + " || '/'"
		areIntegers = append(areIntegers, isInteger)
		arePadded = append(arePadded, isInteger+" AND instr(lower(input_file_name()), "+folder+") > 0")
	}
	integerRows := "SELECT * FROM " + w.oldRows(predicate) + " AND " + sqltext.AnyOf(areIntegers)
	return []guard{{
		cause:     paddedFolder,
		offenders: "(" + integerRows + ")\nWHERE " + strings.Join(arePadded, "\n  OR "),
		example:   w.survey.Text,
	}}
}
