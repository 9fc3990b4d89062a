"""A pull request on which a newcomer can push and comment, from a page."""

import threading
from collections.abc import Mapping

from flask import Blueprint, Flask, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from bot.demo import pages
from bot.demo.changes import CHANGES, FLAKE, JOBS
from bot.demo.project import Project
from bot.demo.results import Action, result_of
from bot.demo.scene import Scene
from bot.demo.stage import ADMIN, Stage
from bot.web import dashboard
from bot.web.dashboard import rendering

PATH = "/playground"
TITLE = "Try the bot here"
ROLES = ("author", "committer", ADMIN, "stranger")
ROLE_COOKIE = "playground_role"
SUGGESTIONS = (
    "run ci [centos-cpu, unix-gpu]",
    "run ci [failed]",
    "cancel ci [all]",
    "allow downgrade",
    "allow slowdown",
    "status",
    "help",
    f"quarantine [{FLAKE.test}] it is flaky",
)


class Playground:
    """Adds a project, its pull request and their pages to a stage that is not open yet."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.project = Project(stage, "playground", JOBS, admins=[ADMIN], quarantine=["committer", "admin"])
        self.project.build_history()
        self.pull = self.project.open_pull(TITLE)
        self._acting = threading.Lock()
        self._actions = 0  # how many forms have been acted on; each form says how many its page knew of
        self._last_form: Mapping[str, str] = {}
        self._last_action: Action | None = None
        stage.extensions.append(self._add_pages)

    def await_learning(self) -> None:
        """Waits until the bot has read master's history. Raises `DidNotHappen` if that takes too long."""
        stage = self._stage
        repository = self.project.repository
        scene = Scene(stage, self.pull, lambda *_: None)
        scene.until("a reading of master", lambda: stage.follows_master(repository))
        scene.until("the flaky test to be known", lambda: stage.knows_as_flaky(repository, FLAKE.test))

    def _add_pages(self, app: Flask) -> None:
        blueprint = Blueprint("playground", __name__, static_folder="static", static_url_path=PATH)
        blueprint.add_url_rule(PATH, "page", self._page)
        blueprint.add_url_rule(PATH, "act", self._act, methods=["POST"])
        blueprint.add_url_rule(f"{PATH}/thread", "thread", redirect_to=PATH)
        pages.register(blueprint, self._stage, lambda: self.pull)
        dashboard.protect(blueprint)
        rendering.add_link(app, "Playground", "playground.page")
        app.register_blueprint(blueprint)

    def _page(self) -> str:
        with self._stage.github.lock:
            pull = self.pull
            action = self._last_action
            values = {
                "turn": self._actions,
                "result": action and result_of(self._stage, pull, action),
                "is_broken": self.project.is_broken,
            }
        controls = {"roles": ROLES, "chosen": request.cookies.get(ROLE_COOKIE), "suggestions": SUGGESTIONS}
        return pages.pull_page(self._stage, pull, "playground.html", changes=CHANGES, **controls, **values)

    def _act(self) -> ResponseReturnValue:
        """Does what the form asks for. One that is sent twice from the same page counts once."""
        form = request.form.to_dict()
        if form.get("role", "author") not in ROLES:
            abort(400, f"The roles are {', '.join(ROLES)}.")
        if form.get("change", "good") not in CHANGES:
            abort(400, f"The kinds of change are {', '.join(CHANGES)}.")
        if form.get("master", "break") not in ("break", "repair"):
            abort(400, "What can be done to master is break or repair.")
        with self._acting:
            is_repeated = "turn" in form and form == self._last_form
            if not is_repeated:
                self._last_action = self._perform(form)
                self._last_form = form
                self._actions += 1
            action = self._last_action
        response = redirect(url_for(".page", _anchor=action.place if action else None), 303)
        if "role" in form:
            response.set_cookie(ROLE_COOKIE, form["role"], path=PATH, samesite="Strict")
        return response

    def _perform(self, form: Mapping[str, str]) -> Action | None:
        """Pushes, merges, comments or opens a new pull request, and returns what has a result to show."""
        github = self._stage.github
        if "change" in form:
            with github.lock:
                self.project.push(self.pull, CHANGES[form["change"]])
                return Action("push", github.timeline.now())
        if "master" in form:
            with github.lock:
                return self._move_master(form["master"])
        if "fresh" in form:
            with github.lock:
                github.close(self.pull)
                self.pull = self.project.open_pull(TITLE)
        elif text := form.get("text", "").replace("\r\n", "\n").strip():
            comment = self._stage.comment(self.pull, form.get("role", "author"), text)
            return Action("comment", comment.created_at, comment)
        return None

    def _move_master(self, how: str) -> Action | None:
        """Breaks or repairs master, unless it is so already. A push lets the visitor meet the breakage."""
        now = self._stage.github.timeline.now()
        if how == "break" and not self.project.is_broken:
            merged = self.project.break_master()
            self.project.push(self.pull, CHANGES["good"])
            return Action("master", now, merged=merged)
        if how == "repair" and self.project.is_broken:
            return Action("master", now, merged=[self.project.repair_master()])
        return self._last_action
