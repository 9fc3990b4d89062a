"""How compilers, linkers and build tools report a failure."""

from bot.triage.result import COMPILE, LINK
from bot.triage.rule import Kind, Rule, rules
from bot.triage.rules.network import NETWORK

_CONFIGURE = "the build could not be configured"
_DEPENDENCY = "a dependency cannot be installed"

_COMPILERS = [
    *rules(
        "build",
        COMPILE,
        r"[^\s:]:\d+(?::\d+)?: (?:fatal error|error|Error"
        r"|internal compiler error): ",  # gcc, clang, javac, mypy
        r"[^\s:]:\d+:\d+: (?:(?:schwerwiegender )?Fehler|erreur(?: fatale)?|errore|致命错误|错误|エラー"
        r"|ошибка) ?(?::|：)",
        r"\(\d+(?:,\d+)*\) ?: (?:fatal |catastrophic )?[Ee]rror(?: #[\w-]+)?: ",  # nvcc, clang-cl, D
        r"\.(?:cuh?|h|hpp)\(\d+\): error : ",  # nvcc under MSBuild
        r"\berror (?:[Cc]|CS|TS|FS|BC|CA|SA|RC|A)\d{4}\b ?:",  # MSVC, .NET, TypeScript
        r"\.(?:java|kt|groovy|scala):\[\d+,\d+\] ",  # Maven
        r"^\[(?:error|ERROR|Error)\] +\S+\.(?:scala|java):\d+",
        r"^e: \S+\.kts?:",
        r"^(?:vet: )?\S+\.go:\d+:\d+: (?:undefined|cannot |syntax error|.* not used|.* undefined|missing "
        r"|too many|not enough|invalid |unknown field|.* redeclared)",
        r"^\x22\S+\x22, line \d+(?:\.\d+: \d+-\d+ \([SU]\)|: [Ee]rror)",  # XL, Studio
        r"^(?:\S+/)?(?:cc1\w*|gcc|g\+\+|cc|c\+\+|clang(?:\+\+)?)(?:-\d+)?: (?:fatal )?error: ",
        r"^(?:nvcc|ptxas|nvlink) (?:fatal|error) +: ",
        r"^fatal error: (?:\S+: No such file or directory|'\S+' file not found|too many errors emitted)",
        r"^\S+\.[ehxy]rl:\d+(?::\d+)?: (?:syntax error|illegal |.* undefined|.* is unbound|head mismatch)",
        r"^\S+\.pyx:\d+:\d+: (?:undeclared|Cannot|Syntax|Expected)",
        r"^\S+\.tsx?:\d+:\d+ - error ",
        r"^(?:\S+ : )?Command line error D\d+",
        r"^\*\* \((?:Compile|Syntax|TokenMissing)Error\)",
        r"^(?:PHP )?Parse error: ",
        r"^(?:Module not found: (?:Error: |Can't resolve )|Type error: \S|RollupError: )",
        r"❌ +\S+:\d+:\d+: ",  # xcpretty
        r"^✘ \[ERROR\] ",  # esbuild
        r"^error (?:•|-) .*\.dart:\d+:\d+",
        specific=True,
        unless=r"(?:^|[ /])conftest\.c|linker command failed|command failed (?:due to signal|with exit)"
        r"|\[(?:WARNING|INFO|warn)\]|:\d+: [Ww]arning: |: error: (?:-\[|ld returned)|cannot find symbol$"
        r"|AssertionError",
    ),
    Rule(
        "build",
        COMPILE,
        r"^\S+\.[Ff](?:\d\d|or)?:\d+[.:][\d-]+:$",  # gfortran
        then=r"^(?:Fatal )?Error: ",
        shows=3,
        specific=True,
    ),
    Rule("build", COMPILE, r"^error: \S", then=r"\A *--> \S+\.rs:\d+", shows=1, specific=True),
    Rule("build", COMPILE, r"^File \x22\S+\.mli?\x22, lines? \d", then=r"^Error\b", shows=3, specific=True),
    # Which symbol it is stands further down.
    Rule("build", COMPILE, r"\.java:\d+: (?:error: )?cannot find symbol$", shows=3, specific=True),
    Rule("build", COMPILE, r"\.java:\[\d+,\d+\] (?:error: )?cannot find symbol$", shows=1, specific=True),
    *rules(
        "build",
        COMPILE,
        r"^error\[E\d+\]: ",
        r"\.hs:\d+:\d+(?:-\d+)?: error:(?: \[.*\])?$",
        r"^(?:\d+\. )?ERROR in \S+\.\w+",  # webpack, Eclipse
        r"^-- (?:\[E\d+\] )?[\w ]*Error: \S+\.scala:\d+",
        specific=True,
        shows=1,
    ),
    *rules(
        "build",
        LINK,
        r"(?:undefined reference to|multiple definition of) (?:[`'\x22]|‘|symbol )",
        r"\b(?:ld|lld|lld-link|ld\.\w+)(?:-\d+)?: (?:error: |fatal: |cannot find "
        r"|(?:library|framework) (?:'.*' )?not found|.*relocation )",
        r"\berror LNK\d{4}: ",
        r"\bld: \d+-\d+ ERROR: ",
        r"relocation truncated to fit",
        specific=True,
        unless=r"LNK1120|warning: ",
    ),
    Rule("build", LINK, r"^(?:Undefined symbols for architecture|duplicate symbol )", shows=1, specific=True),
    *rules(
        "build",
        COMPILE,
        r"^(?:COMPILATION ERROR|Failed to compile\.|Error compiling Cython file)",
        r"(?:Compilation (?:failure|failed)\b|Compile failed; see)",
        r"^FAIL\s+\S+ \[build failed\]",
        r"^Failing due to -Werror",  # GHC
        r"(?:all|some) warnings being treated as errors",
        r"^error: warnings found and -Werror specified",
    ),
]

