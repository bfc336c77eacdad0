package shell

import (
	"path"
	"slices"
	"strings"

	"should-compact/internal/plain"
)

// This file tells a server or a watcher, which runs until it is stopped, from a job whose end is awaited.

var (
	// servers do nothing else, and watchers rerun something for as long as they are left.
	servers = words{
		"uvicorn", "gunicorn", "hypercorn", "daphne", "puma", "unicorn", "http.server", "http-server", "live-server",
		"serve", "webpack-dev-server", "redis-server", "mongod", "postgres", "nginx", "ngrok", "jupyter", "tensorboard",
		"nodemon", "air", "watchexec", "watchmedo", "cargo-watch", "entr", "watch", "electron", "vite",
	}
	// servingWords name a task, a subcommand or a file that serves or watches.
	servingWords = words{
		"dev", "serve", "server", "runserver", "devserver", "watch", "preview", "storybook", "port-forward", "bootrun",
	}
	// leadWords come before the word that says what a command runs, as do launchers and runners.
	leadWords = words{"run", "go", "cargo", "dotnet", "uv", "poetry", "pipenv", "bundle", "bunx", "dlx", "nohup"}
	// endingWords beside one of those make it a job after all, as in build:dev.
	endingWords = words{"build", "test", "tests", "lint", "deploy", "install", "migrate", "stop", "e2e", "check"}
	// servingCommands need more words than one to tell.
	servingCommands = words{
		"npm start", "pnpm start", "yarn start", "bun start", "run start", "next start", "expo start",
		"foreman start", "react-native start", "react-scripts start", "flask run", "streamlit run", "rails s",
		"php -S", "mix phx.server", "spring-boot:run", "tail -f", "tail -F", "logs -f", "logs --follow",
	}
	// awaiters have a word of those, but end with what they follow, or use it for something else.
	awaiters = words{"gh", "glab", "git", "timeout", "until", "curl", "pip", "terraform", "ssh", "helm", "aws"}
)

// NeverEnds reports whether a command line ends in a server or a watcher.
func NeverEnds(line string) bool {
	s := script{followsLasting: true}
	s.addLine(plain.Head(line, maxLine), 0)
	return s.neverEnds
}

// noteLasting follows the commands of a line. One that does real work after a server is what the line is for.
func (s *script) noteLasting(command []string, kind Kind) {
	if isLasting(command, kind) {
		s.neverEnds = true
	} else if kind&^(Look|Tidy|Write) != 0 {
		s.neverEnds = false
	}
}

func isLasting(command []string, kind Kind) bool {
	if len(command) == 0 || slices.Contains(awaiters, program(command[0])) ||
		hasAny(command, "rollout", "-d", "--detach") {
		return false
	}
	spaced := " " + program(command[0]) + " " + strings.Join(command[1:], " ") + " "
	switch {
	case hasAny(command, "--watch", "--watchAll", "--reload"), hasAny(command, "tsc") && hasAny(command, "-w"),
		slices.ContainsFunc(servingCommands, func(c string) bool { return strings.Contains(spaced, " "+c+" ") }):
		return true
	case hasAny(command, "compose", "docker-compose") && hasAny(command, "up"):
		return !strings.Contains(spaced, " --abort-on-") && !strings.Contains(spaced, " --exit-code-from")
	case kind&Look != 0 || slices.Contains(silent, program(command[0])):
		return false
	}
	command = slices.DeleteFunc(slices.Clone(command), func(word string) bool {
		name := program(word)
		return strings.Contains(word, "=") || launches(name) || slices.Contains(runners, name) ||
			slices.Contains(leadWords, name)
	})
	at := slices.IndexFunc(command, func(word string) bool { return !strings.HasPrefix(word, "-") })
	if at < 0 {
		return false
	}
	subject, next := command[at], append(command, "")[at+1]
	if slices.Contains(servers, subject) || slices.Contains(servers, program(subject)) || namesAServer(subject, kind) {
		return subject == "watch" || !slices.Contains(endingWords, next)
	}
	// After a project's own script, dev is more often the name of an environment.
	isOwnScript := strings.ContainsAny(subject, "./")
	return slices.Contains(servingWords, next) && !slices.Contains(endingWords, subject) &&
		(!isOwnScript || strings.Contains(next, "serve"))
}

// namesAServer reports whether a word is such as dev, start:dev, test:watch or ./cmd/server.
func namesAServer(word string, kind Kind) bool {
	name := strings.ToLower(path.Base(word))
	parts := append(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune(":._-", r) }), name)
	return slices.Contains(parts, "watch") ||
		hasAny(parts, servingWords...) && !hasAny(parts, endingWords...) && kind&Check == 0
}
