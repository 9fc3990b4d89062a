"""Hiding secrets in a line of text, by the name in front of them and by their shape."""

import re
from itertools import pairwise

MASK = "***"

_WORD = (
    r"(?:passw(?:or)?ds?|passphrases?|(?:store|key|pg|ssh)pass|secrets?|tokens?|credentials?|jwt"
    r"|(?:api|access|account|app|private|auth|secret|signing|license|encryption|master|deploy|subscription)"
    r"[ _.-]?keys?|client-key-data|dockerconfigjson)"
)
# These say too little alone: `PASS: 12`, `PWD=/w`, `sort(key=len)`.
_LAST_WORD = (
    r"(?:[_.-](?:pass|pwd?|psw|auth|creds|pat|dsn|webhook|webhook_url)|sonar\.login|art-api|session_?id"
    r"|(?<!primary)(?<!foreign)(?<!sort)[_-]keys?|(?-i:(?<=[a-z])P(?:ass|wd)))"
)
_NAME = rf"(?:{_WORD}(?:[_-][a-z0-9_]{{0,30}}|(?-i:[A-Z][A-Za-z]{{1,20}})|\d{{1,2}})?|{_LAST_WORD})"
_QUOTE = r"(?:\\?[\"']|&quot;)"
# A quotation may be cut short. The bracket that closes a test's parameters stays.
_VALUE = (
    r"(?:\\\"(?:[^\\]|\\[^\"])*+(?:\\\")?|\"(?:[^\"\\]|\\.)*+\"?|[ub]?'[^']*+'?|\[[^\]]*+\]\S*"
    r"|(?!\*\*\*[,;)](?: |$))[^\s=]\S*?(?=\]?(?:\s|$)))"
)
# People choose these, so they may hold spaces. The words run on to punctuation, an option, a path or a name.
_PHRASE_NAME = r"(?:passw(?:or)?ds?|passphrases?|secrets?|[_.-]p(?:ass|wd))"
_PHRASE = r"(?![ub]?['\"]|[\\=>\[])\S+?(?: ++(?![-|&>(]|\.?/|\S* ?=)\S+?)*(?=[,;\])]?(?:\s|$))"
_NO_COUNT_OR_PATH = r"(?!\d{1,5}\b|/|[A-Z]:\\|(?:true|false)\b)"
_NEXT_ARGUMENT = rf"(?:{_QUOTE}?, ?| +)"  # on a command line, or in a list of arguments
# How a message goes on after `could not read token: `.
_PROSE = (
    r"(?:(?:un)?expected|failed|invalid|missing|cannot|could|unable|error|permission|not?|the|is|was|for|get"
    r"|post|must|should|required|argument|option|[\w.]*(?:error|exception))\b:?(?: |$)"
)
_SHORT_OPTIONS = {
    "-p": r"mysql\w*|mariadb[\w-]*|login|sshpass|mongo\w*|7za?|twine|\w+-keychain",
    "-t": r"codecov",
    "/p": r"signtool",
    "-P": r"sqlcmd|bcp|(?:un)?zip|ipmitool|security import",
    "-a": r"redis-cli",
    "-w": r"ldap\w+",
    "-k": r"nuget|openssl|set-key-partition-list",
}

