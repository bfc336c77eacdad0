package shell

import (
	"slices"
	"strings"
	"testing"
)

var kinds = map[string]Kind{
	"go test ./... 2>&1 | tail -20":                     Test | Look,
	"cd web && npm run test:unit":                       Test,
	"pnpm --filter api lint":                            Lint,
	"yarn typecheck":                                    Build,
	"bun run lint:fix":                                  Format,
	"npx vitest@2 run":                                  Test,
	"node --import tsx --test src":                      Test,
	"node scripts/seed.js":                              Run,
	"npx prettier --check .":                            Lint,
	"cargo fmt --all -- --check":                        Lint,
	"npm install jest":                                  Run,
	"python3 -B -m unittest":                            Test,
	"uv run --frozen pytest -x":                         Test,
	"pip install pytest":                                Run,
	"python manage.py test":                             Test,
	"python scripts/report.py":                          Run,
	"ruff format . && ruff check .":                     Format | Lint,
	"cargo +nightly clippy --all":                       Lint,
	"cargo nextest run":                                 Test,
	"./gradlew :app:testDebugUnitTest":                  Test,
	`.\gradlew.bat build`:                               Build,
	"mvn -q clean install":                              Test,
	"dotnet test App.sln":                               Test,
	"bundle exec rspec spec/cart_spec.rb":               Test,
	"bin/rails test":                                    Test,
	"MIX_ENV=test mix test":                             Test,
	"mix credo --strict":                                Lint,
	"swift build":                                       Build,
	"xcodebuild -scheme App test":                       Test,
	"make -C src check":                                 Test,
	"just lint":                                         Lint,
	"./scripts/run-tests.sh":                            Test,
	"bash scripts/test.sh":                              Test,
	"timeout 60 go test ./...":                          Test,
	"docker compose exec app pytest":                    Test,
	`sudo bash -c "cd x && cargo test"`:                 Test,
	`pwsh -NoProfile -Command "Invoke-Pester"`:          Test,
	"Set-Location src; if ($?) { dotnet build }":        Build,
	"git commit -m @'\ngo test (it's fine)\n'@":         Commit,
	"git -C repo commit -m \"$(cat <<'E'\nmake\nE\n)\"": Commit,
	"git add -A && git commit -m x && git push":         Tidy | Commit | Publish,
	"git commit --dry-run":                              Look,
	"gh pr create --fill":                               Publish,
	"git checkout -- a.go":                              Discard,
	"git checkout -b next":                              Tidy,
	"git restore --staged a.go":                         Tidy,
	"echo 'git commit -m x'":                            0,
	"grep -rn 'go test' .":                              Look,
	"which pytest":                                      Look,
	"cat > a.go <<'E'\ngit commit\nE":                   Look | Write,
	"sed -i 's/a/b/' a.go":                              Write,
	"ls > /dev/null":                                    Look,
	"python3 - <<'E'\nopen('a', 'w')\nE":                Run | Write,
}

func TestKinds(t *testing.T) {
	for line, want := range kinds {
		if got := Read(line, "", false).Tried; got != want {
			t.Errorf("%q: tried %011b; want %011b", line, got, want)
		}
	}
}

