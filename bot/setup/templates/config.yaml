# Every key is described in docs/configuration.md. `mxnet-bot doctor` checks this file and all that it names.
# ${NAME} reads the environment variable NAME, or the file named by NAME_FILE.
# Paths are relative to this file. Durations have a unit: 500ms, 30s, 5m, 4h.

bot_name: {{ plan.bot_name | yaml }}  # the login that people mention
database: {{ "${DATABASE_URL}" if plan.has_postgresql else plan.database | yaml }}  # several replicas need postgresql://...
shadow: {{ plan.shadow | lower }}  # true: record what the bot would do, and write nothing

github:
  api_url: {{ plan.github_url | yaml }}  # Enterprise Server: https://HOST/api/v3
{% if plan.app_id %}
  app_id: {{ plan.app_id }}
  private_key: {{ plan.private_key | yaml }}  # the App's .pem file
{% else %}
  token: ${GITHUB_TOKEN}  # or, for a GitHub App, app_id and private_key
{% endif %}
  webhook_secret: ${GITHUB_WEBHOOK_SECRET}
  {{ optional("ca_bundle", plan.github_ca_bundle, "github-ca.pem") }}  # for a private certificate authority

jenkins:
  url: {{ plan.jenkins_url | yaml }}  # with its context path, if it has one
  user: {{ plan.jenkins_user | yaml }}  # needs Overall/Read, Job/Read, Job/Build and Job/Cancel
  token: ${JENKINS_TOKEN}  # that user's API token
  callback_secret: ${JENKINS_CALLBACK_SECRET}  # sent by jobs/callback.groovy
  {{ optional("ca_bundle", plan.jenkins_ca_bundle, "jenkins-ca.pem") }}  # for a private certificate authority
  scan: false  # a scan can rebuild every open pull request

repositories:
  {{ plan.repository | yaml }}:
    jobs: jobs  # a folder with one file per pipeline
    start: {{ plan.start }}  # who starts builds after a push: jenkins, bot, or comment (nobody)
    {{ optional("umbrella", plan.umbrella, "folder/pipeline") }}  # starts the other pipelines; only watched
    allow: [author, committer, admin]  # who may run and cancel builds
    committer_teams: [{{ plan.teams | map("yaml") | join(", ") }}]  # committers, beside those with write access
    admins: [{{ plan.admins | map("yaml") | join(", ") }}]  # GitHub logins of the people who run Jenkins
    quote_logs: {{ plan.quote_logs | lower }}  # true only if all who can read the repository may read Jenkins' logs
    # The merge gate, off until set: see docs/merge-gate.md.
    # approval: outsiders  # whose pull requests wait for a committer; needs start: bot or comment
    # trusted_authors: ['dependabot[bot]']  # these never wait for approval
    # runs_per_commit: 3  # builds of a job and commit that others than committers may ask for
    # override: [committer, admin]  # who may make a job count as passed
    # overall_context: ci/all  # the one status to require
    # stale_after: 14d  # an older green turns pending if the base has moved
    # merge_queue: true  # build and report the commits of GitHub's merge queue
    # state_labels: true  # one pr-* label that follows builds and reviews
    # label_commands: [committer]  # who may add and remove labels by comment
    # retry_flaky: true  # re-run a build in which only known flaky tests failed
    # quarantine: [committer, admin]  # who may quarantine a flaky test by comment
    # retry_after_base_fix: true  # re-run what failed only because the base was broken
    # freeze_on_broken_base: true  # keep the overall status pending while the base is broken
    # notify_culprit: true  # comment on the merged pull request that broke its base
    # notify_author: true  # a mention at the first failure, or when all has finished

watchdog:
  interval: 30s  # how often unfinished builds are looked at
  start_within: 5m  # a job that is due and has no build by then is started
  queued_for: 30m  # a longer wait for an agent is reported
  silent_for: 45m  # a build whose log stands still this long is stopped
  retries: 1  # automatic re-runs per job and commit, all causes together

# alerts:
#   webhook_url: ${ALERTS_WEBHOOK_URL}  # Slack-compatible; without it, alerts go only to the server's log

dashboard:
  password: ${DASHBOARD_PASSWORD}  # for / and /metrics; `public: true` in its place opens both
