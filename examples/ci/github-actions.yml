# Comments the plan on each pull request, and on merge applies that plan or nothing. Copy it to .github/workflows/ in
# the repository of your manifests. docs/tasks/review-and-apply.md says how to protect the branch.
#
# It signs in with GitHub's OIDC tokens, so no secret is stored. Make two identities, and grant them in
# PLUMBLINE_NAMESPACES, so that a pull request can never apply:
#   - one with the role `plan`, trusting the subject repo:OWNER/REPO:pull_request
#   - one with the role `write`, trusting the subject repo:OWNER/REPO:environment:production
# Limit the environment `production` to the branch main.
#
# To remove what holds data, name it in manifests/allow-delete.txt, one Kind/name a line, in the same pull request.
#
# Repository variables: PLUMBLINE_SERVER, PLUMBLINE_SCOPE (api://CLIENT_ID), PLUMBLINE_PACKAGE (a git or tarball URL
# of Plumbline, pinned to a version), AZURE_TENANT_ID, PLAN_CLIENT_ID and APPLY_CLIENT_ID.
name: Infrastructure

on:
  pull_request:
    paths: ['manifests/**']
  push:
    branches: [main]
    paths: ['manifests/**']

permissions: {}

defaults:
  run:
    # Named, so that a failure inside a pipe fails the step.
    shell: bash

env:
  PLUMBLINE_SERVER: ${{ vars.PLUMBLINE_SERVER }}
  PLUMBLINE_SCOPE: ${{ vars.PLUMBLINE_SCOPE }}
  PLUMBLINE_PACKAGE: ${{ vars.PLUMBLINE_PACKAGE }}
  NAMESPACE: default
  STACK: platform

jobs:
  plan:
    # GitHub gives no OIDC token to a pull request from a fork.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    # The last comment must be the last commit's.
    concurrency:
      group: plumbline-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Plumbline
        run: |
          npm install --prefix "$RUNNER_TEMP/plumbline" "$PLUMBLINE_PACKAGE"
          echo "$RUNNER_TEMP/plumbline/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: azure/login@v2
        with:
          client-id: ${{ vars.PLAN_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          allow-no-subscriptions: true
      - name: Plan
        run: |
          status=0
          touch manifests/allow-delete.txt
          mapfile -t consent < <(sed -E $'s/^\xef\xbb\xbf//; s/#.*//; s/\\s//g; /^$/d; s/^/--allow-delete=/' manifests/allow-delete.txt)
          plumbline plan -R -f manifests -n "$NAMESPACE" --stack "$STACK" --prune "${consent[@]}" -o markdown \
            > "$RUNNER_TEMP/plan.md" || status=$?
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
          # 2 means that there are changes, which is no failure.
          [ "$status" -eq 2 ] || exit "$status"
      - name: Comment
        # Also after a refusal, which then takes the place of the plan before it.
        if: ${{ !cancelled() }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          [ -s "$RUNNER_TEMP/plan.md" ] || exit 0
          jq --raw-input --slurp '{body: .}' "$RUNNER_TEMP/plan.md" |
            curl --fail --silent --show-error --output /dev/null --header "Authorization: Bearer $GITHUB_TOKEN" \
              --header 'Content-Type: application/json' --data-binary @- \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$PULL_REQUEST/comments"

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: production
    permissions:
      contents: read
      id-token: write
      pull-requests: read
    concurrency: plumbline-apply
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Plumbline
        run: |
          npm install --prefix "$RUNNER_TEMP/plumbline" "$PLUMBLINE_PACKAGE"
          echo "$RUNNER_TEMP/plumbline/node_modules/.bin" >> "$GITHUB_PATH"
      - uses: azure/login@v2
        with:
          client-id: ${{ vars.APPLY_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          allow-no-subscriptions: true
      - name: Apply the reviewed plan
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          api() {
            curl --fail --silent --show-error --header "Authorization: Bearer $GITHUB_TOKEN" \
              "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
          }
          pull=$(api "commits/$GITHUB_SHA/pulls" | jq 'map(select(.merged_at and .merge_commit_sha == env.GITHUB_SHA))[0]')
          [ "$pull" != null ] || { echo 'This commit is not the merge of a pull request.' >&2; exit 1; }
          number=$(jq .number <<< "$pull")

          : > "$RUNNER_TEMP/comments"
          for ((page = 1; ; page++)); do
            count=$(api "issues/$number/comments?per_page=100&page=$page" | tee -a "$RUNNER_TEMP/comments" | jq length)
            [ "$count" -eq 100 ] || break
          done
          # The last plan that this workflow posted before the merge, unless someone has edited it.
          digest=$(jq --raw-output --slurp --arg merged "$(jq --raw-output .merged_at <<< "$pull")" '
            add
            | map(select(.user.login == "github-actions[bot]" and .created_at <= $merged))
            | map(select(.body | startswith("<!-- plumbline plan ")))
            | last // empty
            | select(.updated_at == .created_at)
            | .body | split(" ")[3] | select(. != "none")' "$RUNNER_TEMP/comments")
          [ -n "$digest" ] || { echo "Pull request $number has no reviewed plan." >&2; exit 1; }

          touch manifests/allow-delete.txt
          mapfile -t consent < <(sed -E $'s/^\xef\xbb\xbf//; s/#.*//; s/\\s//g; /^$/d; s/^/--allow-delete=/' manifests/allow-delete.txt)
          plumbline apply -R -f manifests -n "$NAMESPACE" --stack "$STACK" --prune "${consent[@]}" --timeout 45m \
            --expect="$digest" --message="$(jq --raw-output .title <<< "$pull")" --source="$(jq --raw-output .html_url <<< "$pull")"