_BUILD_TOOLS = [
    Rule(
        "build",
        _CONFIGURE,
        r"^CMake Error\b",
        shows=2,
        specific=True,
        unless=r"(?i)download|gitclone|RunTests",
    ),
    *rules(
        "build",
        _CONFIGURE,
        r"^configure: error: ",
        r"meson\.build:\d+:\d+: ERROR: ",
        r"\*\*\* (?:No rule to make target|No targets|missing separator)",
        r"^ninja: error: ",
        r"^\S*(?:[Mm]akefile\S*|\.mk):\d+: \*\*\* .*Stop\.$",
        r"(?i:dockerfile parse error)",
        r"failed to (?:calculate checksum of ref|compute cache key).*(?:not found|no such file)",
        r"failed to (?:solve|build).*(?:failed to read dockerfile|target stage \S+ could not be found"
        r"|failed to parse stage name|base name \S+ should not be blank|circular dependency detected)",
        r"^(?:COPY|ADD) failed: .*(?:no such file|not found|no source files)",
        r"(?:there is no POM in this directory|Unknown lifecycle phase \x22|No plugin found for prefix '"
        r"|Child module \S+ of \S+ does not exist|\bMSB(?:1003|1009|4019|3202|3644): |error NETSDK\d+: )",
        r"^go: (?:go\.mod requires go |errors parsing go\.mod|updates to go\.mod needed"
        r"|inconsistent vendoring)",
        r"^(?:Non-parseable POM|'\S+' for \S+ is missing\. @ line)",
        r"^ERROR: \S+/BUILD(?:\.bazel)?:\d+:\d+: (?:no such|undeclared|missing input)",
        r"^error: (?:File not found: |Bad file: |Installed \(but unpackaged\))",
        specific=True,
        unless=r"target .(?:dist)?clean|configure: error: in ",
    ),
    *rules(
        "build",
        "the pipeline script is broken",
        r"^(?:WorkflowScript|Jenkinsfile|\S+\.groovy): \d+: ",
        r"(?:No such DSL method '|groovy\.lang\.Missing(?:Property|Method)Exception: "
        r"|Scripts not permitted to use)",
        specific=True,
    ),
    Rule(
        "build",
        "the pipeline script is broken",
        r"^(?:Caused: )?java\.(?:lang\.(?:NullPointer|IllegalArgument|ClassCast)"
        r"|io\.NotSerializable)Exception\b",
        then=r"\A.*(?:org\.codehaus\.groovy\.|jboss\.marshalling\.|workflow\.cps\.DSL|structs\.describable)",
        specific=True,
    ),
    *rules(
        "build",
        _DEPENDENCY,
        r"^npm (?:ERR!|error) (?:code (?:ERESOLVE|ETARGET|E404|EUSAGE)|notarget No matching"
        r"|404 +'\S+' is not)",
        r"^error (?:Couldn't find (?:any versions|package)|Your lockfile needs|\S+ The engine )",
        r"(?:ResolutionImpossible|have conflicting dependencies|UnsatisfiableError|ResolvePackageNotFound"
        r"|PackagesNotFoundError|version solving failed)",
        r"Could not find a version that satisfies .*\(from versions: \d",
        r"^ERROR: Package '\S+' requires a different Python",
        r"^\[ERROR\] .*(?:Could not find artifact|Failure to find) ",
        r"^(?:Bundler could not find compatible versions|Could not find gem '|Bundler::GemNotFound: )",
        r"^(?:Cannot resolve (?:project dependencies|target definition):$"
        r"|Missing requirement: .* requires ')",
        r"^error: (?:failed to select a version|no matching package named)",
        r"(?:^No matching package to install: |nothing provides \S+.* needed by)",
        r"(?:missing go\.sum entry|: unknown revision \S|cannot find package \x22)",
        r"\berror NU(?:110\d|120\d|160\d): ",
        r"ERR_PNPM_(?:OUTDATED_LOCKFILE|NO_MATCHING_VERSION|PEER_DEP_ISSUES|UNSUPPORTED_ENGINE)",
        r"(?:The lockfile would have been modified|pyproject\.toml changed significantly"
        r"|No solution found when)",
        r"CocoaPods could not find compatible versions",
    ),
    Rule("build", _DEPENDENCY, r"^Your requirements could not be resolved", shows=3),  # Composer
]

