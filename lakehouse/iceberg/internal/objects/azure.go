package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// azureContainer uses the Blob API, which also serves accounts that have a hierarchical namespace.
type azureContainer struct{ *container.Client }

// openAzure takes CONTAINER@ACCOUNT.dfs.core.windows.net, or a container alone.
func openAzure(_ context.Context, authority string, p Properties) (bucket, error) {
	name, host, _ := strings.Cut(authority, "@")
	account, domain, _ := strings.Cut(host, ".")
	account = cmp.Or(account, p.First("adls.account-name", "adls.auth.shared-key.account.name"), os.Getenv("AZURE_STORAGE_ACCOUNT_NAME"), os.Getenv("AZURE_STORAGE_ACCOUNT"))
	connection := p.First("adls.connection-string."+host, "adls.connection-string."+account, "adls.connection-string")
	key, signature := p.First("adls.account-key", "adls.auth.shared-key.account.key"), p.First("adls.sas-token."+host, "adls.sas-token."+account, "adls.sas-token")
	if connection+key+signature+p["adls.token"]+p["adls.client-secret"] == "" && !p.Is("adls.anon") {
		connection, signature = os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
		key = cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_KEY"), os.Getenv("AZURE_STORAGE_KEY"))
	}

	scheme := cmp.Or(p["adls.blob-storage-scheme"], "https") + "://"
	server := cmp.Or(p["adls.blob-storage-authority"], "."+strings.Replace(cmp.Or(domain, "blob.core.windows.net"), "dfs.", "blob.", 1))
	service := scheme + server + "/" + account
	switch {
	case strings.HasPrefix(connection, "http"): // as Java has it
		service, connection = strings.TrimSuffix(strings.Replace(connection, ".dfs.", ".blob.", 1), "/"), ""
	case p["adls.account-host"] != "":
		service = scheme + p["adls.account-host"]
	case strings.HasPrefix(server, "."):
		service = scheme + account + server
	}

	address, options := service+"/"+name, &container.ClientOptions{ClientOptions: policy.ClientOptions{Transport: sharedClient()}}
	var client *container.Client
	var err error
	switch {
	case connection != "" && signature == "":
		client, err = container.NewClientFromConnectionString(connection, name, options)
	case account == "":
		err = errors.New("the location names no account: write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH, or set adls.account-name")
	case signature != "":
		client, err = container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(signature, "?"), options)
	case key != "":
		var credential *container.SharedKeyCredential
		if credential, err = container.NewSharedKeyCredential(account, key); err == nil {
			client, err = container.NewClientWithSharedKeyCredential(address, credential, options)
		}
	case p.Is("adls.anon"):
		client, err = container.NewClientWithNoCredential(address, options)
	default:
		var credential azcore.TokenCredential
		if credential, err = azureIdentity(p, options.ClientOptions); err == nil {
			client, err = container.NewClient(address, credential, options)
		}
	}
	return azureContainer{client}, err
}

func azureIdentity(p Properties, options policy.ClientOptions) (azcore.TokenCredential, error) {
	if token := p["adls.token"]; token != "" {
		return azureToken(token), nil
	}
	if secret := p["adls.client-secret"]; secret != "" {
		return azidentity.NewClientSecretCredential(p["adls.tenant-id"], p["adls.client-id"], secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options})
}

type azureToken string

func (t azureToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

func azureFailure(err error) error {
	if reply, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return &failure{status: reply.StatusCode, text: fmt.Sprintf("%s (status %d)", reply.ErrorCode, reply.StatusCode)}
	} else if err != nil {
		return &failure{text: Cause(err).Error()}
	}
	return nil
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (c azureContainer) read(ctx context.Context, key string, offset, length int64) ([]byte, Object, error) {
	reply, err := c.NewBlobClient(key).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: length}})
	if err != nil {
		return nil, Object{}, azureFailure(err)
	}
	defer reply.Body.Close()
	return received(reply.Body, valueOf(reply.ContentRange), string(valueOf(reply.ETag)))
}

func (c azureContainer) write(ctx context.Context, key string, content *io.SectionReader) (err error) {
	const mostInOneRequest = 256 << 20
	if content.Size() > mostInOneRequest {
		_, err = c.NewBlockBlobClient(key).UploadStream(ctx, content, &blockblob.UploadStreamOptions{BlockSize: chunkBytes, Concurrency: chunksAtOnce})
	} else {
		_, err = c.NewBlockBlobClient(key).Upload(ctx, streaming.NopCloser(content), nil)
	}
	return azureFailure(err)
}

func (c azureContainer) copy(ctx context.Context, from, to string, _ int64) error {
	target := c.NewBlobClient(to)
	started, err := target.StartCopyFromURL(ctx, c.NewBlobClient(from).URL(), nil)
	status, deadline := valueOf(started.CopyStatus), time.Now().Add(10*time.Minute)
	for err == nil && status == blob.CopyStatusTypePending && time.Now().Before(deadline) {
		time.Sleep(time.Second / 2)
		var now blob.GetPropertiesResponse
		now, err = target.GetProperties(ctx, nil)
		status = valueOf(now.CopyStatus)
	}
	if err == nil && status != blob.CopyStatusTypeSuccess {
		_, _ = target.AbortCopyFromURL(ctx, valueOf(started.CopyID), nil) // or it would block another way of writing the blob
		err = fmt.Errorf("the copy is %s", status)
	}
	return azureFailure(err)
}

func (c azureContainer) remove(ctx context.Context, key string) error {
	_, err := c.NewBlobClient(key).Delete(ctx, nil)
	return azureFailure(err)
}

func (c azureContainer) list(ctx context.Context, prefix string, shallow bool) (objects []Object, err error) {
	add := func(items []*container.BlobItem) {
		for _, item := range items {
			about := valueOf(item.Properties)
			objects = append(objects, Object{valueOf(item.Name), valueOf(about.ContentLength), string(valueOf(about.ETag))})
		}
	}
	if !shallow {
		for pages := c.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix}); pages.More(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, azureFailure(err)
			}
			add(valueOf(page.Segment).BlobItems)
		}
		return objects, nil
	}
	for pages := c.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &prefix}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, azureFailure(err)
		}
		for _, folder := range valueOf(page.Segment).BlobPrefixes {
			objects = append(objects, Object{Location: valueOf(folder.Name)})
		}
		add(valueOf(page.Segment).BlobItems)
	}
	return objects, nil
}
