package duck

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// valueRange bounds the values of a column that are not NULL, in the terms of a [Condition].
type valueRange struct {
	low, high any
	typeName  string
}

func mayHold(c Condition, ranges map[string]valueRange) bool {
	return c.MayHold(func(column string) Span {
		r := ranges[strings.ToLower(column)]
		return Span{Low: r.low, High: r.high}
	})
}

// folder is a part of a path such as day=2025-03-01.
type folder struct{ key, value string }

// foldersOf gives them by lower-case key.
func foldersOf(location string) map[string]folder {
	folders, parts := map[string]folder{}, strings.Split(location, "/")
	for _, part := range parts[:len(parts)-1] {
		if key, value, found := strings.Cut(part, "="); found && key != "" && !strings.ContainsAny(value, "=?") {
			folders[strings.ToLower(key)] = folder{key, value}
		}
	}
	return folders
}

// folderRanges has an entry for each column that a folder gives, which is empty if its value is not understood.
func (d *dataset) folderRanges(location string) map[string]valueRange {
	ranges := map[string]valueRange{}
	if !d.inPaths {
		return ranges
	}
	folders := foldersOf(location)
	for column, f := range folders {
		var value any
		switch d.types[column] {
		case "DATE":
			if day, err := time.Parse(time.DateOnly, f.value); err == nil {
				value = day.UnixMicro()
			}
		case "INTEGER", "BIGINT":
			if number, err := strconv.ParseInt(f.value, 10, 64); err == nil {
				value = number
			}
		case "VARCHAR":
			if text, err := url.PathUnescape(f.value); err == nil && text == f.value {
				value = text
			}
		}
		if strings.Count(strings.ToLower(location), "/"+column+"=") > 1 {
			value = nil
		}
		ranges[column] = valueRange{low: value, high: value}
	}
	return ranges
}

// typed adds the folders' ranges to those of a row group, and drops the ones of a type that the reader will convert.
func (d *dataset) typed(group map[string]valueRange, location string) map[string]valueRange {
	ranges := d.folderRanges(location)
	for column, r := range group {
		if _, isFolder := ranges[column]; !isFolder && strings.Replace(d.types[column], "INTEGER", "BIGINT", 1) == r.typeName {
			ranges[column] = r
		}
	}
	return ranges
}

// comparesStored reports whether footers could rule out more files than folders do.
func (d *dataset) comparesStored(c Condition) bool {
	folders := d.folderRanges(d.file.objects[0].Location)
	return slices.ContainsFunc(c.Parts, d.comparesStored) || slices.ContainsFunc(c.Columns, func(column string) bool {
		_, isFolder := folders[strings.ToLower(column)]
		return !isFolder
	})
}
