"""The order in which writes to GitHub go when they have to wait."""

from enum import IntEnum


class Rank(IntEnum):
    """The lowest goes first. The numbers are stored."""

    OVERALL_WITHDRAWAL = 0  # takes back the green of the overall status
    WITHDRAWAL = 1  # takes back any other green, or freezes the overall status
    MERGE_GROUP = 2
    RESULT = 3
    REPLY = 4  # comments, reactions and labels, and a red that a re-run has outdated
    PROGRESS = 5  # says that a job is pending, or why
    REWORDING = 6  # says the same in fresher words, such as "Running" for "Queued"; nobody is owed it
    UNREAD = 7  # stands for whatever a pull request owes that is not read, to save the quota


KIND_NAMES = {
    Rank.OVERALL_WITHDRAWAL: "overall withdrawals",
    Rank.WITHDRAWAL: "withdrawals",
    Rank.MERGE_GROUP: "merge groups",
    Rank.RESULT: "results",
    Rank.REPLY: "replies",
    Rank.PROGRESS: "progress",
    Rank.UNREAD: "pull requests left unread to save the quota",
}
