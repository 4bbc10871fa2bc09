- id: haltwright
  name: haltwright check
  description: Refuses a commit that loses a test, weakens one, or silences a check.
  entry: haltwright check --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
