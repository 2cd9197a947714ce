# A pull request stages its backfill and shows the change. Its merge publishes those very rows.
# Have the default branch require an approval of the latest commit, and a branch that is up to date.
name: Review backfill
on:
  pull_request:
    types: [opened, reopened, synchronize, closed]
    paths: [jobs/orders.sql, .github/workflows/review.yml]
concurrency: backfill-${{ github.event.pull_request.number }}
permissions:
  contents: read
  id-token: write # signs in to Databricks with no stored secret
  statuses: write # notes the staged run on its commit
env:
  DATABRICKS_AUTH_TYPE: github-oidc
  DATABRICKS_HOST: ${{ vars.DATABRICKS_HOST }}
  # A pull request can edit this file and the job's SQL, so this service principal may stage, and may not write the table.
  DATABRICKS_CLIENT_ID: ${{ vars.DATABRICKS_STAGER_CLIENT_ID }}
  JOB: jobs/orders.sql
  FROM: "2025-03-01"
  TO: "2025-03-31"
  LAKEFILL_CONNECTION: prod
jobs:
  stage:
    if: github.event.action != 'closed' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: lakefill/lakefill@main
        with:
          command: lint
      - name: Discard what the last push staged
        if: github.event.action == 'synchronize'
        uses: lakefill/lakefill@main
        with:
          command: clean
          job: ${{ env.JOB }}
          commit: ${{ github.event.before }}
      - uses: lakefill/lakefill@main
        with:
          command: plan
          job: ${{ env.JOB }}
          from: ${{ env.FROM }}
          to: ${{ env.TO }}
      - uses: lakefill/lakefill@main
        with:
          command: stage
          job: ${{ env.JOB }}
          from: ${{ env.FROM }}
          to: ${{ env.TO }}
          commit: ${{ github.event.pull_request.head.sha }}
      - uses: lakefill/lakefill@main
        with:
          command: diff
          job: ${{ env.JOB }}
          commit: ${{ github.event.pull_request.head.sha }}
  publish:
    if: github.event.action == 'closed' && github.event.pull_request.merged
    runs-on: ubuntu-latest
    environment: production # limit it to the default branch, or a pull request could name it too
    env:
      DATABRICKS_CLIENT_ID: ${{ vars.DATABRICKS_WRITER_CLIENT_ID }}
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: lakefill/lakefill@main
        with:
          command: publish
          job: ${{ env.JOB }}
          commit: ${{ github.event.pull_request.head.sha }}
  discard:
    if: github.event.action == 'closed' && !github.event.pull_request.merged
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: lakefill/lakefill@main
        with:
          command: clean
          job: ${{ env.JOB }}
          commit: ${{ github.event.pull_request.head.sha }}
