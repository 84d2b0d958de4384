# Copy into .gitlab-ci.yml in the repository that holds your npusmoke.toml, and add a pipeline schedule.
# It expects npusmoke on the runner's PATH.
npu-smoke:
  tags: [npu] # the tag of your NPU hosts
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"
  resource_group: npu-smoke # one run at a time, so that each sees the history of the one before
  timeout: 5h # above the sum of the suites' timeouts, so that npusmoke stops a hang and reports it
  variables:
    LOG_DIR: logs/npu_smoke/$CI_JOB_ID
  script:
    - npusmoke run --backend ascend --quiet
  after_script:
    - npusmoke clean # ends what a killed run left behind
  # History is the result.json of the folders beside this run's.
  cache:
    key: npusmoke-history
    when: always # red nights too: flake rates need them
    paths:
      - logs/npu_smoke/*/result.json
  artifacts:
    when: always
    expire_in: 30 days
    paths:
      - logs/npu_smoke/$CI_JOB_ID/
    reports:
      junit: logs/npu_smoke/$CI_JOB_ID/junit.xml
