# The set-up for Apache MXNet. Every key is described in docs/configuration.md.
# ${NAME} reads the environment variable NAME, or the file named by NAME_FILE.
# Paths are relative to this file. Durations have a unit: 500ms, 30s, 5m, 4h.

bot_name: mxnet-bot                     # the login that people mention
# bot_aliases: [mxnet-label-bot]        # other logins that it answers to
database: sqlite:///mxnet-bot.db        # or postgresql://... for several replicas

github:
  api_url: https://api.github.com       # Enterprise Server: https://HOST/api/v3
  token: ${GITHUB_TOKEN}                # or, for a GitHub App, app_id and private_key
  webhook_secret: ${GITHUB_WEBHOOK_SECRET}

jenkins:
  url: https://jenkins.example.org      # replace it with your Jenkins, context path included
  user: mxnet-bot
  token: ${JENKINS_TOKEN}               # that user's API token
  callback_secret: ${JENKINS_CALLBACK_SECRET}   # sent by jobs/callback.groovy
  scan: false                           # a scan can rebuild every open pull request

repositories:
  apache/mxnet:
    jobs: jobs                          # a folder with one file per pipeline
    start: jenkins                      # who starts builds after a push: jenkins, bot, or comment (nobody)
    umbrella: mxnet-validation/full-build   # starts the other pipelines; watched, never started or reported
    allow: [author, committer, admin]   # who may run and cancel builds
    committer_teams: [apache/mxnet-committers]   # committers, beside those with write access
    admins: []                          # GitHub logins of the people who run Jenkins
    quote_logs: true                    # true only if all who can read the repository may read Jenkins' logs
    # The merge gate, off until set: see docs/merge-gate.md.
    # approval: outsiders  # whose pull requests wait for a committer; needs start: bot or comment
    # trusted_authors: ['dependabot[bot]']  # these never wait for approval
    # runs_per_commit: 3  # builds of a job and commit that others than committers may ask for
    # override: [committer, admin]  # who may make a job count as passed
    # quarantine: [committer, admin]  # who may quarantine a flaky test
    # overall_context: ci/all  # the one status to require
    # stale_after: 14d  # an older green turns pending if the base has moved
    # merge_queue: true  # build and report the commits of GitHub's merge queue
    # state_labels: true  # one pr-* label that follows builds and reviews
    # label_commands: [committer]  # who may add and remove labels by comment
    # retry_flaky: true  # spend `retries` when every failure is a known flake
    # retry_after_base_fix: true  # re-run what failed only because the base was broken
    # notify_author: true  # a mention at the first failure, or when all has finished
    # freeze_on_broken_base: true  # keep the overall status pending while the base is broken

watchdog:
  interval: 30s                         # how often unfinished builds are looked at
  start_within: 5m                      # a job that is due and has no build by then is started
  queued_for: 30m                       # a longer wait for an agent is reported
  silent_for: 45m                       # a build whose log stands still this long is stopped
  retries: 1                            # automatic re-runs per job and commit, all causes together
