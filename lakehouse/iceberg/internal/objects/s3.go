package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"golang.org/x/sync/errgroup"
)

const (
	defaultPartBytes = 64 << 20
	leastPartBytes   = 5 << 20
	mostParts        = 10_000
)

type s3Bucket struct {
	client     *s3.Client
	name       *string
	region     atomic.Pointer[string] // corrected by the server's first redirection
	partBytes  int64
	encryption types.ServerSideEncryption
	keyID      *string
}

func openS3(ctx context.Context, name string, p Properties) (bucket, error) {
	if (p.Is("s3.remote-signing-enabled") || p["s3.signer"] != "") && p.First("s3.access-key-id", "client.access-key-id") == "" {
		return nil, errors.New("the catalog asks for remote signing, which lakefill does not do: have it vend credentials, or give keys")
	}
	settings, err := p.AWS(ctx, "s3")
	if err != nil {
		return nil, err
	}
	b := &s3Bucket{name: &name, partBytes: defaultPartBytes}
	if size, err := strconv.ParseInt(p["s3.multipart.part-size-bytes"], 10, 64); err == nil {
		b.partBytes = max(size, leastPartBytes)
	}
	kind := cmp.Or(p["s3.server-side-encryption"], strings.ToLower(p["s3.sse.type"]))
	if kind == "custom" {
		return nil, errors.New("lakefill does not encrypt with a customer's own key (s3.sse.type: custom)")
	}
	if kind != "none" {
		b.encryption = types.ServerSideEncryption(cmp.Or(map[string]string{"s3": "AES256", "kms": "aws:kms", "dsse-kms": "aws:kms:dsse"}[kind], kind))
	}
	if id := p.First("s3.sse-kms-key-id", "s3.sse.key"); id != "" {
		b.keyID, b.encryption = &id, cmp.Or(b.encryption, types.ServerSideEncryptionAwsKms)
	}
	b.region.Store(new(cmp.Or(settings.Region, "us-east-1")))
	b.client = s3.NewFromConfig(settings, func(o *s3.Options) {
		if endpoint := p["s3.endpoint"]; strings.Contains(endpoint, "://") {
			o.BaseEndpoint = &endpoint
		} else if endpoint != "" {
			o.BaseEndpoint = new("https://" + endpoint)
		}
		o.UsePathStyle = p.Is("s3.path-style-access") || o.BaseEndpoint != nil && !p.Is("s3.force-virtual-addressing")
		if o.BaseEndpoint != nil { // other servers than Amazon's seldom have its newer checksums
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired // a range has none
	})
	return b, nil
}

func (b *s3Bucket) inRegion(o *s3.Options) { o.Region = *b.region.Load() }

func (b *s3Bucket) failed(err error) error {
	if err == nil {
		return nil
	}
	f := &failure{text: Cause(err).Error()}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		f.text = api.ErrorCode() + ": " + api.ErrorMessage()
	}
	if reply, ok := errors.AsType[*awshttp.ResponseError](err); ok && reply.Response != nil {
		f.status = reply.HTTPStatusCode()
		if region := reply.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && (f.status == 301 || f.status == 400) {
			b.region.Store(&region)
			f.passing = true
		}
	}
	return f
}

func (b *s3Bucket) read(ctx context.Context, key string, offset, length int64) ([]byte, Object, error) {
	reply, err := b.client.GetObject(ctx, &s3.GetObjectInput{Bucket: b.name, Key: &key, Range: new(byteRange(offset, length))}, b.inRegion)
	if err != nil {
		return nil, Object{}, b.failed(err)
	}
	defer reply.Body.Close()
	return received(reply.Body, aws.ToString(reply.ContentRange), aws.ToString(reply.ETag))
}

