package duck

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
)

// Copies that no query uses are kept up to this size, because the next slice often reads them too.
const idleCopyBytes = 2 << 30

type scopeKey struct{}

type scope struct {
	mutex   sync.Mutex
	endings []func()
}

// Scope starts a piece of work. The views and copies that are made for its queries are released by end.
// Outside any scope they last as long as the session.
func Scope(ctx context.Context) (_ context.Context, end func()) {
	s := &scope{}
	return context.WithValue(ctx, scopeKey{}, s), func() {
		for _, ending := range s.endings {
			ending()
		}
	}
}

func atScopeEnd(ctx context.Context, ending func()) {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.endings = append(s.endings, ending)
	}
}

// copies are local files with what DuckDB cannot read where it is.
type copies struct {
	mutex     sync.Mutex
	byKey     map[string]*localCopy
	idle      []*localCopy // longest first
	idleBytes int64
}

type localCopy struct {
	key, path string
	users     int

	writing sync.Mutex
	written bool
	bytes   int64
}

// Copy gives the path of a local file whose content is known by a key, and calls write unless it has that file already.
func (s *Session) Copy(ctx context.Context, key string, write func(io.Writer) error) (string, error) {
	c := s.copies.use(key, s.TempFile(""))
	atScopeEnd(ctx, func() { s.copies.release(c) })
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.written {
		return c.path, nil
	}
	file, err := os.Create(c.path)
	if err != nil {
		return "", err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	err = errors.Join(write(buffered), buffered.Flush())
	c.bytes, _ = file.Seek(0, io.SeekCurrent)
	err = errors.Join(err, file.Close())
	c.written = err == nil
	return c.path, err
}

func (all *copies) use(key, freePath string) *localCopy {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	c := all.byKey[key]
	if c == nil {
		c = &localCopy{key: key, path: freePath}
		all.byKey[key] = c
	} else if c.users == 0 {
		all.idle = slices.DeleteFunc(all.idle, func(other *localCopy) bool { return other == c })
		all.idleBytes -= c.bytes
	}
	c.users++
	return c
}

func (all *copies) release(c *localCopy) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	if c.users--; c.users > 0 {
		return
	}
	all.idle, all.idleBytes = append(all.idle, c), all.idleBytes+c.bytes
	for all.idleBytes > idleCopyBytes {
		oldest := all.idle[0]
		all.idle, all.idleBytes = all.idle[1:], all.idleBytes-oldest.bytes
		delete(all.byKey, oldest.key)
		_ = os.Remove(oldest.path) // or it goes with the session
	}
}
