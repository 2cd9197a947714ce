// Package objects reads and writes S3, GCS and Azure storage, as Iceberg's properties describe them.
// It calls the vendors' plain clients: gocloud.dev would link Google's gRPC stack, and holds credentials for good.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	lru "github.com/hashicorp/golang-lru/v2"
)

// Object is a stored file.
type Object struct {
	Location string
	Size     int64
	Version  string // changes with the content
}

// bucket is one vendor's client. It names objects by their keys, and its errors are of the type *failure.
type bucket interface {
	read(ctx context.Context, key string, offset, length int64) ([]byte, Object, error)
	write(ctx context.Context, key string, content *io.SectionReader) error
	copy(ctx context.Context, from, to string, size int64) error
	remove(ctx context.Context, key string) error
	// list gives the keys with a prefix. If shallow, a folder stands for all in it, as a key that ends in a slash.
	list(ctx context.Context, prefix string, shallow bool) ([]Object, error)
}

type vendor struct {
	prefixes []string // of its properties
	open     func(ctx context.Context, authority string, properties Properties) (bucket, error)
	remedy   string
}

var (
	amazon = &vendor{[]string{"s3.", "client."}, openS3, "Check s3.endpoint, s3.region and the keys, or the AWS_* variables"}
	google = &vendor{[]string{"gcs."}, openGCS, "Check gcs.oauth2.token, or Google's application default credentials"}
	azure  = &vendor{[]string{"adls."}, openAzure, "Check adls.account-key, adls.sas-token or the AZURE_* variables"}

	vendors = map[string]*vendor{
		"s3": amazon, "s3a": amazon, "s3n": amazon, "gs": google, "gcs": google, "abfs": azure, "abfss": azure, "wasb": azure, "wasbs": azure,
	}
)

// Schemes lists those that a location may have.
func Schemes() []string { return slices.Sorted(maps.Keys(vendors)) }

// Split cuts a location after its bucket's slash. Keys are meant literally, with no URL escapes.
func Split(location string) (root, key string) {
	scheme, rest, _ := strings.Cut(location, "://")
	authority, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority + "/", key
}

// Store reaches any bucket with one set of properties.
type Store struct {
	mutex      sync.Mutex
	properties Properties
	obtained   time.Time
	renew      func(context.Context) (Properties, error)
}

// New makes no request. Renew, which may be nil, replaces properties whose credentials are about to expire or have been refused.
func New(properties Properties, renew func(context.Context) (Properties, error)) *Store {
	return &Store{properties: properties, obtained: time.Now(), renew: renew}
}

// current gives the properties, and renews them first if they are old or were obtained no later than refused.
func (s *Store) current(ctx context.Context, refused time.Time) (Properties, time.Time, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.renew == nil {
		return s.properties, s.obtained, nil
	}
	expiry := s.properties.expiry()
	isOld := !expiry.IsZero() && time.Until(expiry) < min(5*time.Minute, expiry.Sub(s.obtained)/2)
	if wasRefused := !s.obtained.After(refused); isOld || wasRefused {
		fresh, err := s.renew(ctx)
		if err == nil {
			s.properties, s.obtained = fresh, time.Now()
		} else if wasRefused || time.Now().After(expiry) {
			return nil, s.obtained, fmt.Errorf("renewing the storage credentials: %w", err)
		}
	}
	return s.properties, s.obtained, nil
}

// Every load of a table brings its properties anew, and finding the ambient credentials takes requests.
var opened, _ = lru.New[string, bucket](64)

func (v *vendor) bucket(ctx context.Context, authority string, all Properties) (bucket, error) {
	own := Properties{}
	for key, value := range all {
		if slices.ContainsFunc(v.prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			own[key] = value
		}
	}
	identity := fmt.Sprintf("%q %q %q", v.prefixes, authority, own)
	if b, ok := opened.Get(identity); ok {
		return b, nil
	}
	b, err := v.open(context.WithoutCancel(ctx), authority, own)
	if err == nil {
		opened.Add(identity, b)
	}
	return b, err
}

// with makes a request, again after a passing failure, and again with new credentials after a refusal.
func (s *Store) with(ctx context.Context, doing, location string, request func(b bucket, key string) error) error {
	root, key := Split(location)
	scheme, authority, _ := strings.Cut(strings.TrimSuffix(root, "/"), "://")
	v := vendors[strings.ToLower(scheme)]
	if v == nil {
		return fmt.Errorf("%s:// is no storage that lakefill reaches\n  It knows the local disk, and %s", scheme, strings.Join(Schemes(), ", "))
	}
	var refused time.Time
	_, err := backoff.Retry(ctx, func() (none struct{}, err error) {
		properties, obtained, err := s.current(ctx, refused)
		if err != nil {
			return none, backoff.Permanent(err)
		}
		b, err := v.bucket(ctx, authority, properties)
		if err == nil {
			err = request(b, key)
		}
		failed, _ := errors.AsType[*failure](err)
		switch {
		case err == nil || failed != nil && failed.passing:
			return none, err
		case failed != nil && failed.isRefusal() && s.renew != nil && refused.IsZero():
			refused = obtained
			return none, backoff.RetryAfter(0)
		}
		return none, backoff.Permanent(err)
	}, backoff.WithMaxTries(5))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case !errors.Is(err, fs.ErrNotExist):
		err = fmt.Errorf("%w\n  %s", err, v.remedy)
	}
	return &fs.PathError{Op: doing, Path: location, Err: err}
}

// failure is a vendor's error without its request, whose address may be signed.
type failure struct {
	status  int // 0 if there was no reply
	text    string
	passing bool // and the vendor's client has not tried again by itself
}

func (f *failure) Error() string { return f.text }

func (f *failure) Is(target error) bool {
	return target == fs.ErrNotExist && f.status == http.StatusNotFound
}

func (f *failure) isRefusal() bool {
	return f.status == http.StatusUnauthorized || f.status == http.StatusForbidden || f.status == http.StatusBadRequest && strings.Contains(f.text, "Token")
}
