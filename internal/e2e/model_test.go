package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	tt "should-compact/internal/transcripttest"
)

// A step is one scripted reply, at which the context grows by some tokens.
type step struct {
	text, tool string
	input      tt.Object
	grow       int
	// thinking, if any, comes first, signed.
	thinking string
}

func say(text string, grow int) step { return step{text: text, grow: grow} }

// A compaction has the steps that had been served, the size then, and the request that showed it.
type compaction struct {
	after, size int
	request     string
	summarised  bool
}

// A model speaks the Anthropic Messages API from a script.
type model struct {
	*httptest.Server
	mu    sync.Mutex
	steps []step
	// limit is the size above which the prompt is too long.
	limit int
	// aside is the answer to a request that has no tools.
	aside string
	// notes are the requests for one. Each is answered once it can receive from noteMayCome.
	notes       []string
	noteMayCome chan struct{}

	served, size int
	requests     []string
	asides       []string
	seen         []compaction
	// checkpoints are the full ones that have been seen, and justSummarised is set until the step after a summary.
	checkpoints    map[string]bool
	justSummarised bool
}

const residue = 30_000

// neverAnswered, in the last message, keeps a request waiting until the client gives it up.
const neverAnswered = "(take your time)"

// replaced opens a full checkpoint.
const replaced = "This record replaces the conversation"

func newModel(t *testing.T) *model {
	t.Helper()
	m := &model{limit: 200_000, aside: "ok", checkpoints: map[string]bool{}, noteMayCome: make(chan struct{}, 9)}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *model) script(steps ...[]step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.steps = append(m.steps, slices.Concat(steps...)...)
}

func (m *model) compactions() []compaction {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.seen)
}

// lastRequest returns the latest request that was answered from the script.
func (m *model) lastRequest() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[len(m.requests)-1]
}

func (m *model) wasSent(text string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.requests, func(request string) bool { return strings.Contains(request, text) })
}

func (m *model) finished() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.served == len(m.steps)
}

// noteCheckpoint counts a compaction that took no summary.
func (m *model) noteCheckpoint(request string) {
	_, text, found := strings.Cut(request, replaced)
	if text, _, _ = strings.Cut(text, "</checkpoint>"); found && !m.checkpoints[text] && !m.justSummarised {
		m.seen = append(m.seen, compaction{m.served, m.size, request, false})
		m.size = residue
	}
	m.checkpoints[text], m.justSummarised = true, false
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var request struct {
		Model           string
		Stream          bool
		Messages, Tools []json.RawMessage
	}
	if json.Unmarshal(body, &request) != nil || len(request.Messages) == 0 || strings.Contains(r.URL.Path, "count_tokens") {
		http.NotFound(w, r)
		return
	}
	if strings.Contains(string(body), "Write a note to yourself") {
		m.writeNote(w, r, request.Model, string(body))
		return
	}
	if strings.Contains(string(request.Messages[len(request.Messages)-1]), neverAnswered) {
		<-r.Context().Done()
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(request.Tools) > 0 {
		m.noteCheckpoint(string(body))
	}
	ending := fmt.Sprintf("%s", request.Messages[max(len(request.Messages)-2, 0):])
	reply, size := step{text: m.aside}, 100
	piSummary := strings.Contains(string(body), "You are a context summarization assistant")
	switch {
	case piSummary && m.justSummarised: // pi asks again for the first part of a turn that it splits
	case piSummary, strings.Contains(ending, "create a detailed summary"), strings.Contains(ending, "## Next Move") && !strings.Contains(ending, "SCRIPTED-SUMMARY"):
		m.seen = append(m.seen, compaction{m.served, m.size, string(body), true})
		m.justSummarised = true
		reply.text = "<summary>\n## Objective\n- SCRIPTED-SUMMARY\n\n## Work State\n- none\n\n## Next Move\n- none\n</summary>"
		size, m.size = m.size, residue
	case len(request.Tools) == 0:
		m.asides = append(m.asides, string(body))
	case m.served == len(m.steps):
		reply.text, size = "(the script is over)", m.size
	case m.size+m.steps[m.served].grow > m.limit:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: %d tokens > %d maximum"}}`, m.limit+1, m.limit)
		return
	default:
		reply = m.steps[m.served]
		m.served, m.size, m.requests = m.served+1, m.size+cmp.Or(reply.grow, 500), append(m.requests, string(body))
		size = m.size
	}
	id := fmt.Sprintf("%d_%d_%d", m.served, len(m.seen), len(m.asides))
	respond(w, request.Stream, reply, tt.Object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": tt.Object{"input_tokens": 4, "cache_creation_input_tokens": 0, "cache_read_input_tokens": size - 54, "output_tokens": 50},
	}, fmt.Sprint("toolu_", m.served))
}

func (m *model) noteRequests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.notes)
}

func (m *model) writeNote(w http.ResponseWriter, r *http.Request, name, request string) {
	m.mu.Lock()
	m.notes = append(m.notes, request)
	text := fmt.Sprint("SCRIPTED-NOTE-", len(m.notes))
	m.mu.Unlock()
	select {
	case <-r.Context().Done():
	case <-m.noteMayCome:
		respond(w, true, step{text: text}, tt.Object{
			"id": "msg_" + text, "type": "message", "role": "assistant", "model": name, "content": []any{},
			"usage": tt.Object{"input_tokens": 300, "cache_read_input_tokens": 120_000, "output_tokens": 400},
		}, "")
	}
}

func respond(w http.ResponseWriter, stream bool, reply step, message tt.Object, callID string) {
	if !stream {
		message["content"], message["stop_reason"] = []any{tt.Text(reply.text)}, "end_turn"
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(message)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event tt.Object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
	block, delta, reason := tt.Text(""), tt.Object{"type": "text_delta", "text": reply.text}, "end_turn"
	if reply.tool != "" {
		input, _ := json.Marshal(reply.input)
		block = tt.Object{"type": "tool_use", "id": callID, "name": reply.tool, "input": tt.Object{}}
		delta, reason = tt.Object{"type": "input_json_delta", "partial_json": string(input)}, "tool_use"
	}
	send("message_start", tt.Object{"message": message})
	index := 0
	sendBlock := func(block tt.Object, deltas ...tt.Object) {
		send("content_block_start", tt.Object{"index": index, "content_block": block})
		for _, delta := range deltas {
			send("content_block_delta", tt.Object{"index": index, "delta": delta})
		}
		send("content_block_stop", tt.Object{"index": index})
		index++
	}
	if reply.thinking != "" {
		sendBlock(tt.Object{"type": "thinking", "thinking": ""},
			tt.Object{"type": "thinking_delta", "thinking": reply.thinking}, tt.Object{"type": "signature_delta", "signature": "signed"})
	}
	sendBlock(block, delta)
	send("message_delta", tt.Object{"delta": tt.Object{"stop_reason": reason}, "usage": message["usage"]})
	send("message_stop", tt.Object{})
}
