package cli

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the committed schemas")

func TestSchemasAreCurrent(t *testing.T) {
	for _, f := range formats() {
		path := filepath.Join("..", "..", "schema", f.name+".json")
		want, err := f.schema()
		if err == nil && *update {
			err = os.WriteFile(path, want, 0o644)
		}
		got, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want), string(got)); err != nil || diff != "" {
			t.Errorf("%s is stale (%v); run `go test ./internal/cli -update`\n%s", path, err, diff)
		}
	}
}
