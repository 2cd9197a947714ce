//go:build unix

package program

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// groupKeepsItsID means that no other process gets the id of a program while any of its children lives.
const groupKeepsItsID = true

// giveOwnGroup lets one signal reach the program and its children, and keeps the terminal's from them.
func giveOwnGroup(process *exec.Cmd) { process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func askGroupToEnd(leader int) { signalGroup(leader, syscall.SIGTERM) }

func killGroup(leader int) { signalGroup(leader, syscall.SIGKILL) }

func signalGroup(leader int, signal syscall.Signal) {
	if leader > 1 { // the groups 0 and 1 stand for lakefill's own and for every process
		_ = syscall.Kill(-leader, signal) // it may have ended
	}
}

// openLocked opens a file with a lock that lasts for as long as any process has inherited it.
func openLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return nil, err
	}
	_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX) // without locks, a program only gets no time to end by itself
	return file, nil
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
