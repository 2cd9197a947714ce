//go:build !unix && !windows

package program

import (
	"os"
	"os/exec"
)

// Without process groups and inherited locks, only the program itself is stopped, and only by the run that started it.

const groupKeepsItsID = false

func giveOwnGroup(*exec.Cmd) {}

func askGroupToEnd(int) {}

func killGroup(leader int) {
	if process, err := os.FindProcess(leader); err == nil {
		_ = process.Kill() // it may have ended
	}
}

func openLocked(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) }

func isLocked(string) bool { return false }
