# People write this file's name in commands: @{{ plan.bot_name }} run ci [{{ name }}]
pipeline: {{ pipeline.path | yaml }}  # its full name in Jenkins
{% if pipeline.parameters %}
type: plain  # one job for all pull requests, whose builds are told apart by these parameters
parameters:
{% for parameter, value in pipeline.parameters.items() %}
  {{ parameter | yaml }}: {{ value | yaml }}
{% endfor %}
{% else %}
child: {{ pipeline.child | yaml }}  # its job for a pull request
{% endif %}
# context: {{ ("ci/jenkins/" + pipeline.path) | yaml }}  # the check's name on GitHub
# needs: [another-job]  # after a push, not due until these are green
# timeout: 4h  # a build that runs longer is stopped
# needs_approval: false  # a cheap job need not wait for a committer
# paths: ['src/**']  # skipped unless a changed file matches
# ignore_paths: ['docs/**']  # changed files that do not count; saves builds only with start: bot or comment
# optional: true  # runs only when asked for by name, group or label
# labels: [run-nightly]  # the labels that ask for an optional job
# groups: [gpu]  # names for several jobs at once in a command
# benchmarks: ['bench/*.json']  # archived timings, compared with the base branch's
# outputs: ['out/*.npy']  # archived arrays, compared likewise
