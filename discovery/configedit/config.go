package configedit

import (
	"bytes"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
)

// Config is a client's file that is being edited. Its Source and Document have the edits so far.
type Config struct {
	Source
	discovery.Document
	File discovery.File
	// Saved is the file's exact bytes, and savedText what they read as.
	Saved     []byte
	savedText string
}

// Open returns a config even with an error, so that a caller can see whether its text matters.
func Open(file discovery.File) (*Config, error) {
	c := &Config{File: file}
	saved, _, err := textfile.ReadBytes(file.Path)
	if err != nil {
		return c, discovery.Problem{Path: file.Path, Cause: textfile.Cause(err).Error()}
	}
	text, err := textfile.Decode(saved)
	if err != nil {
		return c, discovery.Problem{Path: file.Path, Cause: err.Error()}
	}
	c.Saved = saved
	c.savedText = string(text)
	c.Source = Source{Text: c.savedText, syntax: file.Syntax, newline: textfile.Newline(text)}
	c.Document = file.Parse(text)
	if c.Problem != nil {
		return c, *c.Problem
	}
	return c, nil
}

// Edited reports whether any edit has been kept.
func (c *Config) Edited() bool { return c.Text != c.savedText }

// Next returns the file's new content, in the encoding that it was saved in.
func (c *Config) Next() (Next, error) {
	again, _ := textfile.EncodeLike(c.Saved, []byte(c.savedText))
	if !bytes.Equal(again, c.Saved) {
		return Next{}, discovery.Problem{Path: c.File.Path, Cause: "it holds bytes that are not valid in its encoding, which an edit would lose"}
	}
	data, err := textfile.EncodeLike(c.Saved, []byte(c.Text))
	return Next{Path: c.File.Path, data: data, was: c.Saved}, err
}

// WhyNotEdited returns why no entry of a file is the user's to change, or "".
func WhyNotEdited(f discovery.File) string {
	switch {
	case f.Scope == clients.Plugin || f.Scope == clients.Extension:
		return "a plugin or extension brings it, and its next update would undo the edit"
	case f.Scope == clients.System:
		return "it is in a system-wide config, which an administrator keeps"
	case f.Syntax == clients.Shell:
		return "its config is a script"
	}
	return ""
}
