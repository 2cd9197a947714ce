package lintcmd

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lakefill/lakefill/cmd/internal/frame"
	"github.com/lakefill/lakefill/sqlgen/token"
)

// patch is a unified diff that git apply takes, unless the file is not UTF-8.
func patch(path string, before, after []byte) string {
	old, edited := string(before), string(after)
	if !utf8.ValidString(old) || strings.Contains(old, "\x00") {
		old, edited = strings.ToValidUTF8(token.Decode(before), "?"), strings.ToValidUTF8(token.Decode(after), "?")
	}
	path = filepath.ToSlash(path)
	return udiff.Unified("a/"+path, "b/"+path, old, edited)
}

// replaceFile swaps a file's contents all at once, so that a full disk loses nothing.
func replaceFile(path string, data []byte) error {
	mode := os.FileMode(0o644)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".lakefill-*")
	if err != nil {
		return frame.FileError(path, err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return errors.Join(frame.FileError(path, err), os.Remove(file.Name()))
	}
	return nil
}
