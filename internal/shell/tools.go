package shell

// Every word here is lower case, but for flags.

type words = []string

// A tool row gives the kind of some programs, or of some of their subcommands.
// "a+b" is a subcommand of two words, and "--a" a flag anywhere among the
// arguments. The first matching row wins.
type tool struct {
	programs, verbs words
	kind            Kind
}

var tools = [...]tool{
	// Go
	{words{"go"}, words{"test"}, Test},
	{words{"go"}, words{"build", "install"}, Build},
	{words{"go"}, words{"vet"}, Lint},
	{words{"go"}, words{"fmt", "fix"}, Format},
	{words{"go"}, words{"doc", "list", "env", "version"}, Look},
	{words{"gotestsum", "ginkgo"}, nil, Test},
	{words{"golangci-lint", "staticcheck", "govulncheck", "revive"}, nil, Lint},
	{words{"gofmt", "goimports", "gofumpt"}, nil, Format},
	// Node
	{words{"jest", "vitest", "mocha", "ava", "tap", "karma"}, nil, Test},
	{words{"node", "tsx"}, words{"--test"}, Test},
	{words{"playwright", "cypress", "ng"}, words{"test", "run"}, Test},
	{words{"tsc", "tsgo", "vue-tsc", "svelte-check", "webpack", "rollup", "esbuild"}, nil, Build},
	{words{"vite", "next", "nuxt", "astro", "ng"}, words{"build"}, Build},
	{words{"eslint", "biome", "oxlint", "stylelint", "knip"}, nil, Lint},
	{words{"prettier"}, nil, Format},
	// Python
	{words{"pytest", "py.test", "unittest", "nose2", "tox", "nox", "behave"}, nil, Test},
	{words{"manage.py", "django-admin"}, words{"test"}, Test},
	{words{"mypy", "pyright", "basedpyright", "pyre", "py_compile", "compileall"}, nil, Build},
	{words{"ruff"}, words{"format"}, Format},
	{words{"ruff", "flake8", "pylint", "bandit"}, nil, Lint},
	{words{"black", "isort"}, nil, Format},
	// Rust
	{words{"cargo", "cross"}, words{"test", "nextest", "t"}, Test},
	{words{"cargo", "cross"}, words{"build", "check", "b", "c"}, Build},
	{words{"cargo"}, words{"clippy"}, Lint},
	{words{"cargo"}, words{"fmt"}, Format},
	{words{"rustc"}, nil, Build},
	// JVM
	{words{"mvn", "mvnw"}, words{"install", "package", "clean+install", "clean+package"}, Test},
	{words{"javac", "kotlinc", "scalac"}, nil, Build},
	{words{"ktlint", "detekt", "checkstyle"}, nil, Lint},
	// .NET and PowerShell
	{words{"dotnet"}, words{"test", "vstest"}, Test},
	{words{"dotnet"}, words{"build", "publish"}, Build},
	{words{"dotnet"}, words{"format"}, Format},
	{words{"msbuild"}, nil, Build},
	{words{"invoke-pester"}, nil, Test},
	{words{"invoke-scriptanalyzer"}, nil, Lint},
	{words{"set-content", "add-content", "out-file"}, nil, Write},
	// Ruby
	{words{"rspec", "cucumber"}, nil, Test},
	{words{"rubocop", "standardrb", "brakeman"}, nil, Lint},
	// Elixir
	{words{"mix"}, words{"credo", "dialyzer", "sobelow"}, Lint},
	// Swift
	{words{"swift"}, words{"test"}, Test},
	{words{"swift"}, words{"build"}, Build},
	{words{"swiftc"}, nil, Build},
	{words{"swiftlint"}, nil, Lint},
	{words{"swiftformat"}, nil, Format},
	// PHP, C, shell and the rest
	{words{"phpunit", "pest", "ctest", "bats", "prove", "busted"}, nil, Test},
	{words{"artisan"}, words{"test"}, Test},
	{words{"gcc", "g++", "cc", "clang", "clang++"}, nil, Build},
	{words{"phpstan", "psalm", "clang-tidy", "shellcheck", "hadolint", "actionlint", "markdownlint", "yamllint",
		"pre-commit"}, nil, Lint},
	{words{"docker", "podman"}, words{"build", "compose+build"}, Build},
	{words{"docker", "podman", "kubectl"}, words{"logs", "compose+logs"}, Look},
	{words{"terraform", "tofu"}, words{"validate"}, Lint},
	{words{"patch"}, nil, Write},
	// Version control other than git, and code hosts
	{words{"jj", "hg", "svn", "sl"}, words{"commit", "ci"}, Commit},
	{words{"jj", "hg", "sl"}, words{"push", "git+push"}, Publish},
	{words{"gh", "glab"}, words{
		"pr+create", "pr+merge", "pr+ready", "pr+edit", "mr+create", "mr+merge", "release+create", "issue+create",
		"issue+close",
	}, Publish},
	{words{"gh", "glab"}, words{"run+watch", "run+view", "pr+checks", "ci+status", "ci+trace"}, Run},
	{words{"gh", "glab"}, words{"pr+view", "mr+view"}, Tidy},
	{words{"gh", "glab"}, nil, Look},
	// Questions to a package registry, to which "not found" is an answer
	{words{"npm", "pnpm", "yarn", "brew", "pip", "cargo", "gem"}, words{
		"view", "info", "show", "search", "list", "ls", "why", "outdated", "whoami",
	}, Look},
}

