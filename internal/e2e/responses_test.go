package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	tt "should-compact/internal/transcripttest"
)

// This file speaks OpenAI's Responses API. The items of one reply share what follows the prefix of their IDs.

// checkResponses returns why a request is refused.
func checkResponses(body []byte) error {
	type item struct {
		Type, ID  string
		CallID    string `json:"call_id"`
		Encrypted string `json:"encrypted_content"`
	}
	var request struct{ Input []item }
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	var open []string
	for i, it := range request.Input {
		_, reply, _ := strings.Cut(it.ID, "_")
		next := append(request.Input[i+1:], item{})[0]
		switch {
		case it.Type == "reasoning" && (next.Type == "" && next.ID == "" && i == len(request.Input)-1 || next.Type == "reasoning"):
			return fmt.Errorf("the reasoning %s lacks the item that followed it", it.ID)
		case it.Type != "reasoning" && strings.HasPrefix(reply, "thought") && (i == 0 || request.Input[i-1].Encrypted != "sealed_"+reply):
			return fmt.Errorf("%s lacks its reasoning item", it.ID)
		case it.Type == "function_call":
			open = append(open, it.CallID)
		case it.Type == "function_call_output" && !slices.Contains(open, it.CallID):
			return fmt.Errorf("the output of %s has no call", it.CallID)
		case it.Type == "function_call_output":
			open = slices.DeleteFunc(open, func(id string) bool { return id == it.CallID })
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("the calls %v have no output", open)
	}
	return nil
}

func writeResponse(w http.ResponseWriter, reply step, id, callID string, size int) {
	send := eventWriter(w)
	response := tt.Object{"id": "resp_" + id, "created_at": 1, "model": "big"}
	send("response.created", tt.Object{"response": response})
	var items []tt.Object
	sendItem := func(item tt.Object, deltaKind, delta string) {
		send("response.output_item.added", tt.Object{"output_index": len(items), "item": item})
		send(deltaKind, tt.Object{"output_index": len(items), "item_id": item["id"], "content_index": 0, "summary_index": 0, "delta": delta})
		item["status"] = "completed"
		send("response.output_item.done", tt.Object{"output_index": len(items), "item": item})
		items = append(items, item)
	}
	if reply.thinking != "" {
		id = "thought" + id
		summary := []tt.Object{{"type": "summary_text", "text": reply.thinking}}
		sendItem(tt.Object{"type": "reasoning", "id": "rs_" + id, "summary": summary, "encrypted_content": "sealed_" + id},
			"response.reasoning_summary_text.delta", reply.thinking)
	}
	if reply.tool == "" {
		content := []tt.Object{{"type": "output_text", "text": reply.text, "annotations": []any{}}}
		sendItem(tt.Object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": content}, "response.output_text.delta", reply.text)
	} else {
		input, _ := json.Marshal(reply.input)
		sendItem(tt.Object{"type": "function_call", "id": "fc_" + id, "call_id": callID, "name": reply.tool, "arguments": string(input)},
			"response.function_call_arguments.delta", "")
	}
	response["status"], response["output"] = "completed", items
	response["usage"] = tt.Object{"input_tokens": size - 50, "output_tokens": 50, "total_tokens": size}
	send("response.completed", tt.Object{"response": response})
}
