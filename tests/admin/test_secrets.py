"""The commands that work on the database alone need no service's secret."""

import pytest
import yaml

from tests.admin.support import failed
from tests.world import merged

UNSET = {
    "github": {"token": None, "app_id": 1, "private_key": "unreadable.pem", "webhook_secret": "${NOT_SET}"},
    "jenkins": {"token": "${NOT_SET}", "callback_secret": "${NOT_SET}"},
    "alerts": {"webhook_url": "${NOT_SET}"},
    "dashboard": {"password": "${NOT_SET}"},
    "dependencies": {"mirrors": {"https://example.org/a": "https://u:${NOT_SET}@example.org/b"}},
}


def without_secrets(world, **changes):
    world.config_path.write_text(yaml.safe_dump(merged(world.config, UNSET | changes)))


def test_they_print_the_same_without_secrets(world, admin):
    pull = failed(world.start())
    admin("pause gpu")
    lines = ["status", f"status {pull.number}", "audit", "flaky", "usage", "quarantine", "pause gpu"]
    expected = [admin.json(line) for line in lines]
    without_secrets(world)
    assert [admin.json(line) for line in lines] == expected
    assert admin.json("resume")["changed"]
    assert "jenkins.token: NOT_SET is not set" in admin.text("requeue --failed", exit_code=2)


@pytest.mark.parametrize(
    ("change", "error"),
    [({"database": "${NOT_SET}"}, "database: NOT_SET is not set"), ({"databse": "x"}, "mean `database`?")],
)
def test_they_never_fall_back_on_another_database(world, admin, change, error):
    without_secrets(world.start(), **change)
    assert error in admin.text("status", exit_code=2)
