package lintcmd

import (
	"runtime/debug"
	"sync"
)

// The facts of a file may take 40 times its size, or more.
const largeFileBytes = 4 << 20

var largeFile sync.Mutex

// spareMemory has large files checked one at a time, with little garbage left lying, until done is called.
func spareMemory(fileBytes int) (done func()) {
	if fileBytes < largeFileBytes {
		return func() {}
	}
	largeFile.Lock()
	usual := debug.SetGCPercent(50)
	return func() {
		debug.SetGCPercent(usual)
		largeFile.Unlock()
	}
}