# Group 1 is kept.
_BY_NAME = (
    r"(\b(?:echo|printf) )[^|]{1,300}(?= \|.{0,200}(?:-stdin|--with-token|sudo -S|passphrase-fd|chpasswd))",
    r"(://)(?:[^/\s@]+|[^/\s@:]+:(?!\d+/)\S{1,200}?)(?:@[^/\s@]+)*(?=@)",
    rf"(?i)(\bauthorization{_QUOTE}?\s?[:=,]\s?{_QUOTE}?(?:\w+ )?|\bbearer )[^\s\"']{{6,}}",
    rf"(?i)(\bcookie{_QUOTE}?: {_QUOTE}?)\S+=[^\"']+",
    r"(?i)(://[^\s/]++(?:/[^\s/]++){0,8}?/(?:t|auth|[\w-]{0,20}(?:token|secret|key)s?)/)"
    r"(?=[\w-]{0,80}\d)[\w=-]{8,}+(?![.@])",  # in the path of an address, as conda has it
    rf"(?i)({_PHRASE_NAME}(?: ?= ?|: ++(?!{_PROSE}))|\b(?-i:[Pp]ass|pwd): ++{_NO_COUNT_OR_PATH}){_PHRASE}",
    rf"(?i)((?:{_QUOTE}p(?:ass|wd?){_QUOTE} ?(?::|=>)|\b(?-i:[Pp]ass|pwd):(?= )) *+)"
    rf"{_NO_COUNT_OR_PATH}{_VALUE}",
    rf"(?i)({_NAME}{_QUOTE}?\]?\s{{0,40}}(?:=>|[:?]=|=(?!=)|%3D| : )\s{{0,40}}){_VALUE}",
    rf"(?i)(\bpass=(?!\d{{1,5}}\b)|; ?pwd=|{_NAME}{_QUOTE}:\s{{0,40}}(?!{_PROSE})){_VALUE}",
    rf"(?i)((?<!unexpected )(?<!invalid ){_NAME}(?::\s{{1,40}}|:(?=[a-z]\S{{7}})| is (?=\S*\d)))"
    rf"(?!{_PROSE}){_VALUE}",
    rf"(?i)((?<![\w-])--?(?:[a-z_-]{{0,30}}(?:{_WORD}(?:-string)?|-key|-pass)|pass|pwd|auth|creds){_NEXT_ARGUMENT})"
    rf"(?!-|{_PROSE}){_VALUE}",
    rf"(?i)((?:\b(?:set|env|setenv|setx) \S{{0,80}}{_NAME}|\blogin \S+ password|aws_secret_access_key) +)"
    rf"(?!=){_VALUE}",
    rf"(?i)(<[\w:.-]{{0,40}}(?:{_NAME}|pass)(?: [^<>]{{0,80}})?>)(?:<!\[CDATA\[)?[^<]+",
    rf"(?i)({_NAME}{_QUOTE},? {_QUOTE}?value{_QUOTE}?[=:] ?){_VALUE}",
    # A quoted value after its name: `setPassword("x")`, `('token', 'x')`, `PASSWORD 'x'`.
    rf"(?i)((?<!unexpected )(?:{_WORD}(?:\(| |{_QUOTE}, ?)|identified by |SecureString (?:-String )?"
    rf"|auth(?:=\(|\()[\"'][^\"']{{0,64}}[\"'], ?|\"auth\": ?))(?=[\"'][^\s\"']{{6}}){_VALUE}",
    # A word with a digit in it is no prose.
    rf"(?i)((?:{_WORD}(?: provided)?:?|\b(?:pass|pwd):|vault login) )"
    r"(?=[a-z_-]{0,40}\d)[\w+=-]{8,}",
    r"(\bpass:(?=\S)|\bSignature=|api\.telegram\.org/bot|\bhtpasswd -\w*b\w* \S+ \S+ )[^\s/]+",
    r"((?:jdbc:oracle:\w+:|sqlplus (?:-\w+ )?)\w+/)[^\s@]+",
    r"(\w:)[^\s:@]{1,200}(?=@tcp\()",  # Go's address of a database
    r"(\b(?:smbclient|lftp)\b.{0,200}? -[Uu] ?[^\s%,]{1,64}[%,])\S+",
    r"(?i)([?&](?:sig|signature|x-amz-signature|key|auth)=)[^\s&]+",
    rf"((?<![\w-])(?:-u|--user|--proxy-user)(?:{_NEXT_ARGUMENT}|=)?{_QUOTE}?[^\s:]{{1,64}}:)[^\s]+",
    *(
        rf"(\b(?:{tools})\b.{{0,200}}?[\s\"']{option}(?:{_NEXT_ARGUMENT})?+)(?!-){_VALUE}"
        for option, tools in _SHORT_OPTIONS.items()
    ),
)
_BY_SHAPE = (
    r"()(?:gh[pousr]_|github_pat_)[\w.-]{16,}",  # an app's token holds a JWT, with its dots
    r"()(?:gl(?:pat|rt|dt|ptt|cbt)-|xox[a-z]-|xapp-|pypi-Ag|\bsk-|AIza|ya29\.|dckr_pat_|GOCSPX-|\bhv[sb]\."
    r"|\bSG\.|AGE-SECRET-KEY-|ATATT|AKCp)[\w.=-]{16,}",
    r"()(?:[sr]k_(?:live|test)_|whsec_|shp(?:at|ss|ca)_|do[opr]_v1_|sq[apu]_|rubygems_)[A-Za-z0-9]{16,}",
    r"()(?<![A-Za-z])(?:hf_|npm_|dapi|gsk_|r8_)[A-Za-z0-9]{30,}",
    r"()(?:AKIA|ASIA)[A-Z0-9]{16}",
    r"()(?<![A-Za-z])eyJ[\w-]{8,2000}+(?:\.[\w-]*+){1,4}",
    r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/webhooks/|webhook\.office\.com/)\S+",
    r"(PRIVATE KEY(?: BLOCK)?-----).+",
    r"(^\s*)[A-Za-z0-9+/]{64,}={0,2}$",  # a line of a key
)
_SECRETS = [re.compile(pattern) for pattern in (*_BY_SHAPE, *_BY_NAME)]
_LONG_WORD = re.compile(r"[A-Za-z0-9+/_-]{32,}={0,2}")
_ADDRESS = re.compile(r"://\S+")
_PART_OF_A_PATH = re.compile(r"(?<=/)[A-Za-z0-9_-]{16,}+(?=/)")


def mask(text: str) -> str:
    """Replaces whatever is named or shaped like a secret."""
    for pattern in _SECRETS:
        text = pattern.sub(rf"\1{MASK}", text)
    text = _ADDRESS.sub(lambda address: _PART_OF_A_PATH.sub(_masked_if_random, address[0]), text)
    return _LONG_WORD.sub(_masked_if_random, text)


def _masked_if_random(word: re.Match[str]) -> str:
    return MASK if _looks_random(word[0]) else word[0]


def _looks_random(word: str) -> bool:
    """Whether the word looks like random Base64.

    That changes between digits, capitals and small letters far more often than a name or a path.
    """
    kinds = ["9" if char.isdigit() else "A" if char.isupper() else "a" for char in word if char.isalnum()]
    if len(set(kinds)) < 3 or "_Z" in word[:3]:  # a commit id, or a C++ symbol
        return False
    changes = sum(one != other and one + other != "Aa" for one, other in pairwise(kinds))
    return changes > 0.3 * len(word) and min(kinds.count("A"), kinds.count("a")) > 0.2 * len(word)
