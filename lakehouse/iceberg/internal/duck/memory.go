package duck

import (
	"context"
	"fmt"
)

// LimitMemory makes the session spill what does not fit in this many bytes.
func (s *Session) LimitMemory(ctx context.Context, bytes int64) error {
	return s.Exec(ctx, fmt.Sprintf("SET GLOBAL memory_limit = '%dB'", bytes))
}

// SpillEarly sets a limit that is about the least with which DuckDB's threads work well, and reports whether it could.
func (s *Session) SpillEarly(ctx context.Context) bool {
	const bytesPerThread, fewestThreads = 128 << 20, 4
	var threads int64
	if err := s.Row(ctx, "SELECT current_setting('threads')", &threads); err != nil {
		return false
	}
	return s.LimitMemory(ctx, max(threads, fewestThreads)*bytesPerThread) == nil
}

// LiftMemoryLimit goes back to DuckDB's own. If that fails, so may a later statement, which will say that it lacks memory.
func (s *Session) LiftMemoryLimit(ctx context.Context) {
	_ = s.Exec(context.WithoutCancel(ctx), "RESET GLOBAL memory_limit")
}

// PaceWrites sets after how many rows a thread flushes a partitioned write. A memory limit of 0 is none.
func (s *Session) PaceWrites(ctx context.Context, sorted bool, memoryLimit int64) error {
	return s.Exec(ctx, fmt.Sprint("SET GLOBAL partitioned_write_flush_threshold = ", rowsPerFlush(sorted, memoryLimit)))
}

func rowsPerFlush(sorted bool, memoryLimit int64) int64 {
	const (
		bytesPerRow = 16 << 10
		fewestRows  = 2 << 10
		mostRows    = 512 << 10
		allRows     = 1 << 50
	)
	switch {
	case sorted:
		// A sorted write is flushed once, because each flush would start new files with an order of their own.
		return allRows
	case memoryLimit > 0:
		// A flush cannot spill, so its rows must fit the limit.
		return min(max(memoryLimit/bytesPerRow, fewestRows), mostRows)
	}
	return mostRows
}
