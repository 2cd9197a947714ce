package driver

import (
	"context"
	"slices"
	"strings"
)

// Purpose says which statements need a setting. A transport whose session has other users holds each no longer than it must.
type Purpose int

// The purposes of the driver's settings.
const (
	// ForAll is a setting that bears on the rows of any statement.
	ForAll Purpose = iota
	// ForDates is the time zone.
	ForDates
	// ForOwnSQL is a setting by which lakefill's own statements read old versions and odd names. A run can do without it.
	ForOwnSQL
	// ForWrites is a stamp or the overwrite mode. It must reach no other writer's statement.
	ForWrites
)

// deltaLabelSetting holds the user metadata of a session's next commits.
const deltaLabelSetting = "spark.databricks.delta.commitInfo.userMetadata"

var startsOfWriteSettings = []string{
	deltaLabelSetting,
	"spark.databricks.delta.skipRecordingEmptyCommits",
	"spark.sql.iceberg.snapshot-property.",
	"spark.sql.sources.partitionOverwriteMode",
	"hive.exec.dynamic.partition.mode",
}

// PurposeOf takes a setting's key.
func PurposeOf(key string) Purpose {
	startsKey := func(start string) bool { return strings.HasPrefix(key, start) }
	switch {
	case key == timeZoneSetting:
		return ForDates
	case fixedSettings[key] != "":
		return ForOwnSQL
	case slices.ContainsFunc(startsOfWriteSettings, startsKey):
		return ForWrites
	}
	return ForAll
}

// RestrictedSession is a session whose platform may forbid settings, as Databricks' serverless compute does.
type RestrictedSession interface {
	// Forbids reports whether the platform refuses a setting with this value.
	Forbids(ctx context.Context, key, value string) bool
}

// canLabelCommits reports whether the session's commits to a Delta table can have a stamp.
func canLabelCommits(ctx context.Context, session Session) bool {
	restricted, isRestricted := session.(RestrictedSession)
	return !isRestricted || !restricted.Forbids(ctx, deltaLabelSetting, "")
}
