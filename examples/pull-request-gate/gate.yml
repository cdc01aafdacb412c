# Fails a pull request whose benchmarks are worse than production's newest.
# Copy this file to .github/workflows/, and gate.toml to the top of your repository.
name: Benchmark gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: [self-hosted, linux] # the same kind of machine as production's benchmarks
    env:
      PRODUCTION_RESULTS: ${{ vars.PRODUCTION_RESULTS }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install inferlake
        env:
          INFERLAKE_WHEEL: ${{ vars.INFERLAKE_WHEEL }}
        run: pip install "$INFERLAKE_WHEEL"

      - name: Benchmark
        run: ./benchmark.sh results # yours: three rounds of production's sweep, in the same folders

      - name: Read both sides
        env:
          AWS_REGION: ${{ vars.AWS_REGION }}
          AWS_ACCESS_KEY_ID: ${{ secrets.RESULTS_READER_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.RESULTS_READER_SECRET }}
        run: inferlake run gate.toml

      # With --require-all, a load at which the benchmark crashed fails the gate too.
      - name: Compare
        run: >-
          inferlake compare --pipeline gate.toml
          --baseline "source = 'production'" --candidate "source = 'pull-request'"
          --fail-on-regression --require-all --format markdown >>"$GITHUB_STEP_SUMMARY"
