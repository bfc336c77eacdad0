package shell

import "testing"

func TestNeverEnds(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"npm run dev", "cd web && pnpm dev 2>&1 | tee dev.log", "yarn start", "bun run start:dev", "PORT=3000 npx next dev", "npx vite", "npx vite --port 5173",
			"python3 manage.py runserver", "python -m http.server 8000", "uv run uvicorn app:api", "flask run", "bin/rails s", "bundle exec jekyll serve",
			"node server.js", "go run ./cmd/server", "cargo run --bin api-server", "./scripts/dev.sh", "make serve", "hugo server -D", "php -S localhost:8000",
			"docker compose up", "kubectl port-forward svc/db 5432", "tail -f app.log", "docker logs -f api", "bash -c 'npm run dev'", "./gradlew bootRun",
			"tsc -w", "npx tsc --watch", "npm run test:watch", "jest --watchAll", "cargo watch -x test", "nodemon app.js", "air",
			"npm install && npm run build && npm run preview", "pkill -f vite; sleep 1; npm run dev",
		},
		false: {
			"", "sleep 60", "sh deploy.sh", "npm test", "npm run build", "npm run build:dev", "npx vite build", "npm run test:server", "go test ./server/...",
			"go build ./cmd/server", "pytest tests/test_server.py", "cargo build -p server", "npm install --save-dev vite", "npm i vite", "uv sync --group dev",
			"gh run watch 123", "gh pr checks --watch", "kubectl rollout status deploy/api --watch", "docker compose up -d", "docker compose up --exit-code-from tests",
			"npm run dev & sleep 5; npx playwright test", "timeout 30 npm run dev", "cat server.js", "git push origin dev", "./deploy.sh dev", "python train.py --env dev",
			"prisma migrate dev", "npx prisma migrate dev", "jest --watch=false", "rsync -a dist/ server:/srv", "docker build -t server .", "ssh server uptime",
		},
	} {
		for _, line := range lines {
			if NeverEnds(line) != want {
				t.Errorf("%s: got %t", line, !want)
			}
		}
	}
}
