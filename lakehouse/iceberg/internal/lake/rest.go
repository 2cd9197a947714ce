package lake

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/rest"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/sqlgen"
)

func isAny(kinds ...error) func(error) bool {
	return func(err error) bool {
		return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
	}
}

func restAPI(p objects.Properties, from func(path string) string) (k kind, location string, err error) {
	if address, err := url.Parse(p["uri"]); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.User != nil {
		return k, "", &sqlgen.InputError{Cause: "a REST catalog's uri must be an http or https address, with no password in it", Remedy: `Write uri: "https://HOST/PATH", and give a credential or a token.`}
	}
	timeouts := objects.DefaultTimeouts
	if timeouts.Silence, err = p.Duration("rest.request-timeout", time.Second, timeouts.Silence); err != nil {
		return k, "", err
	}
	transport := timeouts.Transport()
	if transport.TLSClientConfig, err = tlsOf(p, from); err != nil {
		return k, "", err
	}
	options, err := authOf(p)
	if err != nil {
		return k, "", err
	}
	others := iceberg.Properties(maps.Clone(p))
	delete(others, "uri")
	others["snapshot-loading-mode"] = "all" // every snapshot may hold a stamp, or need a file
	maps.DeleteFunc(others, func(key, _ string) bool { return key == "credential" || key == "token" || key == "rest.sigv4-enabled" })
	options = append(options, rest.WithCustomTransport(patientTransport{transport}), rest.WithAdditionalProps(others), rest.WithWarehouseLocation(p["warehouse"]), rest.WithPrefix(p["prefix"]))

	location = withoutSecrets(p["uri"])
	if warehouse := p.First("warehouse", "prefix"); warehouse != "" {
		location += ", warehouse " + warehouse
	}
	return kind{
		connect: func(ctx context.Context, _ bool) (*session, error) {
			opened, err := rest.NewCatalog(ctx, cmp.Or(p["name"], DefaultName), p["uri"], options...)
			return &session{Catalog: opened, close: func() error { transport.CloseIdleConnections(); return opened.Close() }}, err
		},
		refused:       isAny(rest.ErrBadRequest, rest.ErrUnauthorized, rest.ErrForbidden, rest.ErrAuthorizationExpired, rest.ErrCommitFailed, rest.ErrOAuthError, rest.ErrEndpointNotSupported),
		forbidden:     isAny(rest.ErrForbidden),
		signedOut:     isAny(rest.ErrUnauthorized, rest.ErrAuthorizationExpired),
		numbersAsJava: true,
		remedy:        "Check the catalog's uri, warehouse and credentials",
	}, location, nil
}

func withoutSecrets(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host + strings.TrimSuffix(parsed.Path, "/")
}

// authOf reads both PyIceberg's plain keys and its auth section.
func authOf(p objects.Properties) (options []rest.Option, err error) {
	credential := p["credential"]
	switch kind := strings.ToLower(p["auth.type"]); kind {
	case "", "legacyoauth2":
	case "noop":
		return sigV4Of(p)
	case "oauth2":
		credential = p["auth.oauth2.client_id"] + ":" + p["auth.oauth2.client_secret"]
	case "basic":
		pair := base64.StdEncoding.EncodeToString([]byte(p["auth.basic.username"] + ":" + p["auth.basic.password"]))
		return []rest.Option{rest.WithHeaders(map[string]string{"Authorization": "Basic " + pair})}, nil
	default:
		return nil, &sqlgen.InputError{Cause: fmt.Sprintf("lakefill has no auth.type %q", kind), Remedy: "Use oauth2, basic or noop, or give a token."}
	}
	if options, err = sigV4Of(p); credential == "" { // a token alone cannot be renewed
		return append(options, rest.WithOAuthToken(p["token"])), err
	}
	if server := p.First("auth.oauth2.token_url", "oauth2-server-uri", "rest.authorization-url"); server != "" {
		address, err := url.Parse(server)
		if err != nil || address.Host == "" {
			return nil, errors.New("oauth2-server-uri is not a URL")
		}
		options = append(options, rest.WithAuthURI(address))
	}
	return append(options, rest.WithCredential(credential), rest.WithScope(p.First("auth.oauth2.scope", "scope")), rest.WithAudience(p["audience"]), rest.WithResource(p["resource"])), err
}

func sigV4Of(p objects.Properties) ([]rest.Option, error) {
	if !p.Is("rest.sigv4-enabled") {
		return nil, nil
	}
	settings, err := p.AWS(context.Background(), "rest")
	region := cmp.Or(p["rest.signing-region"], settings.Region)
	if err == nil && region == "" {
		err = &sqlgen.InputError{Cause: "requests cannot be signed without a region", Remedy: "Set rest.signing-region, or AWS_REGION."}
	}
	return []rest.Option{rest.WithAwsConfig(settings), rest.WithSigV4RegionSvc(region, cmp.Or(p["rest.signing-name"], "execute-api"))}, err
}

func tlsOf(p objects.Properties, from func(path string) string) (*tls.Config, error) {
	config := &tls.Config{}
	if bundle := p["ssl.cabundle"]; bundle != "" {
		certificates, err := os.ReadFile(from(bundle))
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("ssl.cabundle: %w", cmp.Or(err, errors.New("the file holds no certificate in PEM form")))
		}
	}
	if certificate := p["ssl.client.cert"]; certificate != "" {
		pair, err := tls.LoadX509KeyPair(from(certificate), from(cmp.Or(p["ssl.client.key"], certificate)))
		if err != nil {
			return nil, fmt.Errorf("ssl.client: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
