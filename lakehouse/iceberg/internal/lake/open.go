package lake

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/sqlgen"
)

// Open describes a catalog by its properties, and makes no request. Relative paths start at baseDir.
func Open(properties map[string]string, baseDir string) (*Catalog, error) {
	properties = maps.Clone(properties)
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	c, err := open(properties, func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(baseDir, path)
	})
	if _, isPlaced := errors.AsType[*sqlgen.InputError](err); err != nil && !isPlaced {
		err = &sqlgen.InputError{Cause: err.Error(), Remedy: "Correct the catalog's properties."}
	}
	return c, err
}

var sqliteScheme = regexp.MustCompile(`(?i)^(sqlite(\+\w+)?:///|jdbc:sqlite:(file:)?)`)

func open(p objects.Properties, from func(path string) string) (c *Catalog, err error) {
	if err := checkKeys(p); err != nil {
		return nil, err
	}
	c = &Catalog{Objects: objects.New(p, nil)}
	kind, uri, warehouse := strings.ToLower(p["type"]), p["uri"], p["warehouse"]
	isSQL := kind == "" || kind == "sql" || kind == "jdbc"
	switch {
	case p["py-catalog-impl"] != "":
		return nil, &sqlgen.InputError{Cause: "lakefill cannot load a catalog that is written in Python (py-catalog-impl)", Remedy: "Use a catalog of the type rest, glue or sql."}
	case kind == "rest" || kind == "" && strings.HasPrefix(uri, "http"):
		c.kind, c.Location, err = restAPI(p, from)
		return c, err
	case kind == "glue":
		c.kind, c.Location, err = awsGlue(p)
	case isSQL && postgresScheme.MatchString(uri):
		c.kind, c.Location, err = postgres(p)
	case isSQL && sqliteScheme.MatchString(uri):
		c.Location, err = filepath.Abs(from(sqliteScheme.ReplaceAllString(uri, "")))
		if c.kind = sqlite(c.Location, p); warehouse == "" {
			c.warehouse, err = PlainFolder(filepath.Dir(c.Location))
		}
	default:
		return nil, unsupported(kind, uri)
	}
	if err == nil && warehouse != "" && IsLocal(warehouse) {
		c.warehouse, err = PlainFolder(from(LocalPath(warehouse)))
	}
	return c, err
}

func unsupported(kind, uri string) error {
	if kind == "" && strings.HasPrefix(uri, "thrift") {
		kind = "hive"
	}
	switch kind {
	case "", "sql", "jdbc":
		return &sqlgen.InputError{
			Cause:  "the catalog's uri is missing, or of a kind that lakefill does not open",
			Remedy: `Write "https://HOST/PATH", "postgresql://USER@HOST/DATABASE" or "sqlite:///lake/catalog.db", or set type: glue.`,
		}
	case "hive", "hadoop", "dynamodb", "bigquery", "in-memory":
		return &sqlgen.InputError{Cause: fmt.Sprintf("lakefill does not open a %s catalog", kind), Remedy: "Use its REST endpoint if it has one, or a connection of the type spark."}
	}
	return &sqlgen.InputError{Cause: fmt.Sprintf("no catalog type %q", kind), Remedy: sqlgen.Suggest(kind, []string{"glue", "rest", "sql"})}
}

// PlainFolder gives the absolute path of a folder that can hold tables.
func PlainFolder(dir string) (string, error) {
	if strings.Contains(dir, "://") {
		return "", &sqlgen.InputError{Cause: "the lake must be a folder on the local disk, not a URL", Remedy: "Pass a folder, such as ./lake."}
	}
	dir, err := filepath.Abs(dir)
	if err == nil && strings.ContainsAny(dir, "%?#") {
		err = &sqlgen.InputError{Cause: fmt.Sprintf("the lake's path %s holds %%, ? or #, which Iceberg's readers take for parts of a URL", dir), Remedy: "Choose another folder."}
	}
	return dir, err
}

var (
	plainKeys = strings.Fields("name type uri warehouse prefix credential token scope audience resource oauth2-server-uri")
	// These tune other clients, and mean nothing here.
	idleKeys = strings.Fields(`py-io-impl py-catalog-impl io-impl echo pool_pre_ping init_catalog_tables schema_version snapshot-loading-mode scan-planning-mode
		view-endpoints-supported rest-page-size namespace-separator token-refresh-enabled cache-enabled downcast-ns-timestamp-to-us-on-write max-workers
		hf.endpoint oss.endpoint`)
	dottedKeys = strings.Fields(`rest.sigv4-enabled rest.signing-region rest.signing-name rest.request-timeout sql.request-timeout auth.type ssl.cabundle ssl.client.cert ssl.client.key
		glue.id glue.endpoint glue.region glue.profile-name glue.access-key-id glue.secret-access-key glue.session-token glue.request-timeout glue.connect-timeout
		client.region client.profile-name client.access-key-id client.secret-access-key client.session-token client.role-arn client.role-session-name
		s3.endpoint s3.region s3.profile-name s3.access-key-id s3.secret-access-key s3.session-token s3.role-arn s3.role-session-name s3.anonymous s3.proxy-uri
		s3.connect-timeout s3.request-timeout s3.force-virtual-addressing s3.path-style-access s3.server-side-encryption s3.sse-kms-key-id s3.sse.type s3.sse.key
		gcs.service.host gcs.endpoint gcs.oauth2.token gcs.project-id gcs.no-auth adls.connection-string adls.account-name adls.account-key adls.account-host
		adls.sas-token adls.token adls.tenant-id adls.client-id adls.client-secret`)
)

// checkKeys refuses a misspelt key, which could send a run to another place than was meant. It lets other clients' settings through.
func checkKeys(p objects.Properties) error {
	known := slices.Concat(plainKeys, dottedKeys)
	for _, key := range slices.Sorted(maps.Keys(p)) {
		if slices.Contains(known, key) || slices.Contains(idleKeys, key) {
			continue
		}
		spelt := strings.NewReplacer("_", "-", "endpoint-url", "endpoint", "endpoint_url", "endpoint").Replace(key)
		candidates := known
		if !slices.ContainsFunc(known, func(other string) bool { return levenshtein.ComputeDistance(spelt, other) <= 2 }) {
			if candidates = plainKeys; strings.Contains(key, ".") {
				continue
			}
		}
		return &sqlgen.InputError{Cause: fmt.Sprintf("unknown catalog property %q", key), Remedy: sqlgen.Suggest(spelt, candidates)}
	}
	return nil
}
