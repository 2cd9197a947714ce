package duck

import (
	"context"
	"fmt"
)

// LimitMemory makes the session spill what does not fit in this many bytes.
func (s *Session) LimitMemory(ctx context.Context, bytes int64) error {
	return s.Exec(ctx, fmt.Sprintf("SET GLOBAL memory_limit = '%dB'", bytes))
}

// PaceWrites says after how many rows a thread flushes a partitioned write. A flush cannot spill, so it must fit
// the memory limit, if there is one. A sorted write has only one, because each would start new files with an order of their own.
func (s *Session) PaceWrites(ctx context.Context, sorted bool, memoryLimit int64) error {
	const bytesPerRow, fewestRows, mostRows, never = 16 << 10, 2 << 10, 512 << 10, 1 << 50
	rows := int64(mostRows)
	if sorted {
		rows = never
	} else if memoryLimit > 0 {
		rows = min(max(memoryLimit/bytesPerRow, fewestRows), mostRows)
	}
	return s.Exec(ctx, fmt.Sprint("SET GLOBAL partitioned_write_flush_threshold = ", rows))
}
