package claude

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"should-compact/internal/host"
	tt "should-compact/internal/transcripttest"
	"should-compact/session"
)

func TestAnEarlyClientsQueue(t *testing.T) {
	const ended = "<agent-notification>\n<agent-id>a1</agent-id>\n<status>completed</status>\n</agent-notification>"
	for name, test := range map[string]struct {
		version string
		// An operation is its name, or else what joins the queue.
		operations, want []string
	}{
		"passed on":              {"2.1.71", []string{"+and the docs", "+in French", "remove", "remove"}, []string{"and the docs", "in French"}},
		"still waiting":          {"2.1.71", []string{"+and the docs"}, nil},
		"taken back":             {"2.1.71", []string{"+drop the table", "popAll", "+keep the table", "remove"}, []string{"keep the table"}},
		"made a prompt":          {"2.1.71", []string{"+first", "dequeue", "+second", "remove", "remove"}, []string{"second"}},
		"ahead of the client's":  {"2.1.50", []string{`+{"task_id":"b1"}`, "+" + ended, "+and the docs", "remove"}, []string{"and the docs"}},
		"behind a command":       {"2.1.71", []string{"+/model", "+and the docs", "remove"}, []string{"and the docs"}},
		"not the user's":         {"2.1.50", []string{`+{"task_id":"b1"}`, "+" + ended, "remove", "remove"}, []string{"a1 has ended"}},
		"a later client's queue": {"2.1.119", []string{"+and the docs", "remove"}, nil},
	} {
		transcript := tt.New(50_000).Prompt("Fix it.").Call("Bash", tt.Object{"command": "make"}).Result("ok", tt.Object{"version": test.version})
		for _, operation := range test.operations {
			members := `"operation":"` + operation + `"`
			if text, joins := strings.CutPrefix(operation, "+"); joins {
				content, _ := json.Marshal(text)
				members = `"operation":"enqueue","content":` + string(content)
			}
			transcript.Raw(`{"type":"queue-operation",` + members + `}`)
		}
		var got []string
		_, err := Host{}.Read(transcript.Say("Done.").File(t), host.ReadOptions{}, func(step session.Step) bool {
			switch step.Kind {
			case session.Aside:
				got = append(got, step.Text)
			case session.Notice:
				got = append(got, step.Text+" has ended")
			}
			return true
		})
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}