func (b *s3Bucket) write(ctx context.Context, key string, content *io.SectionReader) error {
	if content.Size() <= b.partBytes {
		_, err := b.client.PutObject(ctx, &s3.PutObjectInput{Bucket: b.name, Key: &key, Body: content, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.keyID}, b.inRegion)
		return b.failed(err)
	}
	return b.inParts(ctx, key, content.Size(), func(ctx context.Context, upload *string, number *int32, offset, length int64) (*string, error) {
		reply, err := b.client.UploadPart(ctx, &s3.UploadPartInput{Bucket: b.name, Key: &key, UploadId: upload, PartNumber: number, Body: io.NewSectionReader(content, offset, length)},
			b.inRegion, func(o *s3.Options) { o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired }) // the upload declares none
		if err != nil {
			return nil, err
		}
		return reply.ETag, nil
	})
}

func (b *s3Bucket) copy(ctx context.Context, from, to string, size int64) error {
	source := strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(*b.name + "/" + from))
	if size <= b.partBytes {
		_, err := b.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: b.name, Key: &to, CopySource: &source, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.keyID}, b.inRegion)
		return b.failed(err)
	}
	return b.inParts(ctx, to, size, func(ctx context.Context, upload *string, number *int32, offset, length int64) (*string, error) {
		reply, err := b.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
			Bucket: b.name, Key: &to, UploadId: upload, PartNumber: number, CopySource: &source, CopySourceRange: new(byteRange(offset, length)),
		}, b.inRegion)
		if err != nil || reply.CopyPartResult == nil {
			return nil, cmp.Or(err, fmt.Errorf("the server did not copy part %d", *number))
		}
		return reply.CopyPartResult.ETag, nil
	})
}

// inParts makes an object of the parts that send stores.
func (b *s3Bucket) inParts(ctx context.Context, key string, size int64, send func(ctx context.Context, upload *string, number *int32, offset, length int64) (etag *string, err error)) error {
	upload, err := b.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: b.name, Key: &key, ServerSideEncryption: b.encryption, SSEKMSKeyId: b.keyID}, b.inRegion)
	if err != nil {
		return b.failed(err)
	}
	partBytes := max(b.partBytes, size/mostParts+1)
	parts := make([]types.CompletedPart, (size+partBytes-1)/partBytes)
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(chunksAtOnce)
	for i := range parts {
		group.Go(func() (err error) {
			offset := int64(i) * partBytes
			parts[i].PartNumber = new(int32(i + 1))
			parts[i].ETag, err = send(sending, upload.UploadId, parts[i].PartNumber, offset, min(partBytes, size-offset))
			return err
		})
	}
	if err = group.Wait(); err == nil {
		_, err = b.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: b.name, Key: &key, UploadId: upload.UploadId, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		}, b.inRegion)
	}
	if err != nil { // the parts would be billed for good
		_, _ = b.client.AbortMultipartUpload(context.WithoutCancel(ctx), &s3.AbortMultipartUploadInput{Bucket: b.name, Key: &key, UploadId: upload.UploadId}, b.inRegion)
	}
	return b.failed(err)
}

func (b *s3Bucket) remove(ctx context.Context, key string) error {
	_, err := b.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: b.name, Key: &key}, b.inRegion)
	return b.failed(err)
}

func (b *s3Bucket) list(ctx context.Context, prefix string, shallow bool) (objects []Object, err error) {
	request := &s3.ListObjectsV2Input{Bucket: b.name, Prefix: &prefix}
	if shallow {
		request.Delimiter = new("/")
	}
	for pages := s3.NewListObjectsV2Paginator(b.client, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx, b.inRegion)
		if err != nil {
			return nil, b.failed(err)
		}
		for _, folder := range page.CommonPrefixes {
			objects = append(objects, Object{Location: aws.ToString(folder.Prefix)})
		}
		for _, object := range page.Contents {
			objects = append(objects, Object{aws.ToString(object.Key), aws.ToInt64(object.Size), aws.ToString(object.ETag)})
		}
	}
	return objects, nil
}
