package needs

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// record is one line of a transcript. Most records of type user are tool
// results and text that the client wrote, not something that a person typed.
type record struct {
	Type           string `json:"type"`
	Session        string `json:"sessionId"`
	Sidechain      bool   `json:"isSidechain"`
	Meta           bool   `json:"isMeta"`
	Summary        bool   `json:"isCompactSummary"`
	TranscriptOnly bool   `json:"isVisibleInTranscriptOnly"`
	Message        struct {
		Content content `json:"content"`
	} `json:"message"`
}

func (r record) fromUser() bool {
	return r.Type == "user" && !r.Sidechain && !r.Meta && !r.Summary && !r.TranscriptOnly
}

// content is a message's text: a string, or the text parts of an array.
type content string

func (c *content) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '[' {
		return json.UnmarshalDecode(in, (*string)(c))
	}
	if _, err := in.ReadToken(); err != nil {
		return err
	}
	var texts []string
	for in.PeekKind() != ']' {
		var part struct {
			Type string `json:"type"`
			Text string `json:"text"`
		}
		if err := json.UnmarshalDecode(in, &part); err != nil {
			return err
		}
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	*c = content(strings.Join(texts, "\n"))
	_, err := in.ReadToken()
	return err
}

// prompt is something that a person typed.
type prompt struct{ text, session string }

const minPromptLength = 12

// promptIn returns the typed prompt in a line, or one without text if it holds none.
func promptIn(line []byte) (prompt, error) {
	// Most lines are ruled out without decoding them. Quotes inside a JSON
	// string are escaped, so a prompt that quotes these keys does not match them.
	if !bytes.Contains(line, []byte(`"user"`)) || bytes.Contains(line, []byte(`"toolUseResult"`)) {
		return prompt{}, nil
	}
	var r record
	if err := json.Unmarshal(line, &r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return prompt{}, err
	}
	text := strings.TrimSpace(string(r.Message.Content))
	tooShort := utf8.RuneCountInString(firstCharacters(text, minPromptLength)) < minPromptLength
	if !r.fromUser() || tooShort || writtenByClient(text) {
		return prompt{}, nil
	}
	return prompt{text: text, session: r.Session}, nil
}

func writtenByClient(text string) bool {
	marks := []string{"<system-reminder>", "<local-command-stdout>", "<command-name>", "Caveat: The messages below", "tool_use_id"}
	openings := []string{"# /", "[Request interrupted by user", "<bash-stdout>", "<task-notification>"}
	return slices.ContainsFunc(openings, func(opening string) bool { return strings.HasPrefix(text, opening) }) ||
		slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

func firstCharacters(text string, count int) string {
	if len(text) <= count {
		return text
	}
	for i := range text {
		if count == 0 {
			return text[:i]
		}
		count--
	}
	return text
}
