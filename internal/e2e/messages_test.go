package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	tt "should-compact/internal/transcripttest"
)

// This file speaks Anthropic's Messages API, and refuses what the strictest of its providers do.

type block struct {
	Type, ID, Text, Thinking, Signature string
	ToolUseID                           string          `json:"tool_use_id"`
	CacheControl                        json.RawMessage `json:"cache_control"`
	Content                             blocks
}

// blocks can also be written as one string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{Type: "string", Text: text}}
	return nil
}

func (b blocks) only(kind string) blocks {
	return slices.DeleteFunc(slices.Clone(b), func(one block) bool { return one.Type != kind })
}

type message struct {
	Role    string
	Content blocks
}

// turns joins neighbours that have one role, as the API does.
func turns(messages []message) (joined []message) {
	for _, m := range messages {
		switch last := len(joined) - 1; {
		case m.Role == "system":
		case last >= 0 && joined[last].Role == m.Role:
			joined[last].Content = slices.Concat(joined[last].Content, m.Content)
		default:
			joined = append(joined, m)
		}
	}
	return joined
}

// checkMessages returns why a request is refused. thoughtBefore has the signatures that came with each call.
func checkMessages(body []byte, thoughtBefore map[string][]string) error {
	var request struct {
		System, Tools blocks
		Messages      []message
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	all := turns(request.Messages)
	if all[0].Role != "user" {
		return errors.New("the first message must be the user's")
	}
	var awaited, used []string
	everything := slices.Concat(request.System, request.Tools)
	for _, turn := range all {
		var answered []string
		for i, b := range turn.Content {
			everything = append(append(everything, b), b.Content...)
			if b.Type == "tool_result" && i > len(answered) {
				return errors.New("results must open their message")
			} else if b.Type == "tool_result" {
				answered = append(answered, b.ToolUseID)
			}
		}
		if !slices.Equal(slices.Sorted(slices.Values(awaited)), slices.Sorted(slices.Values(answered))) {
			return fmt.Errorf("the calls %v are followed by the results of %v", awaited, answered)
		}
		if len(turn.Content) == 0 {
			return errors.New("a message is empty")
		}
		awaited = nil
		for _, call := range turn.Content.only("tool_use") {
			if slices.Contains(used, call.ID) {
				return fmt.Errorf("two calls have the ID %s", call.ID)
			}
			awaited, used = append(awaited, call.ID), append(used, call.ID)
		}
	}
	if awaited != nil {
		return fmt.Errorf("the calls %v have no results", awaited)
	}
	for _, result := range all[len(all)-1].Content.only("tool_result") {
		for _, signature := range thoughtBefore[result.ToolUseID] {
			if !slices.ContainsFunc(all[len(all)-2].Content, func(b block) bool { return b.Signature == signature }) {
				return fmt.Errorf("the reply with the last call, %s, has lost its thinking", result.ToolUseID)
			}
		}
	}
	return checkBlocks(everything)
}

func checkBlocks(all blocks) error {
	marks := 0
	for _, b := range all {
		isSealed := b.Signature == tt.Signature(tt.Private, b.Thinking) || b.Signature == tt.Signature(tt.Narration, b.Thinking)
		switch {
		case b.Type == "text" && strings.TrimSpace(b.Text) == "":
			return errors.New("a text block is blank")
		case b.Type == "thinking" && !isSealed:
			return errors.New("a thinking block has been changed")
		case b.CacheControl != nil:
			marks++
		}
	}
	if marks > 4 {
		return fmt.Errorf("%d blocks are marked for the cache", marks)
	}
	return nil
}

// thoughts returns the signed blocks that open a reply.
func (s step) thoughts() (signed []tt.Object) {
	if s.thinking != "" {
		signed = append(signed, tt.Thinking(tt.Private, s.thinking))
	}
	if s.narration != "" {
		signed = append(signed, tt.Thinking(tt.Narration, s.narration))
	}
	return signed
}

// eventWriter starts a stream of server-sent events.
func eventWriter(w http.ResponseWriter) (send func(kind string, event tt.Object)) {
	w.Header().Set("Content-Type", "text/event-stream")
	return func(kind string, event tt.Object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data)
	}
}

func writeMessage(w http.ResponseWriter, stream bool, reply step, message tt.Object, callID string) {
	if !stream {
		message["content"], message["stop_reason"] = []any{tt.Text(reply.text)}, "end_turn"
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(message)
		return
	}
	send, index := eventWriter(w), 0
	sendBlock := func(block tt.Object, deltas ...tt.Object) {
		send("content_block_start", tt.Object{"index": index, "content_block": block})
		for _, delta := range deltas {
			send("content_block_delta", tt.Object{"index": index, "delta": delta})
		}
		send("content_block_stop", tt.Object{"index": index})
		index++
	}
	send("message_start", tt.Object{"message": message})
	for _, thought := range reply.thoughts() {
		sendBlock(tt.Object{"type": "thinking", "thinking": ""},
			tt.Object{"type": "thinking_delta", "thinking": thought["thinking"]},
			tt.Object{"type": "signature_delta", "signature": thought["signature"]})
	}
	reason := "end_turn"
	if reply.tool == "" {
		sendBlock(tt.Text(""), tt.Object{"type": "text_delta", "text": reply.text})
	} else {
		input, _ := json.Marshal(reply.input)
		sendBlock(tt.Object{"type": "tool_use", "id": callID, "name": reply.tool, "input": tt.Object{}},
			tt.Object{"type": "input_json_delta", "partial_json": string(input)})
		reason = "tool_use"
	}
	send("message_delta", tt.Object{"delta": tt.Object{"stop_reason": reason}, "usage": message["usage"]})
	send("message_stop", tt.Object{})
}
