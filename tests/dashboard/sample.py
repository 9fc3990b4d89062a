"""A made-up project of any size, written straight into the tables."""

import html
import random
import re
from urllib.parse import urljoin

from flask import Flask
from markupsafe import Markup
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import insert, update

from bot.model.breakages import BaseFailure, BranchCommit, Probe, Suspect
from bot.model.diagnosis import Diagnosis
from bot.model.pulls import Identity
from bot.service.runtime.context import Bot
from bot.settings.schema import Settings
from bot.store import breakages, repositories, schema
from bot.store.database import Database
from bot.store.encoding import DIAGNOSIS
from bot.store.merge_groups import FIRST_NUMBER
from bot.store.upgrade import upgrade
from bot.triage.result import Explanation
from bot.web.dashboard import register

REPOSITORY = "acme/widgets"
PAGES = ("/", "/stalls", "/jobs", "/builds", "/flaky", f"/pulls/{REPOSITORY}/1", "/attention", "/branches")
JOBS = (
    "sanity centos-cpu centos-gpu clang edge miscellaneous unix-cpu unix-gpu website windows-cpu windows-gpu"
)
TITLES = (
    "Fix the gradient of softmax on empty axes",
    "Speed up broadcast_add for contiguous inputs",
    "Document the sparse optimizers",
    "Export LayerNorm to ONNX",
    "Drop the unused thread pool from the data loader",
    "Bump oneDNN and re-enable the quantization tests",
    "Report the shape in reshape's error message",
    "Add float16 support to the pooling operator",
    "Free the workspace when a kernel launch fails",
)
TESTS = ("test_operator.test_dropout", "test_gluon.test_hybrid_static_memory", "test_kvstore.test_sync_push")
PASSED = {"state": "success", "description": "Passed in 42 min"}
FAILED = {"state": "failure", "description": "1 test failed", "cause": "test", "failed": True}
ERROR = {"state": "error", "description": "Cancelled by maintainer"}
RUNNING = {"state": "pending", "description": "Running", "live": True}
WAITING = {"state": "pending", "description": "Starts after sanity"}
UNAPPROVED = {"state": "pending", "description": "Needs approval", "awaits_approval": True}
HELD = {"state": "pending", "description": "Delayed: waiting its turn in a backlog", "hold": "drain"}
SILENT = {"state": "error", "description": "Stalled, silent for 45 min: stopped", "stall": "silent"}
QUEUED = RUNNING | {"description": "Stalled, waiting over 30 min: no GPU agent is online", "stall": "waiting"}


