package state

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/lakefill/lakefill/sqlgen"
)

// bucket is a Store in S3. Its revisions are ETags, and Swap is a conditional write.
type bucket struct {
	client       *s3.Client
	name, prefix string
	trusted      atomic.Bool // it has been seen to honour conditions
}

func openBucket(ctx context.Context, location string) (Store, error) {
	name, prefix, _ := strings.Cut(location, "/")
	if name == "" || strings.ContainsAny(location, "@?") {
		return nil, &sqlgen.InputError{Cause: "--state: this is not the URL of a bucket", Remedy: "Write it as s3://BUCKET/PREFIX, and give credentials and an endpoint in AWS_* variables."}
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}), config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(20*time.Second)))
	if err != nil {
		return nil, &sqlgen.InputError{Cause: "--state: " + err.Error(), Remedy: "Check AWS_PROFILE and the AWS configuration files."}
	}
	client := s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		// Other servers than Amazon's seldom have a host name for each bucket, or its newer checksums.
		if o.UsePathStyle = o.BaseEndpoint != nil; o.UsePathStyle {
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	})
	return &bucket{client: client, name: name, prefix: strings.Trim(prefix, "/")}, nil
}

func (b *bucket) Path(key string) string { return "s3://" + path.Join(b.name, b.prefix, key) }

func (b *bucket) Read(ctx context.Context, key string) ([]byte, string, error) {
	object, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &b.name, Key: new(path.Join(b.prefix, key))})
	if codeOf(err) == "NoSuchKey" {
		return nil, "", nil
	} else if err != nil {
		return nil, "", b.explain("reading", key, err)
	}
	defer object.Body.Close()
	content, err := io.ReadAll(object.Body)
	return content, aws.ToString(object.ETag), b.explain("reading", key, err)
}

func (b *bucket) Swap(ctx context.Context, key, revision string, content []byte) (string, error) {
	if err := b.checkConditions(ctx); err != nil {
		return "", err
	}
	newRevision, err := b.put(ctx, key, revision, content)
	if errors.Is(err, ErrChanged) {
		// A request whose reply was lost is sent again, and then fails on its own write.
		if stored, now, readErr := b.Read(ctx, key); readErr == nil && bytes.Equal(stored, content) {
			return now, nil
		}
	}
	return newRevision, err
}

func (b *bucket) put(ctx context.Context, key, revision string, content []byte) (string, error) {
	request := &s3.PutObjectInput{Bucket: &b.name, Key: new(path.Join(b.prefix, key)), Body: bytes.NewReader(content), IfMatch: &revision}
	if revision == "" {
		request.IfMatch, request.IfNoneMatch = nil, new("*")
	}
	reply, err := b.client.PutObject(ctx, request)
	if failure, ok := errors.AsType[*awshttp.ResponseError](err); ok &&
		(failure.HTTPStatusCode() == http.StatusPreconditionFailed || failure.HTTPStatusCode() == http.StatusConflict || codeOf(err) == "NoSuchKey") {
		return "", ErrChanged
	} else if err != nil {
		return "", b.explain("writing", key, err)
	}
	return aws.ToString(reply.ETag), nil
}

// checkConditions makes two writes that must fail. A server that ignores conditions would give one lease to everybody.
func (b *bucket) checkConditions(ctx context.Context) error {
	const key = "README.md"
	if b.trusted.Load() {
		return nil
	}
	content := []byte("lakefill keeps its journals and leases here.\n")
	for i, revision := range []string{"", "", `"00000000000000000000000000000000"`} {
		if _, err := b.put(ctx, key, revision, content); err == nil && i > 0 {
			return &sqlgen.InputError{Cause: "--state: the server of " + b.Path("") + " ignores conditional writes, so it cannot hold leases", Remedy: "Use a store that honours If-Match and If-None-Match."}
		} else if err != nil && !errors.Is(err, ErrChanged) {
			return err
		}
	}
	b.trusted.Store(true)
	return nil
}

func (b *bucket) List(ctx context.Context, folder string) (names []string, err error) {
	pages := s3.NewListObjectsV2Paginator(b.client, &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: new(path.Join(b.prefix, folder) + "/"), Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, b.explain("listing", folder, err)
		}
		for _, object := range page.Contents {
			names = append(names, path.Base(aws.ToString(object.Key)))
		}
	}
	return names, nil
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		return failure.ErrorCode()
	}
	return ""
}

func (b *bucket) explain(doing, key string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[smithy.APIError](err); ok {
		err = failure
	}
	return fmt.Errorf("%s %s: %w\n  Check the bucket, the credentials, AWS_REGION and, for another server than Amazon's, AWS_ENDPOINT_URL", doing, b.Path(key), err)
}
