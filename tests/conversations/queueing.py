"""What the stories of the merge queue share."""

from tests.world import MINUTE

AGENT_LOST = 'hudson.remoting.ChannelClosedException: Channel "agent-7": Remote call on agent-7 failed.\n'
TEST_FAILED = "FAILED tests/test_conv.py::test_padding - AssertionError: 1 != 2\n"
GPU = "ci/jenkins/ci/gpu"


def start(world, jobs=None, repository=None, **options):
    repository = {"merge_queue": True, "overall_context": "all", **(repository or {})}
    return world.start(jobs or {"gpu": {}}, repository=repository, **options)


def enqueue(world, pull=None):
    group = world.github.enqueue(pull or world.open_pull())
    world.wait(10)
    return group


def path(group, job="gpu"):
    return f"ci/{job}/{group.branch.replace('/', '%2F')}"


def builds(world, group, job="gpu", live=False):
    return world.jenkins.builds(path(group, job), live=live)


def finish(world, group, result="SUCCESS", job="gpu", **details):
    world.jenkins.finish(world.jenkins.last_build(path(group, job)), result, **details)
    world.wait(MINUTE)


def states(world, group):
    shown = world.github.statuses(group.pull, group.head)
    return {context.rpartition("/")[2]: status.state for context, status in shown.items()}


def was_ever_red(world, group):
    return any(status.state in ("failure", "error") for status in world.repo.statuses[group.head])


def explanations(world, group):
    return [comment.body for comment in world.comments(group.pull, "queue")]


def pins(numpy):
    return {"requirements.txt": f"numpy=={numpy}\n"}