// outputs are what each tool prints when it fails and when it passes.
var outputs = []struct{ command, red, green string }{
	{"go test", "--- FAIL: TestA (0.00s)\nFAIL", "ok  \tshop\t0.1s"},
	{"go build", "./a.go:3:2: undefined: total", ""},
	{"npx jest", "Tests:       1 failed, 4 passed, 5 total", "Error: logged on purpose\nTests:       5 passed, 5 total"},
	{"npx vitest", " Tests  \x1b[31m2 failed\x1b[0m | 3 passed (5)", " Tests  5 passed (5)"},
	{"npx mocha", "  3 passing (9ms)\n  1 failing", "  4 passing (9ms)"},
	{"bun test", " 4 pass\n 1 fail", " 5 pass\n 0 fail"},
	{"npm test", "# pass 4\n# fail 1", "# pass 5\n# fail 0"},
	{"node --test", "ℹ pass 2\nℹ fail 1", "ℹ pass 3\nℹ fail 0"},
	{"tsc", "a.ts(1,2): error TS2304: Cannot find name 'x'.", ""},
	{"eslint .", "✖ 3 problems (2 errors, 1 warning)", "✖ 3 problems (0 errors, 3 warnings)"},
	{"pyright", "2 errors, 0 warnings, 0 informations", "0 errors, 1 warning, 0 informations"},
	{"tox", "  evaluation failed :( (3.3 seconds)", "  congratulations :) (3.3 seconds)"},
	{"pre-commit run -a", "ruff........Failed", "ruff........Passed"},
	{"pytest", "==== 1 failed, 2 passed in 0.12s ====", "Traceback (most recent call last):\n==== 3 passed in 0.12s ===="},
	{"python -m unittest", "FAILED (failures=1)", "Ran 1 test in 0.0s\n\nOK"},
	{"mypy .", "Found 2 errors in 1 file (checked 3 source files)", "Success: no issues found in 3 source files"},
	{"cargo test", "test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"},
	{"cargo build", "error[E0425]: cannot find value `x`", "warning: unused variable\n    Finished `dev` profile"},
	{"mvn test", "[INFO] BUILD FAILURE", "[INFO] Tests run: 3, Failures: 0, Errors: 0\n[INFO] BUILD SUCCESS"},
	{"sbt test", "Tests run: 3, Failures: 1, Errors: 0, Skipped: 0", "Tests run: 3, Failures: 0, Errors: 0, Skipped: 1"},
	{"sbt compile", "[error] one error found", "[success] Total time: 2 s"},
	{"bazel test //...", "Executed 1 out of 1 test: 1 fails locally.", "Executed 1 out of 1 test: 1 test passes."},
	{"gradle test", "BUILD FAILED in 3s", "BUILD SUCCESSFUL in 3s"},
	{"dotnet test", "Failed!  - Failed:     1, Passed:     2", "Passed!  - Failed:     0, Passed:     3"},
	{"dotnet test", "Test summary: total: 4, failed: 1, succeeded: 3, skipped: 0", "Test summary: total: 4, failed: 0, succeeded: 4, skipped: 0"},
	{"dotnet build", "    0 Warning(s)\n    2 Error(s)", "    1 Warning(s)\n    0 Error(s)"},
	{"rspec", "5 examples, 1 failure", "5 examples, 0 failures"},
	{"rubocop", "3 files inspected, 2 offenses detected", "3 files inspected, no offenses detected"},
	{"mix credo", "95 mods/funs, found 1 code readability issue.", "95 mods/funs, found no issues."},
	{"markdownlint .", "docs/a.md:7:81 error MD013/line-length", "Linting: 3 file(s)"},
	{"mix test", "1 doctest, 9 tests, 2 failures", "1 doctest, 9 tests, 0 failures"},
	{"swift test", "Executed 4 tests, with 1 failure (0 unexpected) in 0.1 seconds", "Executed 4 tests, with 0 failures (0 unexpected) in 0.1 seconds"},
	{"swift test", "✘ Test run with 4 tests failed after 0.002 seconds with 1 issue.", "✔ Test run with 4 tests passed after 0.002 seconds."},
	{"flutter test", "00:02 +3 -1: Some tests failed.", "00:02 +4: All tests passed!"},
	{"zig build test", "Build Summary: 1/3 steps succeeded; 1 failed", "Build Summary: 3/3 steps succeeded"},
	{"make test", "make[1]: *** [Makefile:3: test] Error 1", "retried after 3 errors from the mock server"},
	{"Invoke-Pester", "Tests Passed: 4, Failed: 1, Skipped: 0", "Tests Passed: 5, Failed: 0, Skipped: 0"},
}

func TestFailuresBehindAPipe(t *testing.T) {
	for _, test := range outputs {
		if red := Read(test.command+" | tail", test.red, false); red.Broke == 0 || red.Failure == "" || red.Did&Check != 0 {
			t.Errorf("%s: %q read as %+v", test.command, test.red, red)
		}
		if green := Read(test.command+" | tail", test.green, false); green.Broke != 0 || green.Did&Check == 0 {
			t.Errorf("%s: %q read as %+v", test.command, test.green, green)
		}
	}
}

func TestExitCodes(t *testing.T) {
	for _, test := range []struct {
		line, output string
		did, broke   Kind
	}{
		{"grep total a.go", "Exit code 1", 0, 0},
		{"go test ./... | grep FAIL", "Exit code 1", Test | Look, 0},
		{"pytest", "Exit code 127\nbash: pytest: command not found", 0, 0},
		{"cd web && npm test", "Exit code 1\nbash: line 1: cd: web: No such file or directory", 0, 0},
		{"make lint", "Exit code 1\nsomething unusual", 0, Lint},
		{"python a.py", "Exit code 1\nTraceback (most recent call last):\nKeyError: 'a'", 0, Run},
		{"git commit -m x", "Exit code 1\nnothing to commit, working tree clean", 0, 0},
		{"git commit -m x", "Exit code 1\nhusky - pre-commit script failed", 0, Lint},
		{"git commit -m x && git push", "Exit code 1\n[main (root-commit) 1a2b3c4] x\n ! [rejected] main", Commit, 0},
	} {
		if got := Read(test.line, test.output, true); got.Did != test.did || got.Broke != test.broke {
			t.Errorf("%q with %q: did %b, broke %b; want %b, %b", test.line, test.output, got.Did, got.Broke, test.did, test.broke)
		}
	}
}

