- id: lakefill-lint
  name: lakefill-lint
  description: Find code that would lose, double or mis-date rows in a backfill
  # Not language: golang, which would build every command, DuckDB and its C toolchain included.
  language: script
  entry: .ci/pre-commit
  files: (?i)(\.(sql|hql|py|scala|ipynb|ya?ml)|\.sql\.(j2|jinja2?)|spark[^/]*\.conf)$
  require_serial: true # it uses every core itself
