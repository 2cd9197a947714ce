package job

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakefill/lakefill/sqlgen/internal/script"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// A script's SET holds for its query, in the run's own session. This file keeps it from the write and the guards:
// a key that concerns only those is left out, and one that would change both is refused.

// Setting is a key that a script sets for its query.
type Setting struct {
	Key string
	// Value is plain text on Spark. In any other dialect it is SQL, as it follows SET key =.
	Value string
	Line  int
	// IsTuning means that it changes how the rows are computed, and not which.
	IsTuning bool
}

// SettingsOf lists what a query's session must be set to, before lakefill's own settings.
func SettingsOf(q *Query) []Setting {
	if q.script == nil {
		return nil
	}
	return q.script.settings
}

// Statement is one of a script's own, with the line on which it starts.
type Statement struct {
	Text string
	Line int
}

// SetupOf lists the statements that give a query's session its functions. Only Spark's dialect has any.
func SetupOf(q *Query) []Statement {
	if q.script == nil {
		return nil
	}
	var setup []Statement
	for _, statement := range q.script.Setup {
		setup = append(setup, Statement(statement))
	}
	return setup
}

// keyRule sorts an engine's keys. Its patterns match a key in lower case, and are tried in this order.
type keyRule struct {
	leftOut, refused, tuning, applied *regexp.Regexp
}

// keys makes a pattern of keys, in which * stands for any text.
func keys(patterns ...string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToLower(strings.Join(patterns, " ")))
	return regexp.MustCompile("^(?:" + strings.NewReplacer(" ", "|", `\*`, ".*").Replace(quoted) + ")$")
}

var sparkKeys = keyRule{
	leftOut: keys(
		// How the script's own write would have gone.
		"*partitionOverwriteMode", "*dynamicPartitionOverwrite*", "hive.exec.dynamic.partition*", "*committer*", "*commitProtocol*",
		"spark.sql.storeAssignmentPolicy", "spark.sql.parquet.outputTimestampType", "spark.sql.defaultColumn.*",
		"spark.sql.sources.default", "spark.sql.sources.useV1SourceList", "spark.sql.sources.partitionColumnTypeInference*",
		"spark.sql.hive.convertInserting*", "spark.sql.hive.manageFilesourcePartitions", "spark.sql.legacy.useV1Command",
		"spark.sql.legacy.*insert*", "spark.sql.legacy.keepPartitionSpecAsStringLiteral", "*default.partition.name",
		"spark.databricks.delta.*", "spark.delta.*", "delta.*", "spark.sql.iceberg.*", "*.variable.substitute*",
		// What only another engine knows, or only a cluster's start.
		"hive.merge.*", "hive.vectorized.*", "hive.auto.*", "hive.exec.parallel*", "hive.exec.reducers.*", "hive.execution.engine",
		"hive.tez.*", "tez.*", "mapred.reduce.tasks", "mapred*.job.*", "mapred*.memory.*", "mapred*.opts",
		"spark.app.*", "spark.master", "spark.executor.*", "spark.driver.*", "spark.yarn.*", "spark.kubernetes.*", "spark.memory.*",
		"spark.dynamicAllocation.*", "spark.default.parallelism", "spark.serializer", "spark.kryo*", "spark.network.*", "spark.shuffle.*",
		"spark.speculation*", "spark.task.*",
	),
	refused: keys(
		"spark.wap.*", "spark.sql.catalog.*", "spark.sql.defaultCatalog", "spark.sql.parser.*", "spark.sql.ansi.doubleQuotedIdentifiers",
		"spark.sql.timestampType", "spark.sql.session.collation*", "spark.sql.files.ignore*Files",
	),
	tuning: keys(
		"spark.sql.shuffle.*", "spark.sql.adaptive.*", "spark.sql.*broadcast*", "spark.sql.files.max*", "spark.sql.cbo.*", "*compress*",
		"spark.databricks.io.*", "use_cached_result", "max_file_partition_bytes", "hive.exec.*", "hive.mapred.*", "hive.optimize.*",
		"mapred*.split.*",
	),
	applied: keys("*.*", "ansi_mode", "legacy_time_parser_policy"),
}

// foreignKeys are those of Hive and Spark, in a script that runs on another engine.
var foreignKeys = []string{"hive.*", "spark.*", "mapred*", "tez.*", "parquet.*", "orc.*"}

var postgresKeys = keyRule{
	leftOut: keys(slices.Concat(foreignKeys, []string{
		"*_timeout", "synchronous_commit", "application_name", "client_*", "log_*",
		"*transaction_isolation", "default_table*", "query_group",
	})...),
	refused: keys(
		"role", "session_*", "*transaction_*", "row_security", "standard_conforming_strings", "backslash_quote", "extra_float_digits",
		"intervalstyle", "bytea_output", "lakefill.*", "transform_null_equals", "array_nulls",
		"gin_fuzzy_search_limit", "ignore_*", "zero_*",
	),
	tuning:  keys("*_mem", "enable_*", "*parallel*", "*_cost", "jit*"),
	applied: keys("*"),
}

var duckDBKeys = keyRule{
	leftOut: keys(slices.Concat(foreignKeys, []string{
		"threads", "*memory*", "*temp_directory*", "preserve_insertion_order", "enable_progress_bar*", "*_timeout", "*_mem", "search_path",
	})...),
	refused: keys(),
	tuning:  keys(),
	applied: keys("integer_division", "default_null_order", "ieee_floating_point_ops", "scalar_subquery_error_on_multiple_rows"),
}