func TestWholeSuite(t *testing.T) {
	for line, want := range map[string]bool{
		"go test ./... -count=1": true, "npm test 2>&1 | tail": true, "cd web && pytest -q": true, "pytest tests/": true, "./scripts/test.sh": true,
		"go test ./cart": false, "go test ./... -run=Total": false, "pytest tests/test_cart.py": false, "cargo test cart::total": false, "go build ./...": false,
		"timeout 60 uv run pytest": true, "cargo test parses_empty": false, "npm test -- login": false, "mvn test -Dtest=Cart": false, "pytest --lf": false,
	} {
		if got := Read(line, "", false).WholeSuite; got != want {
			t.Errorf("%s: got %t", line, got)
		}
	}
}

func TestCommitsAndFiles(t *testing.T) {
	if got := Read("git commit -qm x", "", false); got.Did != Commit {
		t.Errorf("a quiet commit read as %+v", got)
	}
	if got := Read("git commit -m x | tail", "nothing to commit", false); got.Did&Commit != 0 {
		t.Errorf("an empty commit read as %+v", got)
	}
	if got := Read("git commit -m x", "[main 1a2b3c4] Fix the Error: case", false); got.Commit != "[main 1a2b3c4] Fix the Error: case" || got.Broke != 0 {
		t.Errorf("a commit read as %+v", got)
	}
	if got := Read("echo a >> b.txt; cd src; sed -i s/a/b/ c.go; ls > /tmp/x", "", false).Files; !slices.Equal(got, []string{"b.txt", "src/c.go"}) {
		t.Errorf("files = %q", got)
	}
}

func TestWhichFilesAnOutputShows(t *testing.T) {
	for line, want := range map[string]struct {
		shown     string
		firstLine int
	}{
		"cat a.go":                          {"a.go", 1},
		"cat a.go b.go 2>/dev/null":         {"a.go b.go", 0},
		"cat a.go *.md":                     {"a.go", 0},
		"cd src && cd ../lib && head -20 a": {"lib/a", 1},
		"cd ~/tree && head -n 5 a":          {"~/tree/a", 1},
		"sed -n '3,9p;20p' a":               {"a", 0},
		"sed -n '40,$p' /etc/app.conf":      {"/etc/app.conf", 40},
		"(cd web && make); cat a":           {"a", 0},
		"cat a | head -3":                   {"a", 0},
		"grep -n -A 3 total a.go":           {"a.go", 0},
		"cat -n a.go":                       {"a.go", 0},
		"sed -n '/^func/,/^}/p' a.go":       {"a.go", 0},
		"cd web; cd -; cat a":               {},
		"export KEY=$(cat key.pem)":         {},
		"ssh box cat a.go":                  {},
		"wc -l a.go":                        {},
		"cat > a.go <<'E'\npackage shop\nE": {},
	} {
		if got := Read(line, "", false); strings.Join(got.Shown, " ") != want.shown || got.FirstLine != want.firstLine {
			t.Errorf("%s: got %v from line %d", line, got.Shown, got.FirstLine)
		}
	}
}

func TestWhatRunsNoTestIsNoPass(t *testing.T) {
	for line, output := range map[string]string{
		"rm tests/tax.test.ts": "", "rm -f spec/tax_spec.rb": "", "sudo rm test.sh": "", "unlink ./test.sh": "", "git rm tests/tax.test.ts": "",
		"mv a.ts tax.test.ts": "", "touch tests/test_tax.py": "", "chmod +x scripts/test.sh": "", "pkill -f vitest": "", "command -v pytest": "/bin/pytest",
		"some-editor tax.test.ts": "", "pytest --collect-only": "12 tests collected", "cargo test --no-run": "",
		"go test ./tax -run Nope": "ok  \tshop/tax\t0.1s [no tests to run]", "python -m unittest": "Ran 0 tests in 0.000s\n\nOK",
	} {
		if got := Read(line, output, false); got.Did&Check != 0 {
			t.Errorf("%s: %+v", line, got)
		}
	}
	for line, output := range map[string]string{
		"node tax.test.js": "", "python3.12 test_tax.py": "", "go test ./...": "?   \tshop\t[no test files]\nok  \tshop/tax\t0.1s",
	} {
		if got := Read(line, output, false); got.Did != Test {
			t.Errorf("%s: %+v", line, got)
		}
	}
}

