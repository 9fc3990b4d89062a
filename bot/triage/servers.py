"""Telling the build's own servers from others. Its own is down because of the change, as likely as not."""

from bot.triage.purpose import runs_tests
from bot.triage.rule import any_of, matches
from bot.triage.rules.network import A_FILE, ANY_DOWNLOAD, ANY_REQUEST
from bot.triage.scan import COMMAND, Finding
from bot.triage.steps import meaningful

_LINES_OF_A_CHAIN = 10

_OWN_SERVER = any_of(
    r"(?i)localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?:^|[^\w.]|www\.|api\.)example\.(?:com|org|net)",
    r"(?i)[\w-]\.(?:invalid|test|local)\b",
    r"(?i)resolve host:? '?[\w-]+'?$",  # a bare word is a typing mistake or a container of the build's own
    r"(?i)(?:connect to |host=')[\w-]+(?: port |:\d|')",
    r"(?:(?:ENOTFOUND|EAI_AGAIN|UnknownHostException:) [\w-]+(?:[ :]|$)|host name \x22[\w-]+\x22)",
    r"(?i)resolve host:? '?\S*(?:\.\.\w|[$%{<])",  # no name at all
    r"lookup [\w-]+(?::| on |$)",  # Go
    r"(?:https?://[\w-]+[:/]|^[\w.-]+[_-]\d+ +\| )",  # a service of Docker Compose
    r"(?i)connect to (?:10|192\.168)\.[\d.]+ port \d{4,5}\b",
    r"(?i)(?:connect to 172\.[\d.]+ |port[ =]\d{4,5}\b.*refused)",
)
# A site's package mirror has such an address too.
_OWN_CLUSTER = any_of(
    r"(?:://|server )(?:10|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.[\d.]+:\d{4,5}\b",
    r"(?:\.svc\b|kubernetes\.default|host\.(?:docker|minikube)\.internal|\.(?:nip|sslip)\.io\b)",
)
_A_REPOSITORY = r"Could not (?:transfer|GET|HEAD|get resource)|Failed to fetch|/v2/|fatal: unable to access"
_NOT_A_SERVER = r"Docker daemon|127\.0\.0\.1:53"
IMAGE_STEP_FAILED = r"(?:The command '.*' returned a non-zero|process \x22.*\x22 did not complete)"
CHAINED = r"^(?:During handling of the above exception|The above exception was|Caused by)"
_STARTS_A_SERVER = (
    r"^(?:\++|\$) (?:sudo )?(?:docker run .*(?:-d|--detach)\b|docker[ -]compose .*\bup\b|nohup |kind create "
    r"|helm (?:install|upgrade)|kubectl .*\b(?:apply|rollout|port-forward|wait)\b|minikube start)"
)
_PROBES = (
    r"(?i)https?://\S+/(?:healthz?|ready|readyz|livez?|ping)\b|link.?check|check.?links|htmlproofer|lychee"
)
_FETCHES_A_FILE = rf"(?i){A_FILE}|/releases?/|download"


def is_own_server(finding: Finding) -> bool:
    """Whether the error is about a server of the build's own, or one whose name the change has mistyped."""
    if matches(_NOT_A_SERVER, finding.line):
        # No image has a daemon while it is being built.
        return b"Docker daemon" in finding.line and matches(IMAGE_STEP_FAILED, finding.after or b"")
    # Some of curl's messages name no host, but the echoed command does.
    commands = [line for line in finding.before.split(b"\n")[-10:] if matches(COMMAND, line)]
    asked = commands[-1:] if b"curl: " in finding.line else []
    if matches(_A_REPOSITORY, finding.line):
        return matches(_OWN_SERVER, finding.line.replace(b".cluster.local", b""))
    if finding.rule.reason in (ANY_DOWNLOAD, ANY_REQUEST) and _was_being_tested(finding):
        return True
    lines = [finding.line, *asked, *_caused(finding)]
    return any(matches(_OWN_SERVER, line) or matches(_OWN_CLUSTER, line) for line in lines)


def _was_being_tested(finding: Finding) -> bool:
    """Whether the step was trying a server out. An error that any program may print then does not count."""
    own_step = finding.before.rpartition(b"[Pipeline] stage")[2].rpartition(b"travis_time:start")[2]
    commands = [line for line in own_step.split(b"\n") if matches(COMMAND, line)]
    above = meaningful(finding.before)[-3:] if finding.rule.beside else []
    request = b" ".join([*commands[-1:], *above, finding.line])
    if matches(_PROBES, request) or any(matches(_OWN_SERVER, line) for line in above):
        return True
    testing = any(runs_tests(line.partition(b" ")[2]) for line in commands[-1:])
    return (testing or matches(_STARTS_A_SERVER, own_step)) and not matches(_FETCHES_A_FILE, request)


def _caused(finding: Finding) -> list[bytes]:
    """Returns the errors above it in a chain of causes. The last cause often names no server."""
    chain = [finding.line]
    for line in reversed(meaningful(finding.before)[-_LINES_OF_A_CHAIN:]):
        if not matches(CHAINED, chain[-1]):
            break
        chain.append(line)
    return chain[1:]
