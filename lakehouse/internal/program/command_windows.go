package program

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// groupKeepsItsID is false: the id of a program that has ended may be another's, though its children live.
// So a program is stopped only by the run that started it.
const groupKeepsItsID = false

// giveOwnGroup keeps the terminal's Ctrl-C from the program.
func giveOwnGroup(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// askGroupToEnd ends the program and its descendants at once, since Windows has no signal that asks.
// Ctrl-Break comes nearest, and a JVM answers that by printing its threads.
func askGroupToEnd(leader int) {
	if exec.Command("taskkill", "/F", "/T", "/PID", strconv.Itoa(leader)).Run() == nil {
		return
	}
	if process, err := os.FindProcess(leader); err == nil {
		_ = process.Kill() // it may have ended
		_ = process.Release()
	}
}

// killGroup has nothing left to do, and by now the id may be another program's.
func killGroup(int) {}

// openLocked needs no lock, since Windows itself tells whether a file is open for writing.
func openLocked(path string) (*os.File, error) { return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0) }

const errSharingViolation = syscall.Errno(32)

// isLocked opens the file without sharing it with writers, which fails while any process has it open for writing.
func isLocked(path string) bool {
	name, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	handle, err := syscall.CreateFile(name, syscall.GENERIC_READ, syscall.FILE_SHARE_READ, nil, syscall.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = syscall.CloseHandle(handle)
	}
	return errors.Is(err, errSharingViolation)
}