func TestAnOutcomeIsCertainOnlyByAnExitCodeOrAStatement(t *testing.T) {
	for _, test := range []struct {
		line, output string
		unconfirmed  bool
	}{
		{"cd web && tsc && echo fine", "fine", false}, {"(cd web; tsc)", "", false}, {"cat a | tsc", "", false}, {"ls | wc -l; tsc", "", false},
		{"tsc | tail", "", true}, {"tsc; echo done", "done", true}, {"tsc || true", "", true}, {"tsc &", "", true}, {"bash -c 'tsc' | tail", "", true},
		{"if true; then tsc; fi; ls", "", true}, {"pytest | tail", "3 passed in 0.1s", false}, {"pytest | tail", "1 failed in 0.1s", false},
		{"pytest | tail -1", "KeyError: 'a'", true},
	} {
		if got := Read(test.line, test.output, false); got.Unconfirmed != test.unconfirmed {
			t.Errorf("%s with %q: %+v", test.line, test.output, got)
		}
	}
}

func TestAFailureIsNotBlamedOnWhatCameBeforeIt(t *testing.T) {
	for _, test := range []struct {
		line, output string
		broke        Kind
	}{
		{"git commit -qam x && git push -q", "error: failed to push some refs to 'origin'", 0},
		{"git commit -qam x && git push -q", "ssh: connect to host: Connection refused", 0},
		{"git commit -qam x && git push", "FAIL\tshop\nerror: failed to push some refs", 0},
		{"git commit -qam x && gh pr create", "a pull request already exists", 0},
		{"npm test && git commit -qam x && git push", "error: failed to push some refs", 0},
		{"npm test && git push", "fatal: Could not read from remote repository.", 0},
		{"npm test && git push", "1 failed, 2 passed", Test},
		{"go build && ./app", "no such account", Run},
	} {
		if got := Read(test.line, test.output, true); got.Broke != test.broke || got.Did&Publish != 0 {
			t.Errorf("%s with %q: %+v", test.line, test.output, got)
		}
	}
}

func TestARunOfSeveralFilesIsACheckOfEach(t *testing.T) {
	const line = "python -m pytest -q a_test.py b_test.py"
	if got := Read(line, "9 passed", false).Checks; !slices.Equal(got, []string{"pytest a_test.py", "pytest b_test.py"}) {
		t.Errorf("passing: %q", got)
	}
	if got := Read(line, "FAILED b_test.py::test_rate\n1 failed, 8 passed", true).Checks; !slices.Equal(got, []string{"pytest b_test.py"}) {
		t.Errorf("failing: %q", got)
	}
}

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		wider, narrower string
		want            bool
	}{
		{"pytest tests/", "pytest tests/test_tax.py::test_rate", true},
		{"pytest tests/test_tax.py", "pytest tests/test_tax.py::test_rate", true},
		{"go test ./...", "go test ./tax -run TestRate", true},
		{"go test ./tax", "go test ./tax -run TestRate", true},
		{"go test ./tax", "go test ./tax/rates", false},
		{"go test ./tax/", "go test ./tax/rates", false},
		{"go test ./cart/...", "go test ./tax", false},
		{"go test ./...", "go test ./tax -race", false},
		{"go test ./...", "go test ./tax -run TestRate -tags slow", false},
		{"npm test", "npm test -- e2e", false},
		{"pytest", "pytest tests/test_tax.py -k rate and not cents", true},
		{"pytest tests/test_tax.py -k cents", "pytest tests/test_tax.py::test_rate", false},
		{"pytest tests/test_tax", "pytest tests/test_taxes.py", false},
		{"pytest --ignore tests/a.py", "pytest tests/a.py", false},
		{"unittest tests.test_tax", "unittest tests.test_tax.T.test_rate", true},
		{"npm test -- src/", "npm test -- src/tax.test.ts -t rounds", true},
		{"go test", "go test ./tax", false},
		{"pytest tests/test_tax.py::test_rate", "pytest tests/", false},
		{"go test ./...", "go test ./tax" + InFolder + "tools", false},
	} {
		if got := Covers(test.wider, test.narrower); got != test.want {
			t.Errorf("%+v", test)
		}
	}
}

func TestJoin(t *testing.T) {
	for _, test := range [][3]string{
		{"/shop", "./cart/../tax.go", "/shop/tax.go"}, {"/shop", "/etc/a", "/etc/a"}, {"", "a.go", "a.go"},
		{"/shop", "~/a", "~/a"}, {`D:\shop`, "src/a.go", `D:\shop\src\a.go`}, {`D:\shop`, "/d/shop/a.go", `D:\shop\a.go`},
		{`D:\shop`, "C:/notes/a.md", `C:\notes\a.md`},
	} {
		if got := Join(test[0], test[1]); got != test[2] {
			t.Errorf("%s in %s: got %s", test[1], test[0], got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for line := range kinds {
		f.Add(line, "", false)
	}
	for _, test := range outputs {
		f.Add(test.command, test.red, true)
	}
	f.Fuzz(func(t *testing.T, line, output string, failed bool) {
		if effect := Read(line, output, failed); effect.Did&^effect.Tried != 0 {
			t.Errorf("did more than it tried: %+v", effect)
		}
	})
}
