package scripted

import "encoding/json"

// gemini is the Gemini API, which Gemini CLI speaks.
type gemini struct{}

func (gemini) read(body []byte) (Request, error) {
	var sent struct {
		Tools    []struct{ FunctionDeclarations []Tool }
		Contents []struct {
			Parts []struct {
				FunctionResponse *struct {
					Response struct{ Output, Content, Error string }
				}
			}
		}
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Request{}, err
	}
	var request Request
	for _, group := range sent.Tools {
		request.Tools = append(request.Tools, group.FunctionDeclarations...)
	}
	for _, content := range sent.Contents {
		for _, part := range content.Parts {
			if result := part.FunctionResponse; result != nil {
				request.Results = append(request.Results, result.Response.Output+result.Response.Content+result.Response.Error)
			}
		}
	}
	return request, nil
}

func (gemini) write(out stream, r reply) {
	part := object{"text": r.text}
	if r.call != nil {
		part = object{"functionCall": object{"name": r.call.Name, "args": json.RawMessage(encode(r.call.Arguments))}}
	}
	out.data(object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": r.usage.Input, "candidatesTokenCount": r.usage.Output, "totalTokenCount": r.usage.total(),
		},
	})
}
