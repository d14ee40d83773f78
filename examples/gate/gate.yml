# Copy this to .github/workflows/. It pairs every case of suite.yaml in a pull request with its base's.
name: Benchmark gate
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # the merge commit, whose first parent is the base
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        run: pip install "$BENCHFLEET"
        env:
          BENCHFLEET: ${{ vars.BENCHFLEET }} # a wheel's or a repository's address
      - name: Check out the base
        run: git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
      # If the suite's models or programs are built, build them here, in both folders.
      - name: Gate
        run: >
          benchfleet ab "$RUNNER_TEMP/base/suite.yaml" suite.yaml --fail-above 5%
          --format markdown --junit "$RUNNER_TEMP/ab.xml" > "$RUNNER_TEMP/comment.md"
      - name: Summarise
        if: ${{ !cancelled() }}
        run: cat "$RUNNER_TEMP/comment.md" >> "$GITHUB_STEP_SUMMARY"
      - name: Comment
        # A fork's token may not write.
        if: ${{ !cancelled() && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/comment.md"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: benchmark-gate
          path: ${{ runner.temp }}/ab.xml