# Where the author's code made a library's template fail.
_DETAILS = rules(
    "build",
    COMPILE,
    r":\d+: +(?:required|instantiated) from here$",
    r":\d+: note: in instantiation of .* requested here$",
    r"\(\d+(?:,\d+)?\): (?:note|message) ?: see reference to .* being compiled",
    kind=Kind.DETAIL,
    unless=r"^/usr/|/include/c\+\+/|\\MSVC\\|/(?:third_?party|3rdparty)/",
)

_HINTS = [
    Rule(
        "build",
        "the build tool failed",
        r"^\* What went wrong:$",
        Kind.EFFECT,
        unless_then=r"Process 'command |OutOfMemoryError|Java heap space|daemon disappeared|failing tests"
        rf"|\A.*(?:[Dd]aemon|[Tt]imeout|Could not (?:GET|HEAD|download)|{NETWORK})",
        shows=4,
    ),
    Rule(
        "build",
        "the build tool failed",
        r"Failed to execute goal \S+:\S+",
        Kind.EFFECT,
        # These run other programs, or talk to servers.
        unless=rf"{NETWORK}|goal \S*(?:surefire|failsafe|exec|antrun|invoker|frontend"
        r"|deploy|release|docker|jib|sonar|nexus|scm|wagon|cargo|tomcat|jetty|liquibase|flyway|clean|:run\b)",
    ),
    Rule("build", COMPILE, r"^Error: \S", Kind.HINT, then=r"\A *on line \d+\S* of \S+\.s[ac]ss", shows=1),
    Rule(
        "build",
        "the change breaks an interface",
        r"(?:Binary compatibility check failed|^\[error\] .*mimaReportBinaryIssues|\[API ERROR\] )",
        Kind.HINT,
    ),
    *rules(
        "build",
        COMPILE,
        r"^(?:E +)?(?:(?:Css)?Syntax|Indentation|Tab)Error: ",
        r"^(?:Error: Invalid CSS after|SassError: |! LaTeX Error: |! Undefined control sequence)",
        r"^syntax error at \S+ line \d+",
        r"^\S+\.rb:\d+: syntax error",
        r"^\S+\.proto:\d+:\d+: [^w]",
        r"Rollup failed to resolve import",
        r"\.\w+(?:\(\d+\) ?:|\x22,\d+) +(?:Fatal e|E)rror ?(?:\[\w+\]|\d+):",  # IAR, PC-lint
        kind=Kind.HINT,
        unless=r"JSON",
    ),
    *rules(
        "build",
        "the build tool failed",
        r"^(?:g?make\S*: )?\*\*\* \[.*\.(?:o|lo|obj|a|la|so|dylib|dll|exe|elf|jar|dir/all)\] "
        r"(?:Error|Fehler|Erreur|错误|エラー|Ошибка)",
        r"^\S+:\d+: recipe for target '.*\.(?:o|lo|obj|a|so)' failed",
        r"^(?:ninja: build stopped: subcommand failed|FAILED: (?:\[code=\d+\] )?\S+\.(?:o|obj|so|a)\b)",
        r"(?:ld returned \d exit status|linker command failed|\berror MSB\d{4}: |fatal error [UD]\d{4})",
        r"^(?:-- Configuring incomplete|\*\* (?:TEST )?BUILD FAILED|Build FAILED\.|gyp ERR! build error)",
        r"^(?:gyp ERR! configure error|scons: \*\*\* \["
        r"|The build failed\. (?:Please f|F)ix the build errors)",
        r"^ERROR: \S+/BUILD(?:\.bazel)?:\d+:\d+: (?:Compiling|Linking|C\+\+ compilation) ",
        r"^error: (?:[Cc]ould not compile |failed to run custom build|command '.*' failed with exit)",
        r"^(?:ERROR: )?Failed (?:building wheel|to build) ",
        r"Execution failed for task '\S*:(?:compile|lint|checkstyle|spotless|javadoc)",
        r"^(?:error: metadata-generation-failed|× .* did not run successfully|Build failed with \d+ errors?)",
        r"^(?:> Build (?:failed because of webpack errors|error occurred)|webpack .*compiled with \d+ error)",
        r"^BUILD FAILED(?::|$)",  # Ant
        r"^error: Bad exit status from .*\(%(?:prep|build|install)\)",
        r"^ERROR: Build failed for targets? '(?:all|default|[\w -]*images?)\b",  # OpenJDK
        r"^g?make\[\d+\]: \*\*\* .*: .*\.  Stop\.$",
        r"^(?:error: aborting due to |error during build:|CMake Generate step failed)",
        r"^(?:ERROR: (?:compilation|configuration) failed for package|A problem occurred evaluating )",
        kind=Kind.EFFECT,
    ),
    *rules(
        "build",
        _DEPENDENCY,
        r"(?:No matching distribution found for|Could not find a version that satisfies)",
        r"(?:Could not resolve (?:dependencies for|all \w+ for)|unresolved dependency: "
        r"|Non-resolvable parent POM)",
        r"^E: (?:Unable to locate package|Unable to correct problems|Package '\S+' has no installation)",
        r"^(?:An error occurred while installing \S+ \(|error: Failed build dependencies)",
        r"^(?:No match for argument: |Error: Unable to find a match: |Failed to resolve the transaction)",
        r"^Packages? required but not available: ",
        kind=Kind.EFFECT,
        unless=NETWORK,
    ),
]

RULES = [*_COMPILERS, *_BUILD_TOOLS, *_DETAILS, *_HINTS]
