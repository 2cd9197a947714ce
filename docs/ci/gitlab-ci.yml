# Set these in the project's CI/CD variables, and mask the secrets:
#   LAKEFILL_REPOSITORY (the URL of your clone of lakefill) and DATABRICKS_HOST;
#   READER_CLIENT_ID and READER_CLIENT_SECRET, of a service principal that can only read;
#   WRITER_CLIENT_ID and WRITER_CLIENT_SECRET, as protected variables, which a merge request's branch does not get.
variables:
  JOB: {value: jobs/orders.sql, description: The job file}
  LAKEFILL_FROM: {value: "2025-03-01", description: The first slice}
  LAKEFILL_TO: {value: "2025-03-31", description: The last slice}
  LAKEFILL_CONNECTION: prod

default:
  image: golang:1.26
  before_script:
    - git clone --depth 1 "$LAKEFILL_REPOSITORY" /tmp/lakefill
    - CGO_ENABLED=0 go install -C /tmp/lakefill ./cmd/lakefill # the slim program, which is all that Databricks needs

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables: {DATABRICKS_CLIENT_ID: $READER_CLIENT_ID, DATABRICKS_CLIENT_SECRET: $READER_CLIENT_SECRET}
  script:
    - lakefill lint
    - lakefill plan --format markdown -- "$JOB" > plan.md
  artifacts: {paths: [plan.md], expose_as: Backfill plan, when: always}

backfill:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web" && $CI_COMMIT_REF_PROTECTED == "true"
      when: manual
  environment: production
  variables: {DATABRICKS_CLIENT_ID: $WRITER_CLIENT_ID, DATABRICKS_CLIENT_SECRET: $WRITER_CLIENT_SECRET}
  script:
    - lakefill doctor -- "$JOB"
    - lakefill run --yes -- "$JOB"