// runners take the names of a project's own tasks, which the targets table reads.
var runners = words{
	"make", "gmake", "ninja", "cmake", "meson", "bazel", "bazelisk", "buck2", "just", "task", "mise", "mage",
	"rake", "rails", "npm", "pnpm", "yarn", "bun", "deno", "nx", "turbo", "lerna", "composer", "mvn", "mvnw",
	"gradle", "gradlew", "sbt", "lein", "ant", "mix", "rebar3", "gleam", "stack", "cabal", "dune", "forge",
	"zig", "dart", "flutter", "xcodebuild", "fastlane", "hatch", "poe", "invoke", "invoke-build",
}

var targets = [...]struct {
	names words
	kind  Kind
}{
	{words{"test", "tests", "spec", "specs", "e2e", "check", "checks", "verify", "validate", "ci", "precommit", "eunit",
		"runtest"}, Test},
	{words{"build", "compile", "assemble", "typecheck", "type", "types", "tsc", "all"}, Build},
	{words{"lint", "vet", "clippy", "analyze", "analyse", "eslint"}, Lint},
	{words{"fmt", "format", "fix", "prettier"}, Format},
}

var (
	// viewers only show things.
	viewers = words{
		"cat", "head", "tail", "less", "more", "bat", "ls", "tree", "find", "fd", "grep", "egrep", "rg", "ag", "sed",
		"awk", "cut", "sort", "uniq", "wc", "tr", "diff", "jq", "yq", "stat", "file", "du", "which", "where", "type",
		"man", "strings", "xxd", "od", "nl", "column", "ps", "lsof",
		"journalctl", "get-content", "get-childitem", "get-item",
		"test-path", "select-string", "select-object", "findstr", "dir",
	}
	// quoters are the viewers that print a file's text, and scripted those of them whose first operand is a script.
	quoters = words{
		"cat", "head", "tail", "less", "more", "bat", "nl", "cut", "sort", "get-content", "grep", "egrep", "rg", "sed",
		"awk", "jq", "yq",
	}
	scripted = words{"sed", "awk", "jq", "yq"}
	// filters exit 1 when nothing matches.
	filters = words{"grep", "egrep", "rg", "findstr"}
	// silent commands say nothing about the work.
	silent = words{
		"cd", "pushd", "popd", "pwd", "echo", "printf", "export", "unset", "set", "source", ".", "true", ":",
		"sleep", "wait", "test", "[", "mkdir", "date", "exit", "read", "set-location", "write-host", "write-output",
		"out-null", "out-string", "if", "else", "foreach",
	}
	// selectingFlags make a runner run only some of its tests.
	selectingFlags = words{
		"-run", "-k", "-t", "-g", "-R", "-Dtest", "--filter", "--grep", "--test", "--tests", "--lf", "--last-failed",
	}
	// listingFlags make a runner name or compile its tests, and run none.
	listingFlags = words{"--collect-only", "--co", "--listTests", "--list", "-list", "--list-tests", "--no-run"}
	// checkFlags make a formatter report and not rewrite.
	checkFlags = words{"--check", "--check-only", "--verify-no-changes", "--lint"}
	// handlers take the names of files or programs, and run none of them.
	handlers = words{
		"rm", "rmdir", "unlink", "trash", "mv", "cp", "ln", "touch", "chmod", "chown", "tar", "zip", "unzip", "rsync",
		"scp", "kill", "pkill", "killall", "pgrep", "whereis", "hash", "realpath", "readlink", "basename", "dirname",
		"open", "code", "vi", "vim", "nano", "del", "remove-item", "move-item", "copy-item", "new-item", "get-command",
	}
	// launchers run the file that is their argument.
	launchers = words{
		"node", "tsx", "ts-node", "bun", "deno", "python", "py", "ruby", "perl", "php", "elixir", "lua",
		"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd", "env", "sudo", "time", "nice", "exec", "npx",
	}
	// shells run a command line given as an argument.
	shells = words{"sh", "bash", "zsh", "dash", "fish", "pwsh", "powershell", "cmd"}
	// installs are verbs whose operands name packages, not commands.
	installs = words{
		"install", "i", "add", "remove", "uninstall", "update", "upgrade", "get", "info", "show", "view", "search",
		"why",
	}
)
