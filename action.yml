name: lakefill
description: Lint pipeline code, or plan, run, stage or publish a backfill, and put the result in the job summary.
branding: {icon: layers, color: blue}

inputs:
  command:
    description: lint, doctor, plan, run, stage, diff, publish or clean
    required: true
  job:
    description: The job file or, except for doctor, a folder of jobs
  from:
    description: The first slice, such as 2025-03-01
  to:
    description: The last slice; it is included
  dates:
    description: In the place of from and to, dates and A..B ranges, separated by commas or lines, or @FILE
  last:
    description: In the place of from and to, the latest slices that have ended, such as 7d
  values:
    description: For a job whose grain is value, its values, one a line, or @FILE
  where:
    description: COLUMN=VALUE for the only rows to replace, one a line
  connection:
    description: The name of a connection in lakefill.yaml
  allow:
    description: Hazards to accept, separated by commas or lines
  vars:
    description: NAME=VALUE for the job's markers, one a line
  args:
    description: More arguments, one a line, such as --no-wait. For lint, the paths
  run:
    description: For diff, publish and clean, the id of a run
  commit:
    description: The hash of a commit, on which stage notes its run. With the same job, diff, publish and clean take that run
  token:
    description: With commit, a token that may read and write its statuses
    default: ${{ github.token }}
  program:
    description: A prebuilt lakefill, by its path or its name on the PATH. Without it the Action builds one, and caches it

outputs:
  run:
    description: The id of the run
    value: ${{ steps.lakefill.outputs.run }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      if: inputs.program == ''
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - id: build
      if: inputs.program == ''
      shell: bash
      env:
        INPUT_COMMAND: ${{ inputs.command }}
      run: '"$GITHUB_ACTION_PATH/.ci/action" locate'
    - uses: actions/cache/restore@v4
      if: inputs.program == ''
      with:
        path: ${{ steps.build.outputs.program }}
        key: ${{ steps.build.outputs.key }}-full
        restore-keys: ${{ steps.build.outputs.key }}-slim
    - id: lakefill
      shell: bash
      # Inputs reach the shell only as variables, so none can become code.
      env:
        PROGRAM: ${{ github.action_path }}/.ci/action-program
        BUILDS: ${{ steps.build.outputs.program }}
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_JOB: ${{ inputs.job }}
        INPUT_FROM: ${{ inputs.from }}
        INPUT_TO: ${{ inputs.to }}
        INPUT_DATES: ${{ inputs.dates }}
        INPUT_LAST: ${{ inputs.last }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_WHERE: ${{ inputs.where }}
        INPUT_CONNECTION: ${{ inputs.connection }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_VARS: ${{ inputs.vars }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: exec "$GITHUB_ACTION_PATH/.ci/action" run
    - uses: actions/cache/save@v4
      if: always() && steps.lakefill.outputs.built != ''
      with:
        path: ${{ steps.build.outputs.program }}
        key: ${{ steps.build.outputs.key }}-${{ steps.lakefill.outputs.built }}
