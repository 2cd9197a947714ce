# Lints every pull request, and shows what its backfill would replace.
name: Check backfills
on: pull_request
permissions:
  contents: read
  id-token: write # signs in to Databricks with no stored secret
jobs:
  check:
    runs-on: ubuntu-latest
    env:
      DATABRICKS_AUTH_TYPE: github-oidc
      DATABRICKS_HOST: ${{ vars.DATABRICKS_HOST }}
      DATABRICKS_CLIENT_ID: ${{ vars.DATABRICKS_CLIENT_ID }}
    steps:
      - uses: actions/checkout@v5
      - uses: lakefill/lakefill@main
        with:
          command: lint
      - uses: lakefill/lakefill@main
        with:
          command: plan
          job: jobs/orders.sql
          connection: prod
          from: "2025-03-01"
          to: "2025-03-31"
