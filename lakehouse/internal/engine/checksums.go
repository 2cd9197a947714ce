package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakefill/lakefill/lakehouse/internal/rowcheck"
	"github.com/lakefill/lakefill/sqlgen"
)

// slicesPerChecksum keeps a statement's text small.
const slicesPerChecksum = 128

// Checksums gives a text for the rows that each of these slices holds now. Slices are given oldest first.
// Where a table keeps no versions, this is how a resume tells that a slice still holds what was written.
func Checksums(ctx context.Context, reader Reader, columns []rowcheck.Column, some []sqlgen.Slice) ([]string, error) {
	// No column is ignored, since a write to an audit column is a write too.
	profiler := rowcheck.Profiler{Runner: reader, Key: reader.Key(), Columns: columns}
	var checksums []string
	for batch := range slices.Chunk(some, slicesPerChecksum) {
		query, err := reader.Stored(ctx, Now, batch)
		if err != nil {
			return nil, err
		}
		profiles, err := profiler.Slices(ctx, query, batch)
		if err != nil {
			return nil, err
		}
		for _, profile := range profiles {
			checksums = append(checksums, ChecksumOf(profile))
		}
	}
	return checksums, nil
}

// ChecksumOf spells that of a slice's profile, in which no column was ignored.
func ChecksumOf(profile rowcheck.Profile) string { return fmt.Sprintf("%016x", profile.Checksum) }
