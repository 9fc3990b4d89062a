"""The alerts about a base branch's failures, and the comment for the pull request that caused one."""

from collections.abc import Sequence

from bot.core.messages import first_few
from bot.model import withholding
from bot.model.breakages import BaseFailure, Probe, Suspect
from bot.model.history import BASE
from bot.text import code, link

MOST_NAMED = 3  # failures, jobs or files
MOST_SUSPECTS_NAMED = 5
LONGEST_NAME = 70

Failures = Sequence[BaseFailure]


def broken_alert(where: str, failures: Failures, held_up: int) -> str:
    """Words the alert that a branch is broken. An alert is cut when long, so the failures' names go last."""
    narrowest = min(failures, key=lambda each: (each.more_suspects, len(each.suspects)))
    suspects = suspects_phrase(narrowest.suspects, narrowest.more_suspects)
    waiting = f"{held_up} pull request{' is' if held_up == 1 else 's are'} held up"
    return (
        f"{where} is broken in {_jobs(failures)} since {narrowest.commits} ({narrowest.url}). "
        f"{suspects}. {waiting}. Failing: {_names(failures)}"
    )


def suspects_phrase(suspects: Sequence[Suspect], has_more: bool) -> str:
    """Names the culprit, or the likeliest suspects, with their authors."""
    if not suspects:
        return "No suspect is known" if has_more else "No change is to blame"
    names = [_with_author(each) for each in suspects]
    if len(names) == 1 and not has_more:
        return f"Culprit: {names[0]}"
    return f"Suspects: {first_few(names, MOST_SUSPECTS_NAMED)}" + (", or something else" if has_more else "")


def repaired_alert(where: str, failures: Failures, remaining: int) -> str:
    """Words the alert that these failures are over. `remaining` counts the branch's other confirmed ones."""
    first = failures[0]
    what = f"{_names(failures)} in {_jobs(failures)}, failing since {first.commits}"
    others = f" {remaining} other failure{' remains' if remaining == 1 else 's remain'}." if remaining else ""
    if first.repair and (proof := first.repair.proof):
        how = "" if proof.number == BASE else f" in the build of #{proof.number}"
        state = "partly repaired" if remaining else "repaired"
        return f"{where} is {state}: passed on {proof.commit[:7]}{how} ({proof.url}).{others} It was: {what}"
    if first.repair and first.repair.reason == "rewritten":
        return f"{where} was force-pushed, and has lost the commits that failed.{others} It was: {what}"
    return f"{where} is not broken after all: the failed builds no longer show that.{others} It was: {what}"


def culprit_alert(where: str, suspect: Suspect, failures: Failures) -> str:
    """Words the alert that only one of a failure's suspects is left."""
    return (
        f"One suspect is left on {where}. {suspects_phrase([suspect], False)}. "
        f"Failing in {_jobs(failures)} since {failures[0].commits}: {_names(failures)}"
    )


def cleared_alert(where: str, suspect: Suspect) -> str:
    """Words the alert that a change was named too soon."""
    return (
        f"Later builds no longer show that {_with_author(suspect)} broke {where}. Do not revert it for that."
    )


def revert_command(suspect: Suspect) -> str:
    """Returns the command that undoes a merge commit, a squashed commit or a rebased series."""
    first = suspect.commits[0]
    last = suspect.commits[-1]
    if first != last:
        return f"git revert {first}~1..{last}"
    return f"git revert -m 1 {last}" if suspect.is_merge else f"git revert {last}"


def culprit_comment(branch: str, suspect: Suspect, failures: Failures, quotes_logs: bool) -> str:
    """Words the comment for the pull request that is the only suspect of these failures."""
    first = failures[0]
    names = list(dict.fromkeys(code(shown_name(each, quotes_logs)) for each in failures))
    jobs = [code(job) for job in dict.fromkeys(each.job for each in failures)]
    lines = [
        f"@{suspect.author} This pull request appears to have broken {code(branch)}. "
        f"In {first_few(jobs, MOST_NAMED)}, this now fails: {first_few(names, MOST_NAMED)}.",
        "",
    ]
    if first.passed:
        lines.append(f"- It passed just before this was merged, {_in_build(first.passed, branch)}.")
    failed = [_in_build(probe, branch) for probe in first.failed[:MOST_NAMED]]
    lines.append(f"- It has failed since: {'; '.join(failed)}.")
    if suspect.named_files:
        files = first_few([code(path) for path in suspect.named_files], MOST_NAMED)
        lines.append(f"- The failure points at {files}, which this pull request changes.")
    if suspect.failed_url:
        lines.append(
            f"- This pull request's {link('last build', suspect.failed_url)} failed in the same way."
        )
    lines += ["", "Please repair it, or revert it with:", "", "```sh", revert_command(suspect), "```"]
    return "\n".join(lines)


def cleared_comment(branch: str) -> str:
    """Words what replaces the comment for a culprit, once later builds speak against it."""
    return (
        f"**Correction:** I said here that this pull request had broken {code(branch)}. "
        "Later builds no longer show that, so please do not revert it on my word."
    )


def _in_build(probe: Probe, branch: str) -> str:
    """Says where a build ran. It gives no pull request's number, since GitHub would tell that one of it."""
    whose = f"of {code(branch)}" if probe.number == BASE else "of another pull request"
    return f"on {probe.commit[:7]} in {link('a build', probe.url)} {whose}"


def shown_name(failure: BaseFailure, quotes_logs: bool) -> str:
    """Returns a failure's name as everybody who can read the repository may see it."""
    return failure.name if quotes_logs else withholding.public_base_failure(failure).name


def _with_author(suspect: Suspect) -> str:
    """Names a suspect, and its author if that is known."""
    return f"{suspect.label} by {suspect.author}" if suspect.author else suspect.label


def _jobs(failures: Failures) -> str:
    """Lists the jobs that have these failures."""
    return first_few(list(dict.fromkeys(each.job for each in failures)), MOST_NAMED)


def _names(failures: Failures) -> str:
    """Lists the failures. A long test's name keeps its end, and a long error its start."""
    names = (
        each.name[-LONGEST_NAME:] if each.kind == "test" else each.name[:LONGEST_NAME] for each in failures
    )
    return first_few(list(dict.fromkeys(names)), MOST_NAMED)
