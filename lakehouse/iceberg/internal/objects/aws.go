package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
)

// AWS gives the settings for a service such as "s3": its own properties, then those of "client", then the ambient ones.
func (p Properties) AWS(ctx context.Context, service string) (settings aws.Config, err error) {
	get := func(key string) string { return p.First(service+"."+key, "client."+key) }
	client, err := p.awsClient(service)
	if err != nil {
		return settings, err
	}
	options := []func(*config.LoadOptions) error{
		config.WithLogger(logging.Nop{}), config.WithHTTPClient(client), config.WithRegion(get("region")), config.WithSharedConfigProfile(get("profile-name")),
	}
	// The three parts of a credential come from one place.
	owner := "client"
	if p.First(service+".access-key-id", service+".secret-access-key") != "" {
		owner = service
	}
	id, secret := p[owner+".access-key-id"], p[owner+".secret-access-key"]
	switch {
	case (id == "") != (secret == ""):
		return settings, fmt.Errorf("%[1]s.access-key-id and %[1]s.secret-access-key go together, and only one is set", owner)
	case id != "":
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, p[owner+".session-token"])))
	case p.Is(service + ".anonymous"):
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	if settings, err = config.LoadDefaultConfig(ctx, options...); err != nil {
		return settings, err
	}
	if role := cmp.Or(get("role-arn"), p["client.assume-role.arn"]); role != "" {
		issuer := sts.NewFromConfig(settings, func(o *sts.Options) { o.Region = cmp.Or(o.Region, "us-east-1") })
		settings.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(issuer, role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(get("role-session-name"), "lakefill")
			if id := p["client.assume-role.external-id"]; id != "" {
				o.ExternalID = &id
			}
		}), func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	}
	return settings, nil
}

func (p Properties) awsClient(service string) (*awshttp.BuildableClient, error) {
	connect, connectErr := p.Duration(service+".connect-timeout", time.Second, DefaultTimeouts.Connect)
	silence, silenceErr := p.Duration(service+".request-timeout", time.Second, DefaultTimeouts.Silence)
	proxy, proxyErr := url.Parse(p[service+".proxy-uri"])
	if proxyErr != nil {
		proxyErr = errors.New(service + ".proxy-uri is not a URL")
	}
	return awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		Timeouts{connect, silence}.Apply(transport)
		if proxy != nil && proxy.Host != "" {
			transport.Proxy = http.ProxyURL(proxy)
		}
	}), cmp.Or(connectErr, silenceErr, proxyErr)
}
