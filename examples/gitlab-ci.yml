# Copy into .gitlab-ci.yml. Then name your own agent and prompts, and set these CI/CD variables:
#   GOLDEN_REPO     the git URL of your copy of Golden, then @ and the full hash of your server's commit
#   GOLDEN_SERVER, GOLDEN_PROJECT and GOLDEN_TOKEN (masked), to send results (optional)
#   GITLAB_TOKEN    (masked) a project access token with the api scope, to post the summary (optional)
golden:
  image: python:3.12
  # An older run must not finish last, and put its result over a newer one's.
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  before_script:
    # Install your agent's own requirements here too.
    - pip install "git+${GOLDEN_REPO}#subdirectory=runner"
  script:
    - |
      if [ -n "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}" ]; then
        goldenapp check-prompts tests/golden --prompts prompts --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      fi
    - |
      goldenapp run tests/golden --agent agent:answer ${GOLDEN_TOKEN:+--send} \
        --report golden-results/report.json --junit golden-results/junit.xml --markdown golden-results/summary.md
  after_script:
    - if [ "$CI_JOB_STATUS" != canceled ]; then goldenapp comment golden-results/summary.md; fi
  artifacts:
    when: always
    paths: [golden-results/]
    reports:
      junit: golden-results/junit.xml