var keyRules = map[token.Dialect]keyRule{
	token.Spark:     sparkKeys,
	token.Postgres:  postgresKeys,
	token.Redshift:  postgresKeys,
	token.DuckDB:    duckDBKeys,
	token.Snowflake: {leftOut: keys(foreignKeys...), refused: keys(), tuning: keys(), applied: keys()},
	token.BigQuery:  {leftOut: keys(foreignKeys...), refused: keys(), tuning: keys(), applied: keys()},
}

// sortSettings decides what becomes of each of a script's settings.
func (j *Job) sortSettings(s *scriptQuery, dialect token.Dialect, used map[string]bool) error {
	rule := keyRules[dialect]
	for _, set := range s.Settings {
		key := strings.ToLower(set.Key)
		isUnusedVariable := dialect == token.Spark && !rule.tuning.MatchString(key) && !rule.applied.MatchString(key)
		switch {
		case isAsPinned(set), isUnusedVariable, rule.leftOut.MatchString(key) && !needsSearchPath(set):
			s.leftOut = append(s.leftOut, script.Fragment{Text: "SET " + set.Key, Line: set.Line})
			s.doubts = append(s.doubts, foreignDoubts(set, dialect)...)
			continue
		case rule.refused.MatchString(key), isOtherDateStyle(set), !rule.tuning.MatchString(key) && !rule.applied.MatchString(key):
			return j.errorOnLine(set.Line, "SET "+set.Key+" would hold for lakefill's own write and guards too, and may weaken them",
				"Remove it, or run the file as it is in a command job: see docs/programs.md.")
		}
		value, err := j.valueOfSetting(set, dialect, used)
		if err != nil {
			return err
		}
		setting := Setting{Key: set.Key, Value: value, Line: set.Line, IsTuning: rule.tuning.MatchString(key)}
		s.settings = append(s.settings, setting)
		if set.FollowsView && !setting.IsTuning {
			message := "SET " + set.Key + " holds for the views before it too. If they depend on its old value, their rows may differ."
			s.doubts = append(s.doubts, Doubt{Name: "script-setting", Line: set.Line, Message: message})
		}
	}
	return nil
}

// isAsPinned holds for a SET that only repeats what lakefill relies on, as the opening of a dump does.
func isAsPinned(set script.Setting) bool {
	assignment := strings.ToLower(set.Key + "=" + strings.Trim(set.Value, `'"`))
	return slices.Contains([]string{
		"standard_conforming_strings=on", "row_security=off",
		"spark.sql.files.ignorecorruptfiles=false", "spark.sql.files.ignoremissingfiles=false",
	}, assignment)
}

// needsSearchPath holds for a path of several schemas. One of a single schema has been written into the query's names.
func needsSearchPath(set script.Setting) bool {
	return strings.EqualFold(set.Key, "search_path") && strings.Contains(set.Value, ",")
}

var otherDateOutput = regexp.MustCompile(`(?i)sql|postgres|german`)

// isOtherDateStyle holds if dates would be printed otherwise than checksums need. The order in which they are read is free.
func isOtherDateStyle(set script.Setting) bool {
	return strings.EqualFold(set.Key, "datestyle") && otherDateOutput.MatchString(set.Value)
}

// foreignDoubts warns of one of Spark's keys that may decide rows, where the query runs on another engine.
func foreignDoubts(set script.Setting, dialect token.Dialect) []Doubt {
	key := strings.ToLower(set.Key)
	decidesRows := strings.HasPrefix(key, "spark.sql.") && !sparkKeys.leftOut.MatchString(key) && !sparkKeys.tuning.MatchString(key)
	if dialect == token.Spark || !decidesRows {
		return nil
	}
	message := set.Key + " means nothing to this engine, so the rows may differ from Spark's."
	return []Doubt{{Name: "script-setting", Line: set.Line, Message: message}}
}

// settingText is what a variable may add to a setting on Spark, where a generated SET has no quotes.
var settingText = regexp.MustCompile(`^[\w .,:/@+=-]*$`)

func (j *Job) valueOfSetting(set script.Setting, dialect token.Dialect, used map[string]bool) (string, error) {
	for _, template := range anyTemplate.FindAllString(set.Value, -1) {
		result, err := j.inspect(template)
		switch {
		case err != nil:
			return "", j.errorOnLine(set.Line, "nothing fills "+asWritten(template), unfilledRemedy(err))
		case result.usesSlice:
			cause := fmt.Sprintf("SET %s takes a value from the slice, and all slices share one session", set.Key)
			return "", j.errorOnLine(set.Line, cause, "Put "+asWritten(template)+" in the query itself.")
		case dialect == token.Spark && (!settingText.MatchString(result.text) || strings.Contains(result.text, "--")):
			return "", j.errorOnLine(set.Line, "the value of "+asWritten(template)+" cannot be a part of a setting", notSQLRemedy)
		}
		for _, name := range result.names {
			used[name] = true
		}
	}
	if dialect != token.Spark {
		return j.fillFixed(set.Value, set.Line, dialect, used)
	}
	value, _, err := j.fillText(set.Value, Slice{})
	return value, err
}
