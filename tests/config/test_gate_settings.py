"""The merge gate's keys."""

import pytest

from bot.settings.globs import could_match_beneath, matches_any, matches_loosely
from tests.config.support import CONFIG


@pytest.mark.parametrize(
    ("repository", "job", "problem"),
    [
        ("approval: outsiders", "", "no build would wait"),
        ("freeze_on_broken_base: true", "", "no overall status to freeze"),
        ("override: [author]", "", "'committer' or 'admin'"),
        ("overall_context: Dependencies", "", "the dependency check reports under"),
        ("overall_context: ci/jenkins/a", "", "`overall_context` reports under"),
        ("state_labels: {pr-unknown: x}", "", "can be renamed"),
        ("state_labels: {awaiting-merge: pr-awaiting-review}", "", "a label of its own"),
        ("", "labels: [x]", "optional: true"),
        ("", "groups: [all]", "could not name this group"),
        ("", "paths: ['!docs']", "ignore_paths"),
        ("", "paths: ['[z-a]']", "not a set"),
    ],
)
def test_what_is_refused(refusal, repository, job, problem):
    config = CONFIG.replace("jobs: jobs", f"jobs: jobs\n    {repository}")
    assert problem in refusal(config, {"linux.yaml": f"pipeline: a\n{job}"})


@pytest.mark.parametrize(
    ("glob", "matching", "other"),
    [
        ("*.md", "README.md", "docs/index.md"),
        ("**/*.md", "README.md", "README.mdx"),
        ("**.md", "docs/a/index.md", "docs/md"),
        ("src/**", "src/a/b.c", "lib/src/b.c"),
        ("src/*", "src/b.c", "src/a/b.c"),
        ("src", "src/a/b.c", "src2/b.c"),
        ("src/", "src/b.c", "src"),
        ("v[0-9]/?.c", "v1/a.c", "vx/a.c"),
        ("docs/**.md", "docs/a/b.md", "docs.md"),
        ("**/*.yml", ".github/.ci.yml", "a.yml\n"),
        ("-a(b)|c", "-a(b)|c", "c"),
        ("**/", "docs/a.md", "a.md"),
        ("c++/**", "c++/a\nb", "cc/a"),
    ],
)
def test_globs(glob, matching, other):
    assert matches_any(matching, [glob]) and not matches_any(other, [glob])


@pytest.mark.parametrize(
    ("glob", "possible"),
    [
        *(
            (glob, True)
            for glob in ("**", "**/*.cc", "**.cc", "vendor", "vendor/", "vendor/**", "vendor/lib")
        ),
        *((glob, True) for glob in ("vendor/lib/**", "vendor/lib/*", "*/l?b/src/a.cc", "vendor/**/a.cc")),
        *(
            (glob, False)
            for glob in ("*.cc", "src/**", "vendor/*", "vendor/*.cc", "vendor/lib2/**", "lib/**")
        ),
    ],
)
def test_what_could_match_inside_a_submodule(glob, possible):
    assert could_match_beneath("vendor/lib", [glob]) == possible


@pytest.mark.parametrize(
    ("glob", "matching", "other"),
    [
        ("*.md", "docs/a.md", "docs/a.mdx"),
        ("docs/*.txt", "docs/a/b.txt", "src/docs/b.txt"),
        ("requirements.txt", "examples/requirements.txt", "dev-requirements.txt"),
        ("**/requirements.txt", "requirements.txt", "requirements.in"),
        ("docs/", "docs/.a/b.txt", "docs2/b.txt"),
    ],
)
def test_globs_of_the_dependency_check(glob, matching, other):
    assert matches_loosely(matching, [glob]) and not matches_loosely(other, [glob])
