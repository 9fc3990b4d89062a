"""What people do on GitHub. The REST routes use the same verbs, so the bot's writes return as webhooks."""

from collections.abc import Callable, Sequence

from bot.sandbox.github.accounts import Accounts
from bot.sandbox.github.git import Changes, Entry, diff, oldest_first
from bot.sandbox.github.state import Comment, Issue, Pull, Repository, Review, Status, User
from bot.sandbox.github.webhooks import push_payload, status_payload
from bot.sandbox.timeline import up_to_date
from bot.sandbox.wire import Json

UNHEARD_BY_JENKINS = ("labeled", "unlabeled", "enqueued", "dequeued")


class Activity(Accounts):
    # Jenkins has hooks of its own, which work whether or not the bot's do.
    pull_watchers: list[Callable[[Pull, str], None]]
    branch_watchers: list[Callable[[Repository, str], None]]

    @up_to_date
    def commit(
        self,
        repository: Repository,
        files: Changes,
        *,
        parents: Sequence[str],
        message: str = "Change",
        author: str = "author",
    ) -> str:
        """A commit on no branch, with these changes to its first parent. Parents are ids or branches."""
        shas = [repository.git.branches.get(parent, parent) for parent in parents]
        return repository.git.add(shas, files, message, author, self.timeline.now()).sha

    @up_to_date
    def push_branch(
        self,
        repository: Repository,
        branch: str,
        files: Changes | None = None,
        *,
        sha: str | None = None,
        by: str = "committer",
    ) -> str:
        """Commit to a branch, or move it to `sha`. A new branch starts from the default one."""
        git = repository.git
        old = git.commits.get(git.branches.get(branch, ""))
        parent = branch if old else repository.default_branch
        sha = sha or self.commit(repository, files or {}, parents=[parent], author=by)
        new = git.commits[sha]
        git.branches[branch] = sha
        self.announce(
            "push", repository, self.user(by), lambda: push_payload(self.shapes, repository, branch, old, new)
        )
        for watcher in self.branch_watchers:
            watcher(repository, branch)
        return sha

    @up_to_date
    def force_push(
        self, repository: Repository, branch: str, files: Changes, *, onto: str, by: str = "committer"
    ) -> str:
        """Replace all that the branch holds after the commit `onto` with one new commit."""
        sha = self.commit(repository, files, parents=[onto], author=by)
        return self.push_branch(repository, branch, sha=sha, by=by)

    @up_to_date
    def rewind(self, repository: Repository, branch: str, commits: int = 1, by: str = "committer") -> str:
        """Force the branch back along its first parents."""
        tip = repository.git.commits[repository.git.branches[branch]]
        for _ in range(commits):
            tip = tip.parents[0]
        return self.push_branch(repository, branch, sha=tip.sha, by=by)

    @up_to_date
    def open_issue(self, repository: Repository, author: str = "author", title: str = "An issue") -> Issue:
        issue = Issue(**self._new_issue(repository, author, None), title=title)
        repository.issues[issue.number] = issue
        return issue

    @up_to_date
    def open_pull(
        self,
        repository: Repository,
        author: str = "author",
        *,
        title: str = "A change",
        body: str | None = None,
        base: str | None = None,
        files: Changes | None = None,
        head: str | None = None,
        number: int | None = None,
        draft: bool = False,
    ) -> Pull:
        """Its head is `head`, or a new commit of `files` on the base branch, which is made if need be."""
        common = self._new_issue(repository, author, number)
        branches = repository.git.branches
        base = base or repository.default_branch
        tip = branches.setdefault(base, branches[repository.default_branch])
        files = {f"src/change_{common['number']}.txt": "first\n"} if files is None else files
        head = head or self.commit(repository, files, parents=[tip], message=title, author=author)
        pull = Pull(
            **common,
            title=title,
            body=body,
            head=head,
            head_ref=f"change-{common['number']}",
            base=base,
            base_sha=tip,
            draft=draft,
        )
        repository.issues[pull.number] = repository.pulls[pull.number] = pull
        self._changed(pull, "opened", None)
        return pull

    @up_to_date
    def push(
        self, pull: Pull, files: Changes | None = None, *, sha: str | None = None, by: str | None = None
    ) -> str:
        """Add a commit to the pull request, or force its head to `sha`. Returns the new head."""
        before = pull.head
        repository = pull.repository
        files = {f"src/change_{pull.number}.txt": f"after {before}\n"} if files is None else files
        pull.head = sha or self.commit(repository, files, parents=[before], author=by or pull.user.login)
        pull.base_sha = repository.git.branches[pull.base]
        self._changed(pull, "synchronize", by, before=before, after=pull.head)
        return pull.head

    @up_to_date
    def close(self, pull: Pull, by: str | None = None) -> None:
        pull.closed_at = self.timeline.now()
        self._changed(pull, "closed", by)

    @up_to_date
    def reopen(self, pull: Pull, by: str | None = None) -> None:
        pull.closed_at = None
        self._changed(pull, "reopened", by)

    @up_to_date
    def merge(self, pull: Pull, by: str = "committer", *, squash: bool = False, rebase: bool = False) -> str:
        """Where both sides changed a file, the pull request's version wins. Returns the new tip."""
        pull.base_sha = pull.repository.git.branches[pull.base]
        if rebase:
            pull.rebased = self._rebased(pull)
        pull.merge_commit = pull.rebased[-1] if rebase else self._merged(pull, pull.base_sha, by, squash)
        self.close(pull, by)
        return self.push_branch(pull.repository, pull.base, sha=pull.merge_commit, by=by)

    @up_to_date
    def change_base(self, pull: Pull, base: str, by: str | None = None) -> None:
        changes = {"base": {"ref": {"from": pull.base}, "sha": {"from": pull.base_sha}}}
        branches = pull.repository.git.branches
        pull.base_sha = branches.setdefault(base, branches[pull.base])
        pull.base = base
        pull.base_changes.append(self.timeline.now())
        self._changed(pull, "edited", by, changes=changes)

    @up_to_date
    def stack(self, pull: Pull, base: str, by: str | None = None) -> None:
        """Makes it a layer of a stack that ends on this branch. Its own base still names the layer below."""
        pull.stack_base = base
        self._changed(pull, "stacked", by)

    @up_to_date
    def mark_ready(self, pull: Pull, by: str | None = None) -> None:
        pull.draft = False
        self._changed(pull, "ready_for_review", by)

    @up_to_date
    def mark_draft(self, pull: Pull, by: str | None = None) -> None:
        pull.draft = True
        self._changed(pull, "converted_to_draft", by)

    @up_to_date
    def comment(self, issue: Issue, login: str, body: str) -> Comment:
        now = self.timeline.now()
        comment = Comment(next(self.ids), issue, self.user(login), body, now, now)
        issue.comments.append(comment)
        issue.repository.comments[comment.id] = comment
        self._commented(comment, "created", None)
        return comment

    @up_to_date
    def edit_comment(self, comment: Comment, body: str, by: str | None = None) -> None:
        changes = {"body": {"from": comment.body}}
        comment.body = body
        comment.updated_at = self.timeline.now()
        comment.edits += 1
        self._commented(comment, "edited", by, changes=changes)

    @up_to_date
    def delete_comment(self, comment: Comment, by: str | None = None) -> None:
        comment.issue.comments.remove(comment)
        del comment.issue.repository.comments[comment.id]
        self._commented(comment, "deleted", by)

    @up_to_date
    def review(self, pull: Pull, login: str, body: str | None, state: str = "commented") -> Review:
        pull.updated_at = self.timeline.now()
        review = Review(next(self.ids), self.user(login), body, state, pull.head, pull.updated_at)
        pull.reviews.append(review)
        shape = self.shapes.review(pull, review) | {"state": state.lower(), "body": body}
        details = {"action": "submitted", "review": shape, "pull_request": self.shapes.listed_pull(pull)}
        self.announce("pull_request_review", pull.repository, review.user, lambda: details)
        return review

    @up_to_date
    def set_status(
        self,
        repository: Repository,
        sha: str,
        context: str,
        state: str,
        description: str | None = None,
        target_url: str | None = None,
        *,
        by: str = "jenkins",
    ) -> Status:
        creator = self.user(by)
        now = self.timeline.now()
        status = Status(next(self.ids), sha, context, state, description, target_url, creator, now)
        repository.statuses.setdefault(sha, []).append(status)
        self.announce("status", repository, creator, lambda: status_payload(self.shapes, repository, status))
        return status

    @up_to_date
    def statuses(self, pull: Pull, sha: str | None = None) -> dict[str, Status]:
        """The latest status of each context, on the head or on `sha`."""
        return {status.context: status for status in pull.repository.latest_statuses(sha or pull.head)}

    @up_to_date
    def comments(self, issue: Issue, by: str | None = None) -> list[Comment]:
        return [comment for comment in issue.comments if by in (None, comment.user.login)]

    @up_to_date
    def reactions(self, comment: Comment) -> list[str]:
        return [reaction.content for reaction in comment.reactions]

    def _merged(self, pull: Pull, onto: str, by: str, squash: bool = False) -> str:
        changes = pull.changes()
        files: dict[str, Entry | None] = {c.previous_path: None for c in changes if c.previous_path}
        files |= {change.path: change.new for change in changes}
        parents = [onto] if squash else [onto, pull.head]
        message = f"{pull.title} (#{pull.number})"
        return self.commit(pull.repository, files, parents=parents, message=message, author=by)

    def _rebased(self, pull: Pull) -> list[str]:
        """Copies the pull request's commits onto its base, and returns the copies."""
        base, head = pull.ends()
        copies = [base.sha]
        for commit in oldest_first(head.ancestry() - base.ancestry()):
            changes = diff(commit.parents[0], commit)
            files: dict[str, Entry | None] = {c.previous_path: None for c in changes if c.previous_path}
            files |= {change.path: change.new for change in changes}
            details = {"message": commit.message, "author": commit.author}
            copies.append(self.commit(pull.repository, files, parents=[copies[-1]], **details))
        return copies[1:]

    def _new_issue(self, repository: Repository, author: str, number: int | None) -> Json:
        number = number or repository.last_number + 1
        now = self.timeline.now()
        if number in repository.issues:
            raise ValueError(f"{repository.full_name}#{number} already exists")
        repository.last_number = max(repository.last_number, number)
        dates = {"created_at": now, "updated_at": now}
        return {
            "id": next(self.ids),
            "repository": repository,
            "number": number,
            "user": self.user(author),
            **dates,
        }

    def _actor(self, by: str | None, otherwise: User) -> User:
        return self.user(by) if by else otherwise

    def _changed(self, pull: Pull, action: str, by: str | None, **more: object) -> None:
        pull.updated_at = self.timeline.now()
        self.announce(
            "pull_request",
            pull.repository,
            self._actor(by, pull.user),
            lambda: {"action": action, "number": pull.number, "pull_request": self.shapes.pull(pull), **more},
        )
        for watcher in () if action in UNHEARD_BY_JENKINS else self.pull_watchers:
            watcher(pull, action)

    def _commented(self, comment: Comment, action: str, by: str | None, **more: object) -> None:
        issue = comment.issue
        shapes = self.shapes
        issue.updated_at = self.timeline.now()
        self.announce(
            "issue_comment",
            issue.repository,
            self._actor(by, comment.user),
            lambda: {
                "action": action,
                "issue": shapes.issue(issue),
                "comment": shapes.comment(comment),
                **more,
            },
        )
