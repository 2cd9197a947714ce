# Set LAKEFILL_REPOSITORY (the URL of your clone of lakefill), DATABRICKS_HOST, DATABRICKS_CLIENT_ID and a
# masked DATABRICKS_CLIENT_SECRET in the project's CI/CD variables.
variables:
  JOB: {value: jobs/orders.sql, description: The job file}
  LAKEFILL_FROM: {value: "2025-03-01", description: The first slice}
  LAKEFILL_TO: {value: "2025-03-31", description: The last slice}
  LAKEFILL_CONNECTION: prod

default:
  image: golang:1.26
  before_script:
    - git clone --depth 1 "$LAKEFILL_REPOSITORY" /tmp/lakefill
    - go install -C /tmp/lakefill ./cmd/lakefill

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - lakefill lint
    - lakefill plan --format markdown -- "$JOB" > plan.md
  artifacts: {paths: [plan.md], expose_as: Backfill plan, when: always}

backfill:
  rules:
    - if: $CI_PIPELINE_SOURCE == "web"
      when: manual
  script:
    - lakefill doctor -- "$JOB"
    - lakefill run --yes -- "$JOB"
