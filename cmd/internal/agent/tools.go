package agent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/doorman/doorman/cmd/internal/agent/python"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/registry/manifest"
)

// signature is a tool as a baseline holds it. The fields are in the file's order.
type signature struct {
	Description string      `json:"description"`
	Name        string      `json:"name"`
	Parameters  []parameter `json:"parameters"`
}

type parameter struct {
	Annotation *string `json:"annotation"`
	Default    *string `json:"default"`
	Name       string  `json:"name"`
}

// tool is a decorated function.
type tool struct {
	signature
	position string
	// digest covers every definition of that name whole: decorators, all parameters and body.
	digest string
}

func (w *Workspace) toolsFile() string { return cmp.Or(w.profile.Tools.TargetFile, defaultTarget) }

// readTools returns the tools sorted by name. Of several with one name, the last gives the signature.
func (w *Workspace) readTools() ([]tool, error) {
	decorator := cmp.Or(w.profile.Tools.DecoratorName, defaultDecorator)
	last, hashes := map[string]*python.Stmt{}, map[string]hash.Hash{}
	for _, file := range append([]string{w.toolsFile()}, w.profile.Tools.ExtraFiles...) {
		m, err := w.source(file)
		if err != nil {
			return nil, err
		}
		for _, def := range decorated(m, decorator) {
			if last[def.Name] = def; hashes[def.Name] == nil {
				hashes[def.Name] = sha256.New()
			}
			def.Fingerprint(hashes[def.Name])
		}
	}
	var tools []tool
	for name, def := range last {
		t := tool{signature{Description: def.Docstring(), Name: name}, def.Position(), hex.EncodeToString(hashes[name].Sum(nil))}
		for _, p := range def.Parameters() {
			t.Parameters = append(t.Parameters, parameter{spelling(p.Annotation), spelling(p.Default), p.Name})
		}
		tools = append(tools, t)
	}
	slices.SortFunc(tools, func(a, b tool) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func decorated(m *python.Module, decorator string) []*python.Stmt {
	return slices.DeleteFunc(m.Functions(), func(def *python.Stmt) bool { return !slices.Contains(def.Decorators(), decorator) })
}

func spelling(e *python.Expr) *string {
	if e == nil {
		return nil
	}
	return new(e.String())
}

func signatures(tools []tool) []signature {
	all := make([]signature, len(tools))
	for i, t := range tools {
		all[i] = t.signature
	}
	return all
}

func marshalSignatures(all []signature) ([]byte, error) {
	data, err := json.Marshal(all, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return append(data, '\n'), err
}

// diffSignatures compares them as MCP tool lists are compared.
func diffSignatures(before, after []signature) (manifest.Changes, error) {
	var lists [2]manifest.Manifest
	for i, all := range [][]signature{before, after} {
		data, err := marshalSignatures(all)
		if err == nil {
			lists[i], err = manifest.Parse(data)
		}
		if err != nil {
			return manifest.Changes{}, err
		}
	}
	return manifest.Diff(lists[0], lists[1]), nil
}

// suggestedTier rates a tool as it would be rated on an MCP server.
func (s signature) suggestedTier() manifest.Tier {
	var described struct {
		Schema struct {
			Properties map[string]struct{} `json:"properties"`
		} `json:"inputSchema"`
	}
	described.Schema.Properties = map[string]struct{}{}
	for _, p := range s.Parameters {
		described.Schema.Properties[p.Name] = struct{}{}
	}
	data, _ := json.Marshal(described)
	return manifest.Tool{Name: s.Name, JSON: data}.Tier()
}

// readToolsBaseline returns nil for a baseline that is not named, missing or blank.
func (w *Workspace) readToolsBaseline() ([]signature, error) {
	if w.profile.Tools.BaselineFile == "" {
		return nil, nil
	}
	file, err := inside("baselines", w.profile.Tools.BaselineFile)
	if err != nil {
		return nil, err
	}
	text, err := w.root.text(file)
	if err != nil && !missing(err) {
		return nil, err
	}
	var all []signature
	if len(bytes.TrimSpace(text)) > 0 {
		err = decodeJSON(w.root.path(file), text, &all, "an array of tools")
		return all, err
	}
	return nil, nil
}

// decodeJSON names the line of a fault, and quotes nothing.
func decodeJSON(path string, text []byte, v any, shape string) error {
	err := json.Unmarshal(text, v, jsontext.AllowInvalidUTF8(true))
	if at, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON; it should hold %s", path, textfile.Line(text, int(at.ByteOffset)), shape)
	}
	if at, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s:%d: a value is of the wrong kind; it should hold %s", path, textfile.Line(text, int(at.ByteOffset)), shape)
	}
	return err
}
