package e2e

import (
	"bytes"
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
	// thinking comes first, and then a call's narration. Both are signed, and are made up unless they are given.
	thinking, narration string
	// usage replaces the counts that follow from the size. With failure set, the reply is that error.
	usage   tt.Object
	failure string
}

func say(text string, grow int) step { return step{text: text, grow: grow} }

// A compaction has the steps that had been served, the size then, and the request that showed it.
type compaction struct {
	after, size int
	request     string
	summarised  bool
}

// A model replies from a script. A request that a real provider would refuse fails the test.
type model struct {
	*httptest.Server
	t     *testing.T
	mu    sync.Mutex
	steps []step
	// limit is the size above which the prompt is too long.
	limit int
	// agents have the scripts of subagents, by a text that only their requests hold. prefix keeps their IDs apart.
	agents map[string]*model
	prefix string
	// isLenient lets a call come back without its thinking, as an earlier release sends it.
	isLenient bool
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
	// thoughtBefore has the signatures that came with each call.
	thoughtBefore map[string][]string
}

const residue = 30_000

// neverAnswered, in the last message, keeps a request waiting until the client gives it up.
const neverAnswered = "(take your time)"

// replaced opens a full checkpoint.
const replaced = "This record replaces the conversation"

func newModel(t *testing.T) *model {
	t.Helper()
	m := &model{
		t: t, limit: 200_000, aside: "ok", noteMayCome: make(chan struct{}, 9),
		agents: map[string]*model{}, checkpoints: map[string]bool{}, thoughtBefore: map[string][]string{},
	}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

// agent gives a subagent a script of its own. It must be called before the client starts.
func (m *model) agent(mark string, steps ...[]step) *model {
	agent := newModel(m.t)
	agent.prefix = fmt.Sprintf("a%d_", len(m.agents))
	agent.script(steps...)
	m.agents[mark] = agent
	return agent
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
	for mark, agent := range m.agents {
		if bytes.Contains(body, []byte(mark)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			agent.ServeHTTP(w, r)
			return
		}
	}
	var request struct {
		Model                  string
		Stream                 bool
		Messages, Input, Tools []json.RawMessage
	}
	_ = json.Unmarshal(body, &request)
	messages := slices.Concat(request.Messages, request.Input)
	if len(messages) == 0 || strings.Contains(r.URL.Path, "count_tokens") {
		http.NotFound(w, r)
		return
	}
	if err := m.check(body, request.Input != nil); err != nil {
		m.t.Errorf("a provider would refuse this request, as %v: …%s", err, body[max(len(body)-1500, 0):])
		refuse(w, err.Error())
		return
	}
	if strings.Contains(string(body), "Write a note to yourself") {
		m.writeNote(w, r, request.Model, string(body))
		return
	}
	if strings.Contains(string(messages[len(messages)-1]), neverAnswered) {
		<-r.Context().Done()
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	reply, size := m.next(string(body), fmt.Sprintf("%s", messages[max(len(messages)-2, 0):]), len(request.Tools) > 0)
	id, callID := fmt.Sprintf("%s%d_%d_%d", m.prefix, m.served, len(m.seen), len(m.asides)), fmt.Sprint("toolu_", m.prefix, m.served)
	for _, thought := range reply.thoughts() {
		m.thoughtBefore[callID] = append(m.thoughtBefore[callID], fmt.Sprint(thought["signature"]))
	}
	if reply.usage == nil {
		reply.usage = tt.Object{"input_tokens": 4, "cache_creation_input_tokens": 0, "cache_read_input_tokens": size - 54, "output_tokens": 50}
	}
	switch {
	case reply.failure != "":
		refuse(w, reply.failure)
	case request.Input != nil:
		writeResponse(w, reply, id, callID, size)
	default:
		writeMessage(w, request.Stream, reply, tt.Object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": request.Model, "content": []any{}, "usage": reply.usage,
		}, callID)
	}
}

func (m *model) check(body []byte, isOpenAI bool) error {
	if isOpenAI {
		return checkResponses(body)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.isLenient {
		clear(m.thoughtBefore)
	}
	return checkMessages(body, m.thoughtBefore)
}

func refuse(w http.ResponseWriter, reason string) {
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(tt.Object{"type": "error", "error": tt.Object{"type": "invalid_request_error", "message": reason}})
}

// next returns the reply to a request whose last messages are ending, and the size of the context with it.
func (m *model) next(request, ending string, hasTools bool) (reply step, size int) {
	if hasTools {
		m.noteCheckpoint(request)
	}
	reply, size = step{text: m.aside}, 100
	piSummary := strings.Contains(request, "You are a context summarization assistant")
	switch {
	case piSummary && m.justSummarised: // pi asks again for the first part of a turn that it splits
	case piSummary, strings.Contains(ending, "create a detailed summary"), strings.Contains(ending, "## Next Move") && !strings.Contains(ending, "SCRIPTED-SUMMARY"):
		m.seen = append(m.seen, compaction{m.served, m.size, request, true})
		m.justSummarised = true
		reply.text = "<summary>\n## Objective\n- SCRIPTED-SUMMARY\n\n## Work State\n- none\n\n## Next Move\n- none\n</summary>"
		size, m.size = m.size, residue
	case !hasTools:
		m.asides = append(m.asides, request)
	case m.served == len(m.steps):
		reply.text, size = "(the script is over)", m.size
	case m.size+m.steps[m.served].grow > m.limit:
		reply.failure = fmt.Sprintf("prompt is too long: %d tokens > %d maximum", m.limit+1, m.limit)
	default:
		reply = m.steps[m.served]
		m.served, m.size, m.requests = m.served+1, m.size+cmp.Or(reply.grow, 500), append(m.requests, request)
		size = m.size
		reply.thinking = cmp.Or(reply.thinking, fmt.Sprintf("Private thought %d.", m.served))
		if reply.tool != "" {
			reply.narration = cmp.Or(reply.narration, fmt.Sprintf("On to step %d.", m.served))
		}
	}
	return reply, size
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
		writeMessage(w, true, step{text: text}, tt.Object{
			"id": "msg_" + text, "type": "message", "role": "assistant", "model": name, "content": []any{},
			"usage": tt.Object{"input_tokens": 300, "cache_read_input_tokens": 120_000, "output_tokens": 400},
		}, "")
	}
}
