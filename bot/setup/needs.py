"""What the bot needs to be given in GitHub: `init` asks for it and `doctor` checks it."""

WEBHOOK_PATH = "/webhooks/github"

# The name in the API, and the label in GitHub's settings.
EVENTS = {
    "issue_comment": "Issue comments",
    "pull_request": "Pull requests",
    "pull_request_review": "Pull request reviews",
    "push": "Pushes",
    "repository": "Repositories",
    "status": "Statuses",
}
ESSENTIAL_EVENTS = ("issue_comment", "pull_request")

_PERMISSIONS = {
    "statuses": ("Commit statuses", "write"),
    "contents": ("Contents", "read"),
    "issues": ("Issues", "write"),
    "metadata": ("Metadata", "read"),
    "pull_requests": ("Pull requests", "write"),
    "members": ("organization Members", "read"),
}


def permissions(teams: bool) -> dict[str, str]:
    """Returns the permissions that an App or a fine-grained token needs."""
    return {name: level for name, (_, level) in _PERMISSIONS.items() if teams or name != "members"}


def permission_labels(wanted: dict[str, str]) -> str:
    return ", ".join(f"{_PERMISSIONS[name][0]}: {level}" for name, level in wanted.items())
