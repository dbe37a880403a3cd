# A GitHub Actions job that has belay review each pull request. The run is
# read-only, and the branch's own settings are withheld, since it is not trusted.
name: review
on: pull_request
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - name: Install belay
        # Set the variable to the address of a release archive for linux_amd64.
        run: curl -fsSL "$ARCHIVE" | sudo tar -xz -C /usr/local/bin belay
        env:
          ARCHIVE: ${{ vars.BELAY_ARCHIVE }}
      - name: Review
        shell: bash
        run: git diff "origin/$GITHUB_BASE_REF...HEAD" | belay run "Review this patch" --mode review --max-steps 40 --timeout 10m >>"$GITHUB_STEP_SUMMARY"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
