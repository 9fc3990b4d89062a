"""How much a line says about a failure, judged by its words alone."""

from bot.triage.rule import any_of, matches
from bot.triage.scan import QUOTED
from bot.triage.shapes import lasting_words

# `error` and `failed` in the languages into which compilers and build tools are translated.
TRANSLATED_FAILURE = (
    r"(?i:fehler|fehlgeschlagen|erreur|échou|échec|errore\b|erro\b|fall(?:ó|it|id)|falh|mislukt)"
    r"|错误|失败|錯誤|失敗|エラー|오류|실패|шибка|Сбой|сбой|не удал"
)
_ALARMING = (
    r"(?i)(?:error|exception)(?:[^\w./-]|\.? |\.?$)"  # but not in a file's name
    r"|\b(?:fatal|fail(?:ed|ure|s)?|cannot|can't|could ?n[o']t|unable|not (?:found|defined|set|recognized"
    r"|permitted|allowed"
    r"|supported)"
    r"|no such|unknown \w+:|unbound variable|unauthorized|terminated|does ?n[o']t (?:exist|match)|refused"
    r"|rejected|mismatch|unexpected|undefined|forbidden|exceeded"
    r"|denied|illegal|invalid|unrecognized|missing|killed|abort(?:ed)?|segmentation|panic|timed out)\b|ERR!"
    r"|\b(?:fehler|erreur|errore)\b|错误|エラー|шибка"
)
_STATES_AN_ERROR = (
    r"^(?:Caused(?: by)?: |Exception in thread |E: |E  +\w|panic: |(?:\S+: |=+> )?(?:\[?(?:ERROR|FATAL)\]?:? "
    r"|(?:[Ee]rror|[Ff]atal)(?: error)?(?:\[\w+\])?: |[\w.$:]+(?:Error|Exception)(?: \[\w+\])?(?::|$)))"
    r"|\[(?:ERROR|error|FATAL)\] |(?:command not found|: not found|Segmentation fault|core dumped| Killed\b)"
)
_WARNING = (
    r"(?i)^(?:\W*warn|W: |npm warn|(?:\S+:? )?(?:note|info|debug|hint)\b[:\]])|\bwarning: |\(ignored\)"
    r"|\bskipp(?:ed|ing)\b"
)
# Passes a failure on, or gives advice, without saying what the failure was.
_BOILERPLATE = any_of(
    r"^(?:g?make\S*: (?:\*\*\*|Leaving|Entering)|[Hh]int: |=== .* ===$|raise |throw |except |File \x22"
    r"|Traceback )",
    r"^npm (?:ERR!|error) (?:A complete|This is|errno|code|Exit|Failed at|command|path|signal)",
    r"(?:^\s*at \S|During handling of the above|The above exception was)",
    r"^[A-Za-z -]+  +\d+$",  # a compiler cache's statistics
    r"(?:did not complete successfully|returned (?:a )?non-zero|script returned exit code|marked build as )",
    r"(?:[Cc]ommand failed(?: with exit code|: )|failed with exit (?:code|status))",
    r"(?:To see the full stack trace|Re-run Maven using|For more information about|\[Help \d\] http"
    r"|After correcting the problems|skipped due to earlier|ErrorAction\$ErrorId)",
    r"^(?:> Run with --|> Get more help|\* (?:Try|What went wrong|Exception is):|FAILURE: Build )",
    r"^(?:info Visit https:|\(See full trace |\(\w+\) lib/\S+:\d+: )",
    r"^(?:Failed in branch |Started by |Obtained \S+ from |Running on |Timeout set to expire)",
    # A checkout, which differs between every pull request and its base branch.
    r"^(?:Merging remotes/|Merge succeeded|Checking out Revision|Fetching (?:upstream|without|changes)"
    r"|Cloning "
    r"|First time build|using (?:credential|GIT_)|Connecting to \S+ (?:using|with no cred|to check)"
    r"|Loading trusted files"
    r"|Pull request #\d+ (?:opened|updated)|Branch (?:indexing|event)|Push event to |Checking out git "
    r"|Replayed #"
    r"|Building (?:remotely|in workspace)|Still waiting to schedule|Waiting for next available"
    r"|Cleaning workspace)",
    r"^(?:Setting status of |Sending e-?mails? |Email was triggered|Notifying upstream|Adding one-line test)",
)
# A bar or a counter that a terminal draws again and again on one line.
_PROGRESS = any_of(
    r"\[[=#.-]*[=#>][ .-]*\] *\(?\d|\[[=#]*>? {3,}\] *\(?\d|\d% ?[|\[]|#{5,} +[\d.]+%",
    r"\xe2\x94\x81\xe2\x94\x81.*\d/\d|(?:\xe2\x96[\x88-\x93]){3}",  # the line and block characters of UTF-8
    r"\d% \(\d+/\d+\)|\d ?[kKMG]?i?(?:B|it)/s\b|\b(?:ETA|eta):? +\d|--:--:--",
    r"^(?:[\w ()]{0,40}(?:\.\.\.|:) *)?[\d.]+ ?%\W*$|^Progress\b.*\d",
)
# True of any build, or of none in particular.
_CHATTER = any_of(
    r"^(?:E +[\w.]+: *|[^A-Za-z\x80-\xff]*|\W*\w{1,2}\W*|=+ FAILURES =+)$",
    r"^(?:\[Pipeline\] |travis_(?:time|fold):|Error when executing \w+ post condition)",
    r"^(?:Connecting to \S+(?:$| to | using |.*\bconnected)|Resolving \S+ \(|The recommended git tool"
    r"|Running as SYSTEM|Archiving artifacts$|Recording test results$|Selected Git installation)",
    r"^(?:from )?\S+:\d+:in [`']",  # a stack frame
    r"(?i)^\W*(?:(?:total|elapsed) time|time(?: elapsed)?|duration|finished at|final memory)\b.?:"
    r"|^(?:done|finished|completed) in \d|^(?:real|user|sys)\s+\d|^\W*(?:done|ok)\W*$",
    r"(?i)\b(?:re-?)?run (?:\w+ )?with .*(?:backtrace|--verbose|--stacktrace|--debug)",
)
_ROUTINE = any_of(
    r"^(?:Wrote|Writing|Saved|Saving|(?:Up|Down)load(?:ing|ed)|Install(?:ing|ed)|Remov(?:ing|ed)|Creat(?:ing|ed)"
    r"|Compiling|Copying|Fetching|Unpacking|Stopping|Cleaning|Successfully) ",
    r"^OK\b|✓$|\b(?:OK|PASS|SUCCESS)$",
)
_EMPTY = b"""
a an the of to in on for with and or by at is was has have been be not no from due during while some one
error errors err fatal fail fails failed failure failures failing exception problem problems wrong went
something occurred encountered unexpected unknown abort aborted aborting stop stopped stopping killed
terminated build builds step stage job task command script process run running execution pipeline test
tests check checks exit exited exiting code status returned return non-zero nonzero result finished done
completed see log logs above below output details more information previous earlier please try again
giving up there were this that it ms sec seconds min total time found could cannot unable complete
successfully info warning npm
"""
_EMPTY_WORDS = frozenset(_EMPTY.split())


