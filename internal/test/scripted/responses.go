package scripted

import (
	"encoding/json"
	"slices"
)

// responses is OpenAI's Responses API, which Codex speaks, and OpenCode with OpenAI's models.
type responses struct{}

// responsesTool is one tool, or a namespace of them.
type responsesTool struct {
	Name  string
	Tools []Tool
}

func (responses) read(body []byte) (Request, error) {
	var sent struct {
		Tools []responsesTool
		Input []struct {
			Type   string
			Output text
			// For its newer models, Codex offers the tools in an item.
			Tools []responsesTool
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	var request Request
	offered := sent.Tools
	for _, item := range sent.Input {
		offered = slices.Concat(offered, item.Tools)
		if item.Type == "function_call_output" || item.Type == "custom_tool_call_output" {
			request.Results = append(request.Results, string(item.Output))
		}
	}
	for _, tool := range offered {
		if tool.Tools == nil {
			request.Tools = append(request.Tools, Tool{Name: tool.Name})
		}
		for _, inner := range tool.Tools {
			request.Tools = append(request.Tools, Tool{Namespace: tool.Name, Name: inner.Name})
		}
	}
	return request, nil
}

func (responses) write(out stream, r reply) {
	usage := object{"input_tokens": r.usage.Input, "output_tokens": r.usage.Output, "total_tokens": r.usage.total()}
	out.event("response.created", object{"response": object{"id": "resp_" + r.id}})
	out.event("response.output_item.added", object{"output_index": 0, "item": responsesItem(r)})
	out.event("response.output_item.done", object{"output_index": 0, "item": responsesItem(r)})
	out.event("response.completed", object{"response": object{"id": "resp_" + r.id, "usage": usage}})
}

func responsesItem(r reply) object {
	if r.call == nil {
		content := []object{{"type": "output_text", "text": r.text}}
		return object{"type": "message", "id": "msg_" + r.id, "role": "assistant", "content": content}
	}
	item := object{"type": "function_call", "call_id": r.id, "name": r.call.Name, "arguments": encode(r.call.Arguments)}
	if r.call.Input != "" {
		item = object{"type": "custom_tool_call", "call_id": r.id, "name": r.call.Name, "input": r.call.Input}
	}
	item["id"] = "fc_" + r.id
	item["status"] = "completed"
	if r.call.Namespace != "" {
		item["namespace"] = r.call.Namespace
	}
	return item
}
