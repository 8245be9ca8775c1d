package agent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/doorman/doorman/cmd/internal/agent/python"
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

// toolFiles returns every file that defines tools.
func (w *Workspace) toolFiles() []string {
	return append([]string{w.toolsFile()}, w.profile.Tools.ExtraFiles...)
}

// readTools returns the tools sorted by name.
func (w *Workspace) readTools() ([]tool, error) {
	decorator := cmp.Or(w.profile.Tools.DecoratorName, defaultDecorator)
	byName := map[string][]*python.Stmt{}
	for _, file := range w.toolFiles() {
		m, err := w.namedModule(file)
		if err != nil {
			return nil, err
		}
		for _, def := range decorated(m, decorator) {
			byName[def.Name] = append(byName[def.Name], def)
		}
	}
	var tools []tool
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		tools = append(tools, newTool(byName[name]))
	}
	return tools, nil
}

// newTool takes all the definitions of one name. The last gives the signature.
func newTool(defs []*python.Stmt) tool {
	hash := sha256.New()
	for _, def := range defs {
		def.Fingerprint(hash)
	}
	last := defs[len(defs)-1]
	s := signature{Name: last.Name, Description: last.Docstring()}
	for _, p := range last.Parameters() {
		s.Parameters = append(s.Parameters, parameter{Name: p.Name, Annotation: printed(p.Annotation), Default: printed(p.Default)})
	}
	return tool{signature: s, position: last.Position(), digest: hex.EncodeToString(hash.Sum(nil))}
}

func decorated(m *python.Module, decorator string) []*python.Stmt {
	return slices.DeleteFunc(m.Functions(), func(def *python.Stmt) bool { return !slices.Contains(def.Decorators(), decorator) })
}

func printed(e *python.Expr) *string {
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

// diffSignatures compares them as MCP tool lists are compared.
func diffSignatures(before, after []signature) (manifest.Changes, error) {
	from, err := asManifest(before)
	if err != nil {
		return manifest.Changes{}, err
	}
	to, err := asManifest(after)
	if err != nil {
		return manifest.Changes{}, err
	}
	return manifest.Diff(from, to), nil
}

func asManifest(all []signature) (manifest.Manifest, error) {
	data, err := encodeJSON(all)
	if err != nil {
		return manifest.Manifest{}, err
	}
	return manifest.Parse(data)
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
	file, err := pathInside("baselines", w.profile.Tools.BaselineFile)
	if err != nil {
		return nil, err
	}
	text, err := w.root.readText(file)
	if err != nil && !isMissing(err) {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	var all []signature
	err = decodeJSON(w.root.path(file), text, &all, "an array of tools")
	return all, err
}