def is_alarming(line: bytes) -> bool:
    return weight(line) >= 2


def says_nothing(line: bytes) -> bool:
    """Whether the line is not worth quoting even where there is room."""
    return matches(_BOILERPLATE, line) or is_chatter(line)


def is_chatter(line: bytes) -> bool:
    """Whether the line adds nothing even to a message above it, as a ruler or a progress bar does not."""
    return matches(_CHATTER, line) or (matches(_PROGRESS, line) and not is_alarming(line))


def is_routine(line: bytes) -> bool:
    """Whether the line tells of work that went well. It is of interest only where that work was cut off."""
    return matches(_ROUTINE, line) and not is_alarming(line)


def is_vague(line: bytes) -> bool:
    """Whether the line says at most what failed, as `rake aborted!` does, and not why."""
    return len(telling_words(line)) < 2


def weight(line: bytes) -> int:
    """Weighs a line: 3 for a stated error, 2 for a complaint, 1 for any other, and 0 if it says nothing."""
    if matches(QUOTED, line) or matches(_BOILERPLATE, line):
        return 0
    if b"No test report files were found" in line or b": recipe for target " in line:
        return 1  # usually an effect
    stated = matches(_STATES_AN_ERROR, line)
    if not (stated or matches(_ALARMING, line)) or (not stated and matches(_WARNING, line)):
        return 1
    if not telling_words(line) and not matches(r"Killed", line):
        return 0
    return 3 if stated else 2


def telling_words(line: bytes) -> list[bytes]:
    """Returns the line's words, without those that any failure could have printed just as well."""
    words = (word.strip(b"!?*-_#+%`") for word in lasting_words(line).lower().split())
    return [word for word in words if len(word) > 1 and word not in _EMPTY_WORDS]
