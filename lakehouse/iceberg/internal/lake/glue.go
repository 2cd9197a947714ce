package lake

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"

	"github.com/apache/iceberg-go/catalog/glue"
	"github.com/apache/iceberg-go/table"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"

	"github.com/lakefill/lakefill/lakehouse/iceberg/internal/objects"
	"github.com/lakefill/lakefill/sqlgen"
)

func awsGlue(p objects.Properties) (k kind, location string, err error) {
	settings, err := p.AWS(context.Background(), "glue") // which reads only files and variables
	if err != nil {
		return k, "", err
	}
	if settings.Region == "" {
		return k, "", &sqlgen.InputError{Cause: "the Glue catalog has no region", Remedy: "Set glue.region, or AWS_REGION."}
	}
	location = "glue:" + settings.Region
	if id := cmp.Or(p["glue.id"], p.First("glue.profile-name", "client.profile-name")); id != "" {
		location += "/" + id
	}
	if endpoint := p["glue.endpoint"]; endpoint != "" {
		settings.BaseEndpoint = &endpoint
		location += " at " + withoutSecrets(endpoint)
	}
	if retries, err := strconv.Atoi(p["glue.max-retries"]); err == nil {
		settings.RetryMaxAttempts = retries + 1
	}
	settings.APIOptions = append(settings.APIOptions, sendCommitsOnce)
	return kind{
		connect: func(context.Context, bool) (*session, error) {
			opened, err := glue.NewCatalog(glue.WithAwsConfig(settings), glue.WithAwsProperties(glue.AwsProperties(p)))
			return &session{Catalog: opened, close: opened.Close}, err
		},
		refused: func(err error) bool {
			reply, replied := errors.AsType[*awshttp.ResponseError](err)
			isClients := replied && reply.HTTPStatusCode() >= http.StatusBadRequest && reply.HTTPStatusCode() < http.StatusInternalServerError
			return errors.Is(err, table.ErrCommitFailed) || isClients && reply.HTTPStatusCode() != http.StatusRequestTimeout &&
				!hasCode(err, "OperationTimeoutException") && !hasCode(err, "ThrottlingException")
		},
		forbidden: func(err error) bool { return hasCode(err, "AccessDeniedException") },
		remedy:    "Check glue.region and the keys, or the AWS_* variables",
	}, location, nil
}

func hasCode(err error, code string) bool {
	reply, ok := errors.AsType[smithy.APIError](err)
	return ok && reply.ErrorCode() == code
}

// sendCommitsOnce keeps the SDK from repeating a commit, which would hide that the first reply was lost.
func sendCommitsOnce(stack *middleware.Stack) (err error) {
	if stack.ID() == "UpdateTable" {
		_, err = stack.Finalize.Remove("Retry")
	}
	return err
}
