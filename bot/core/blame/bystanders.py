"""Whether a pull request's pass says anything about the base branch.

A pull request can pass on a broken commit, because it repairs or reverts the cause. A *bystander* is one
that does neither, going by the files that it changes. Its pass shows that the commit it merged is good.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.core.blame.line import ChangedPaths
from bot.core.blame.symptoms import Symptom, named_paths
from bot.model.history import RecordedBuild


@dataclass(frozen=True)
class BystanderRule:
    """Tells bystanders from possible repairs, for one failure of the branch."""

    symptom: Symptom
    red: RecordedBuild  # a build of the branch that shows the failure
    good: RecordedBuild | None  # a pass before it
    changed: ChangedPaths

    def is_bystander(
        self, build: RecordedBuild, suspected_up_to: str, other_passes: Sequence[RecordedBuild] = ()
    ) -> bool:
        """Whether the pull request that passed in this build is neither a repair nor a revert.

        Those change a file that the failure names, or one that the suspected commits changed. The commits
        after the good one, up to `suspected_up_to`, are suspected. The second test is waived if another pull
        request in `other_passes` passes the first and shares no file with this one, since not both can be the
        repair. Unknown files mean no.
        """
        own_paths = self._paths_unless_named(build)
        if own_paths is None:
            return False
        if self.good is None or self.good.base_commit == suspected_up_to:
            return True  # no commit is suspected
        for other in other_passes:
            if other.number == build.number:
                continue
            other_paths = self._paths_unless_named(other)
            if other_paths is not None and own_paths.isdisjoint(other_paths):
                return True  # two pull requests with no file in common are not both the repair
        suspected_paths = self.changed(self.good.base_commit, suspected_up_to)
        return suspected_paths is not None and own_paths.isdisjoint(suspected_paths)

    def _paths_unless_named(self, build: RecordedBuild) -> frozenset[str] | None:
        """Returns a pull request's changed paths, or None if they are unknown or the failure names one."""
        paths = self.changed(build.base_commit, build.head)
        if paths is None or named_paths(self.red, self.symptom, paths):
            return None
        return paths
