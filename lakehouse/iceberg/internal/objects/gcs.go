package objects

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/oauth2"
	googleauth "golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

type gcsBucket struct {
	objects *storage.ObjectsService
	name    string
	options []googleapi.CallOption
}

func openGCS(ctx context.Context, name string, p Properties) (_ bucket, err error) {
	emulator := os.Getenv("STORAGE_EMULATOR_HOST")
	if emulator != "" && !strings.Contains(emulator, "://") {
		emulator = "http://" + emulator
	}
	client := sharedClient()
	ctx = context.WithValue(ctx, oauth2.HTTPClient, client)
	if token := p["gcs.oauth2.token"]; token != "" {
		client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	} else if !p.Is("gcs.no-auth") && emulator == "" {
		if client, err = googleauth.DefaultClient(ctx, storage.DevstorageReadWriteScope); err != nil {
			return nil, err
		}
	}
	host := strings.TrimSuffix(cmp.Or(p.First("gcs.service.host", "gcs.endpoint"), emulator, "https://storage.googleapis.com"), "/")
	service, err := storage.NewService(ctx, option.WithHTTPClient(client), option.WithEndpoint(strings.TrimSuffix(host, "/storage/v1")+"/storage/v1/"))
	if err != nil {
		return nil, err
	}
	b := gcsBucket{objects: service.Objects, name: name}
	if payer := p["gcs.user-project"]; payer != "" || p.Is("gcs.requester-pays") {
		b.options = append(b.options, googleapi.QueryParameter("userProject", cmp.Or(payer, p["gcs.project-id"])))
	}
	return b, nil
}

func gcsFailure(err error) error {
	if reply, ok := errors.AsType[*googleapi.Error](err); ok {
		passing := reply.Code == http.StatusRequestTimeout || reply.Code == http.StatusTooManyRequests || reply.Code >= http.StatusInternalServerError
		return &failure{reply.Code, cmp.Or(reply.Message, http.StatusText(reply.Code)), passing}
	} else if err != nil {
		return &failure{text: Cause(err).Error(), passing: true}
	}
	return nil
}

func (b gcsBucket) read(ctx context.Context, key string, offset, length int64) ([]byte, Object, error) {
	request := b.objects.Get(b.name, key).Context(ctx)
	request.Header().Set("Range", byteRange(offset, length))
	reply, err := request.Download(b.options...)
	if err != nil {
		return nil, Object{}, gcsFailure(err)
	}
	defer reply.Body.Close()
	return received(reply.Body, reply.Header.Get("Content-Range"), reply.Header.Get("X-Goog-Generation"))
}

func (b gcsBucket) write(ctx context.Context, key string, content *io.SectionReader) error {
	_, err := b.objects.Insert(b.name, &storage.Object{Name: key}).
		Media(content, googleapi.ChunkSize(0), googleapi.ContentType("application/octet-stream")).Context(ctx).Do(b.options...)
	return gcsFailure(err)
}

func (b gcsBucket) copy(ctx context.Context, from, to string, _ int64) error {
	request := b.objects.Rewrite(b.name, from, b.name, to, &storage.Object{}).Context(ctx)
	for {
		reply, err := request.Do(b.options...)
		if err != nil || reply.Done {
			return gcsFailure(err)
		}
		request.RewriteToken(reply.RewriteToken)
	}
}

func (b gcsBucket) remove(ctx context.Context, key string) error {
	return gcsFailure(b.objects.Delete(b.name, key).Context(ctx).Do(b.options...))
}

func (b gcsBucket) list(ctx context.Context, prefix string, shallow bool) (objects []Object, err error) {
	request := b.objects.List(b.name).Prefix(prefix).Context(ctx)
	if shallow {
		request.Delimiter("/")
	}
	for {
		page, err := request.Do(b.options...)
		if err != nil {
			return nil, gcsFailure(err)
		}
		for _, folder := range page.Prefixes {
			objects = append(objects, Object{Location: folder})
		}
		for _, object := range page.Items {
			objects = append(objects, Object{object.Name, int64(object.Size), strconv.FormatInt(object.Generation, 10)})
		}
		if page.NextPageToken == "" {
			return objects, nil
		}
		request.PageToken(page.NextPageToken)
	}
}
