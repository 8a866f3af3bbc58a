# Copy to .github/workflows/golden.yml. Then name your own agent and prompts, and set:
#   variable GOLDEN_REPO     the git URL of your copy of Golden, with @TAG at the end
#   variables GOLDEN_SERVER and GOLDEN_PROJECT, and secret GOLDEN_TOKEN, to send results (optional)
name: Golden set

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  golden:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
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
        uses: actions/cache/restore@v4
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
            --report golden-results/report.json --junit golden-results/junit.xml --markdown "$GITHUB_STEP_SUMMARY"
          cp golden-results/report.json golden-baseline.json
      - name: Keep this report as the baseline
        if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: golden-baseline.json
          key: golden-baseline-${{ github.sha }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: golden
          path: golden-results/
