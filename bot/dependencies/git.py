"""Running `git` on a repository that is already on this machine."""

import os
import subprocess
from pathlib import Path

# Set for hooks, where they would point every command at the hook's own repository.
_REPOSITORY_VARIABLES = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_NAMESPACE"}
_TIMEOUT = 120


class GitError(Exception):
    """git failed, or could not be run."""


class Git:
    def __init__(self, directory: Path, *, search_parents: bool = False, network: bool = False) -> None:
        self._command = ["git", "-C", str(directory), "--no-replace-objects", "--literal-pathspecs"]
        self._environment = {k: v for k, v in os.environ.items() if k not in _REPOSITORY_VARIABLES}
        self._environment |= {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0"}
        if not search_parents:
            self._environment["GIT_CEILING_DIRECTORIES"] = str(directory.resolve().parent)
        if not network:  # a partial clone would fetch whatever a query finds missing
            self._environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}

    def run(self, *arguments: str, stdin: bytes = b"") -> str:
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                input=stdin,
                capture_output=True,
                env=self._environment,
                timeout=_TIMEOUT,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise GitError(f"could not run git: {error}") from error
        if done.returncode:
            raise GitError(done.stderr.decode(errors="replace").strip().removeprefix("fatal: "))
        return done.stdout.decode(errors="replace")

    def attempt(self, *arguments: str) -> str | None:
        """Runs git for a question that it answers with no by failing, and returns None then."""
        try:
            return self.run(*arguments).strip()
        except GitError as error:
            if error.__cause__:
                raise
            return None

    def blob(self, object_id: str, most: int) -> bytes:
        """Reads at most the first `most` bytes of an object, however large it is."""
        with subprocess.Popen(
            [*self._command, "cat-file", "blob", object_id],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._environment,
        ) as process:
            assert process.stdout
            content: bytes = process.stdout.read(most)
        if process.returncode and len(content) < most:
            raise GitError(f"object {object_id} is missing from the repository")
        return content
