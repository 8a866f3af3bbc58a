# Copy to .github/workflows/golden.yml. Then name your own agent and prompts, and set:
#   variable GOLDEN_REPO     the git URL of your copy of Golden, then @ and the full hash of your server's commit
#   variables GOLDEN_SERVER and GOLDEN_PROJECT, and secret GOLDEN_TOKEN, to send results (optional)
name: Golden set

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write # for the comment

# An older run must not finish last, and put its result over a newer one's.
concurrency:
  group: golden-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  golden:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # Install your agent's own requirements here too.
      - name: Install the runner
        env:
          GOLDEN_REPO: ${{ vars.GOLDEN_REPO }}
        run: pip install "git+${GOLDEN_REPO}#subdirectory=runner"
      - name: Check that changed prompts come with a case
        if: github.event_name == 'pull_request'
        run: goldenapp check-prompts tests/golden --prompts prompts --base "origin/${GITHUB_BASE_REF}"
      - name: Fetch main's last green report
        uses: actions/cache/restore@v6
        with:
          path: golden-baseline.json
          key: golden-baseline-${{ github.sha }}
          restore-keys: golden-baseline-
      - name: Run the golden set
        env:
          GOLDEN_SERVER: ${{ vars.GOLDEN_SERVER }}
          GOLDEN_PROJECT: ${{ vars.GOLDEN_PROJECT }}
          GOLDEN_TOKEN: ${{ secrets.GOLDEN_TOKEN }}
        run: |
          set --
          if [ -f golden-baseline.json ]; then set -- "$@" --baseline golden-baseline.json; fi
          if [ -n "${GOLDEN_TOKEN:-}" ]; then set -- "$@" --send; fi
          goldenapp run tests/golden --agent agent:answer "$@" \
            --report golden-results/report.json --junit golden-results/junit.xml --markdown golden-results/comment.md
          cp golden-results/report.json golden-baseline.json
      - name: Post the summary
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GOLDEN_COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          if [ -f golden-results/comment.md ]; then cat golden-results/comment.md >> "$GITHUB_STEP_SUMMARY"; fi
          goldenapp comment golden-results/comment.md
      - name: Keep this report as the baseline
        if: github.event_name == 'push'
        uses: actions/cache/save@v6
        with:
          path: golden-baseline.json
          key: golden-baseline-${{ github.sha }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: golden
          path: golden-results/
