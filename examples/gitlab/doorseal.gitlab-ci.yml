# The gate on merge requests. Fill in the capitals, and keep it in a project that
# merge requests cannot edit: docs/guide/ci.md says how.
doorseal:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - git clone https://YOUR-GITLAB/YOUR-GROUP/doorseal.git /tmp/doorseal
    - git -C /tmp/doorseal switch --detach COMMIT
    - CGO_ENABLED=0 go install -C /tmp/doorseal ./cmd/doorseal
  script:
    - git fetch --no-tags origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/target"
    - git -c user.name=doorseal -c user.email=doorseal@example.invalid merge --no-edit refs/remotes/target
    - doorseal check --base refs/remotes/target --require-seal --key KEY-FINGERPRINT
