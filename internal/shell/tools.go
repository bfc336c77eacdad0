package shell

// Every list here is lower case, with a space before and after each word.

// A tool row gives the kind of some programs, or of some of their subcommands.
// "a+b" is a subcommand of two words, and "--a" a flag anywhere among the
// arguments. The first matching row wins.
type tool struct {
	programs, verbs string
	kind            Kind
}

var tools = [...]tool{
	// Go
	{" go ", " test ", Test},
	{" go ", " build install ", Build},
	{" go ", " vet ", Lint},
	{" go ", " fmt fix ", Format},
	{" go ", " doc list env version ", Look},
	{" gotestsum ginkgo ", "", Test},
	{" golangci-lint staticcheck govulncheck revive ", "", Lint},
	{" gofmt goimports gofumpt ", "", Format},
	// Node
	{" jest vitest mocha ava tap karma ", "", Test},
	{" node tsx ", " --test ", Test},
	{" playwright cypress ng ", " test run ", Test},
	{" tsc tsgo vue-tsc svelte-check webpack rollup esbuild ", "", Build},
	{" vite next nuxt astro ng ", " build ", Build},
	{" eslint biome oxlint stylelint knip ", "", Lint},
	{" prettier ", "", Format},
	// Python
	{" pytest py.test unittest nose2 tox nox behave ", "", Test},
	{" manage.py django-admin ", " test ", Test},
	{" mypy pyright basedpyright pyre py_compile compileall ", "", Build},
	{" ruff ", " format ", Format},
	{" ruff flake8 pylint bandit ", "", Lint},
	{" black isort ", "", Format},
	// Rust
	{" cargo cross ", " test nextest t ", Test},
	{" cargo cross ", " build check b c ", Build},
	{" cargo ", " clippy ", Lint},
	{" cargo ", " fmt ", Format},
	{" rustc ", "", Build},
	// JVM
	{" mvn mvnw ", " install package clean+install clean+package ", Test},
	{" javac kotlinc scalac ", "", Build},
	{" ktlint detekt checkstyle ", "", Lint},
	// .NET and PowerShell
	{" dotnet ", " test vstest ", Test},
	{" dotnet ", " build publish ", Build},
	{" dotnet ", " format ", Format},
	{" msbuild ", "", Build},
	{" invoke-pester ", "", Test},
	{" invoke-scriptanalyzer ", "", Lint},
	{" set-content add-content out-file ", "", Write},
	// Ruby
	{" rspec cucumber ", "", Test},
	{" rubocop standardrb brakeman ", "", Lint},
	// Elixir
	{" mix ", " credo dialyzer sobelow ", Lint},
	// Swift
	{" swift ", " test ", Test},
	{" swift ", " build ", Build},
	{" swiftc ", "", Build},
	{" swiftlint ", "", Lint},
	{" swiftformat ", "", Format},
	// PHP, C, shell and the rest
	{" phpunit pest ctest bats prove busted ", "", Test},
	{" artisan ", " test ", Test},
	{" gcc g++ cc clang clang++ ", "", Build},
	{" phpstan psalm clang-tidy shellcheck hadolint actionlint markdownlint yamllint pre-commit ", "", Lint},
	{" docker podman ", " build compose+build ", Build},
	{" terraform tofu ", " validate ", Lint},
	{" patch ", "", Write},
	// Version control other than git, and code hosts
	{" jj hg svn sl ", " commit ci ", Commit},
	{" jj hg sl ", " push git+push ", Publish},
	{" gh glab ", " pr+create pr+merge mr+create mr+merge release+create ", Publish},
	{" gh glab ", "", Look},
}

// runners take the names of a project's own tasks, which the targets table reads.
const runners = " make gmake ninja cmake meson bazel bazelisk buck2 just task mise mage rake rails " +
	"npm pnpm yarn bun deno nx turbo lerna composer mvn mvnw gradle gradlew sbt lein ant " +
	"mix rebar3 gleam stack cabal dune forge zig dart flutter xcodebuild fastlane hatch poe invoke invoke-build "

var targets = [...]struct {
	words string
	kind  Kind
}{
	{" test tests spec specs e2e check checks verify validate ci precommit eunit runtest ", Test},
	{" build compile assemble typecheck type types tsc all ", Build},
	{" lint vet clippy analyze analyse eslint ", Lint},
	{" fmt format fix prettier ", Format},
}

const (
	// viewers only show things.
	viewers = " cat head tail less more bat ls tree find fd grep egrep rg ag sed awk cut sort uniq wc tr diff jq yq " +
		"stat file du which where type man strings xxd od nl column ps lsof " +
		"get-content get-childitem get-item test-path select-string select-object findstr dir "
	// filters exit 1 when nothing matches.
	filters = " grep egrep rg findstr "
	// silent commands say nothing about the work.
	silent = " cd pushd popd pwd echo printf export unset set source . true : sleep wait test [ mkdir date exit read " +
		"set-location write-host write-output out-null out-string if else foreach "
	// shells run a command line given as an argument.
	shells = " sh bash zsh dash fish pwsh powershell cmd "
	// installs are verbs whose operands name packages, not commands.
	installs = " install i add remove uninstall update upgrade get info show view search why "
)
