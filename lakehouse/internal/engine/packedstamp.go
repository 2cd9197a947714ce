package engine

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
)

// MostPlainSlices is how many slices a stamp lists as text. It is also the most that share a commit, unless an engine says otherwise.
const MostPlainSlices = 1000

// packedVersion is that of a stamp whose slices are packed. An older lakefill refuses it, since it would find no slices.
const packedVersion = 3

// mostUnpackedBytes is far more than the longest run needs. It keeps a damaged stamp from filling the memory.
const mostUnpackedBytes = 64 << 20

type packedStamp struct {
	Stamp
	// Packed is a sliceColumns as JSON, under gzip.
	Packed []byte `json:"packed"`
}

// sliceColumns holds slices field by field, since values of one kind compress best side by side.
type sliceColumns struct {
	Starts []string `json:"start"`
	Before []int64  `json:"before"`
	After  []int64  `json:"after"`
}

// EncodeCompactly is [Stamp.Encode], but packs many slices into about a tenth of the space.
// It is for Iceberg, where each metadata file repeats the stamps of all earlier commits.
func (s Stamp) EncodeCompactly() string {
	if len(s.Slices) <= MostPlainSlices {
		return s.Encode()
	}
	stored := packedStamp{Stamp: s, Packed: packSlices(s.Slices)}
	stored.Version = packedVersion
	stored.Slices = nil
	encoded, _ := json.Marshal(stored) // strings and numbers cannot fail
	return string(encoded)
}

func packSlices(all []StampedSlice) []byte {
	var columns sliceColumns
	for _, slice := range all {
		columns.Starts = append(columns.Starts, slice.Start)
		columns.Before = append(columns.Before, slice.RowsBefore)
		columns.After = append(columns.After, slice.RowsAfter)
	}
	// Writing to memory cannot fail.
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_ = json.NewEncoder(compressor).Encode(columns)
	_ = compressor.Close()
	return packed.Bytes()
}

func unpackSlices(packed []byte) ([]StampedSlice, error) {
	decompressor, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(decompressor, mostUnpackedBytes))
	if err != nil {
		return nil, err
	}
	var columns sliceColumns
	if err := json.Unmarshal(text, &columns); err != nil {
		return nil, err
	}
	if len(columns.Before) != len(columns.Starts) || len(columns.After) != len(columns.Starts) {
		return nil, errors.New("it has not as many row counts as slices")
	}
	all := make([]StampedSlice, len(columns.Starts))
	for i, start := range columns.Starts {
		all[i] = StampedSlice{Start: start, RowsBefore: columns.Before[i], RowsAfter: columns.After[i]}
	}
	return all, nil
}