class Site:
    """The dashboard of a bot whose services do not exist."""

    def __init__(self, url, clock, dashboard=None, names=(REPOSITORY,), jobs=JOBS, shadow=False):
        defined = {job: {"name": job, "pipeline": job, "context": job} for job in jobs.split()}
        settings = Settings(
            github={"api_url": "https://github.invalid", "token": "unused", "webhook_secret": "unused"},
            jenkins={"url": "https://jenkins.invalid", "user": "bot", "token": "unused"},
            repositories={
                name: {"name": name, "jobs": defined, "shadow": shadow, "quote_logs": True} for name in names
            },
            dashboard={"public": True} if dashboard is None else dashboard,
        )
        self.clock, self.jobs, self.database = clock, list(defined), Database(url, clock)
        upgrade(self.database)
        with self.database.write() as connection:
            repositories.install(connection, settings.repositories, clock())
            for github_id, name in enumerate(names, 1):
                repositories.identify(
                    connection, settings.repositories, name, Identity(github_id, name, "main")
                )
            connection.execute(update(schema.repositories).values(surveyed=True))
        self.bot, self.app = Bot(settings, self.database), Flask(__name__)
        register(self.app, self.bot)
        self.get = self.app.test_client().get

    def close(self):
        self.bot.close()
        self.database.close()

    def add(self, table, *rows):
        """Rows belong to the first repository unless they say otherwise."""
        table = schema.metadata.tables[table]
        common = {"repository_id": 1} if "repository_id" in table.c else {}
        shapes = {}
        for row in rows:
            shapes.setdefault(frozenset(row), []).append(common | row)
        with self.database.write() as connection:
            for alike in shapes.values():
                connection.execute(insert(table), alike)

    def pull(self, number, **changes):
        return {
            "number": number,
            "is_open": True,
            "head": "c0ffee1" * 5,
            "looked_head": "c0ffee1" * 5,
            "base": "main",
            "title": TITLES[number % len(TITLES)],
            "author": f"contributor-{number % 7}",
            "url": f"https://github.invalid/{REPOSITORY}/pull/{number}",
            "updated_at": self.clock(),
            "memory": "{}".ljust(3000),  # never read here, but its size slows any scan of the table
        } | changes

    def job(self, number, job, state, **changes):
        url = f"https://jenkins.invalid/job/{job}/job/PR-{number}/1/"
        row = {"number": number, "job": job, "url": url, "changed_at": self.clock() - 900} | state | changes
        return {"stalled_since": row["changed_at"] if row.get("stall") else 0} | row

    def build(self, number, job, **changes):
        values = {"build": 1, "started_at": self.clock() - 3600, "result": "SUCCESS", "duration": 600}
        url = f"https://jenkins.invalid/job/{job}/job/PR-{number}/{(values | changes)['build']}/"
        return {"number": number, "job": job, "commit": "c0ffee1" * 5, "url": url} | values | changes

    def fill(self, pulls, builds):
        """Every count grows with the size: stalls, held starts, flaky builds, events, requests and work."""
        chance, now, numbers = random.Random(3), self.clock(), range(1, pulls + 1)
        self.add(
            "pulls", *(self.pull(n, updated_at=now - 420 * (pulls - n), draft=n % 11 == 3) for n in numbers)
        )
        self.add("pull_jobs", *(row for number in numbers for row in self._job_rows(chance, number)))
        self.add("work", *({"kind": "pull", "number": n, "subject": "", "due_at": now} for n in numbers[::4]))
        past = [self._past_build(chance, serial, builds, pulls) for serial in range(1, builds + 1)]
        self.add("builds", *past)
        failed = [{"build_id": b["id"], "flaky": b["flaky"]} for b in past if b["cause"] == "test"]
        self.add("failed_tests", *(row | {"name": chance.choices(TESTS, (6, 3, 1))[0]} for row in failed))
        self.add("events", *(_result(build) for build in past))
        asked = ({"key": str(b["id"]), "number": b["number"], "outcome": "accepted"} for b in past[::10])
        self.add("requests", *asked)
        outage = {"kind": "outage", "text": "Jenkins cannot be reached"}
        self.add("incidents", outage | {"started_at": now - 90_000, "ended_at": now - 89_000})

    def fill_merge_queue(self, pulls):
        """Every tenth pull request has had a group, and a fifth of those have failed."""
        for place, number in enumerate(range(10, pulls + 1, 10)):
            branch = f"gh-readonly-queue/main/pr-{number}-c0ffee1"
            link = {"queue_branch": branch, "queued_pull": number, "queued_head": "c0ffee1" * 5}
            self.add("pulls", self.pull(FIRST_NUMBER + place, is_open=False, **link))
            self.add("pull_jobs", self.job(FIRST_NUMBER + place, "edge", PASSED if place % 5 else FAILED))

    def fill_branch(self, commits):
        """Every job has built each commit of `main`. A test flakes, and the last three are broken."""
        line = [
            BranchCommit(f"{n:07x}" * 5, title=TITLES[n % 9], author="ann", pull=n + 1)
            for n in range(commits)
        ]
        rows = []
        for place, commit in enumerate(line):
            for job in self.jobs:
                is_red = job == self.jobs[-1] and (place % 7 == 0 or place >= commits - 3)
                facts = {"commit": commit.commit, "started_at": self.clock() - 1800 * (commits - place)}
                facts |= {"id": 10**6 + len(rows), "result": "FAILURE" if is_red else "SUCCESS"}
                rows.append(self.build(0, job, pipeline=job, branch="main", build=place + 1, **facts))
        self.add("builds", *rows)
        red = [row for row in rows if row["result"] == "FAILURE"]
        self.add("failed_tests", *({"build_id": row["id"], "name": TESTS[0]} for row in red))
        failed = tuple(Probe(row["id"], 0, row["commit"], row["url"], row["started_at"]) for row in red[-3:])
        suspect = Suspect(commits - 2, "ann", line[-3].title, (line[-3].commit,))
        facts = (
            self.jobs[-1],
            "test",
            TESTS[0],
            "test",
            "tests failed",
            "AssertionError",
            failed[-1].url,
            failed,
        )
        failure = BaseFailure(
            *facts, failed[0].commit, confirmed=True, suspects=(suspect,), since=self.clock()
        )
        with self.database.write() as connection:
            breakages.save(connection, 1, "main", breakages.FollowedBranch(0, line, [failure]))

    def _job_rows(self, chance, number):
        states = (PASSED, FAILED, ERROR, RUNNING, HELD, SILENT, QUEUED)
        weights = (40, 2, 1, 50, 3, 1, 1) if number % 3 == 0 else (90, 6, 1, 0, 0, 0.5, 0)
        chosen = [PASSED, *chance.choices(states, weights, k=len(self.jobs) - 1)]
        if number % 25 == 0:
            chosen = [UNAPPROVED] * len(self.jobs)
        if number % 8 == 0:
            chosen = [RUNNING] + [WAITING] * (len(self.jobs) - 1)
        for job, state in zip([*self.jobs, "(dependencies)"], [*chosen, PASSED], strict=True):
            yield self.job(number, job, state, changed_at=self.clock() - chance.uniform(60, 7200))

    def _past_build(self, chance, serial, builds, pulls):
        place = chance.randrange(len(self.jobs))
        cause = chance.choices(("", "test", "infrastructure", "build", "timeout"), (84, 9, 4, 2, 1))[0]
        lines = (f"FAILED {TESTS[0]}", "AssertionError: the error 1.42 exceeds the tolerance 0.001")
        return self.build(
            chance.randint(1, pulls),
            self.jobs[place],
            id=serial,
            build=serial,
            started_at=self.clock() - 28 * 86400 * (1 - serial / builds) - 7200,
            result="FAILURE" if cause else "SUCCESS",
            duration=(500 + 450 * place) * (chance.uniform(0.2, 1) if cause else chance.gauss(1, 0.08)),
            queued_for=chance.expovariate(1 / (20 + 25 * place)),
            cause=cause,
            stopped="silent" if cause == "timeout" else "",
            diagnosis=diagnosis(cause, *lines) if cause else "",
            flaky=bool(cause) and chance.random() < 0.3,
        )


def diagnosis(cause, *lines):
    return DIAGNOSIS.dump(Diagnosis(Explanation(cause, "it failed", lines)))


def _result(build):
    text = f"Build {build['build']} ended {build['result']} on c0ffee1"
    at = build["started_at"] + build["duration"]
    return {"number": build["number"], "job": build["job"], "kind": "result", "text": text, "at": at}


def scrape(client):
    response = client.get("/metrics")
    assert response.content_type.startswith("text/plain")
    return {
        " ".join([sample.name.removeprefix("mxnet_bot_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(response.text)
        for sample in family.samples
    }


def words(response):
    """What a page says, without its markup."""
    assert response.status_code == 200
    return Markup(response.text).striptags()


def follow(client, response, label):
    """Opens the page's first link that says this."""
    links = re.findall(r'<a [^>]*?href="([^"]*)"[^>]*>(.*?)</a>', response.text, re.DOTALL)
    href = next(href for href, inside in links if label in Markup(inside).striptags())
    return client.get(urljoin(response.request.url, html.unescape(href)))


def listed(response):
    """The pull requests in a grid."""
    assert response.status_code == 200
    return [int(number) for number in re.findall(r'class="number">#(\d+)', response.text)]
