name: doorseal
description: Block hostile or unsealed agent config
inputs:
  path:
    description: The project's folder in the workspace.
    default: .
  base:
    description: Report only what is new against this ref. In a pull request or a merge queue it defaults to the target.
    default: ${{ github.event.merge_group.base_sha || github.base_ref && format('refs/remotes/origin/{0}', github.base_ref) || '' }}
  keys:
    description: The fingerprints of the trusted keys, separated by blanks. Giving any signer requires the seal.
    default: ""
  certificate-identity:
    description: Trust keyless seals by this name.
    default: ""
  certificate-identity-regexp:
    description: Trust keyless seals by any name that fits this pattern.
    default: ""
  certificate-oidc-issuer:
    description: The issuer that must vouch for the name.
    default: ""
  drift:
    description: '"block", or "review" to report drift without blocking.'
    default: block
  fail-on:
    description: The least severity that blocks.
    default: high
  all-refs:
    description: Check every branch and tag that was fetched, not the working tree.
    default: "false"
  format:
    description: '"github" and "text" go to the log, and any other format to the file that the output "report" names.'
    default: github
  install-only:
    description: Only put doorseal on PATH.
    default: "false"
outputs:
  report:
    description: The report's file, if the format makes one.
    value: ${{ steps.check.outputs.report }}
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false # a cache that another job can write would choose the gate's code
    - id: build
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        CGO_ENABLED=0 GOWORK=off go build -buildvcs=false -o "$RUNNER_TEMP/doorseal-bin/" ./cmd/doorseal
        echo "$RUNNER_TEMP/doorseal-bin" >>"$GITHUB_PATH"
    - id: check
      if: inputs.install-only != 'true'
      shell: bash
      env:
        PROJECT: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        KEYS: ${{ inputs.keys }}
        IDENTITY: ${{ inputs.certificate-identity }}
        IDENTITY_REGEXP: ${{ inputs.certificate-identity-regexp }}
        ISSUER: ${{ inputs.certificate-oidc-issuer }}
        DRIFT: ${{ inputs.drift }}
        FAIL_ON: ${{ inputs.fail-on }}
        ALL_REFS: ${{ inputs.all-refs }}
        FORMAT: ${{ inputs.format }}
      run: |
        declare -a flags=(--drift "$DRIFT" --fail-on "$FAIL_ON" --format "$FORMAT")
        for key in $KEYS; do flags+=(--require-seal --key "$key"); done
        [[ -z $IDENTITY ]] || flags+=(--require-seal --certificate-identity "$IDENTITY")
        [[ -z $IDENTITY_REGEXP ]] || flags+=(--require-seal --certificate-identity-regexp "$IDENTITY_REGEXP")
        [[ -z $ISSUER ]] || flags+=(--certificate-oidc-issuer "$ISSUER")
        [[ -z $BASE ]] || flags+=(--base "$BASE")
        if [[ $FORMAT != github && $FORMAT != text ]]; then
          flags+=(--output "$RUNNER_TEMP/doorseal-report.$FORMAT")
          echo "report=$RUNNER_TEMP/doorseal-report.$FORMAT" >>"$GITHUB_OUTPUT"
        fi
        project=$(cd -- "$PROJECT" && pwd)
        cd "$RUNNER_TEMP" # so that no key is read from a file that the change can edit
        doorseal check "${flags[@]}" --all-refs="$ALL_REFS" "$project"
