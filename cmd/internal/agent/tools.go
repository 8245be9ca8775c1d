package agent

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"slices"
	"strconv"
	"strings"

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

// tool is something that the model can call. The Name in its signature is fullName where several share shortName.
type tool struct {
	signature
	shortName, fullName string
	position            string
	// digest covers the definition whole: decorators, all parameters and body.
	digest string
	// wording is what the model is told about the tool, as far as it is literal.
	wording string
}

func (w *Workspace) toolsFile() string { return cmp.Or(w.profile.Tools.TargetFile, defaultTarget) }

// toolbox is the tools of a repository, sorted by name.
type toolbox struct {
	tools   []tool
	sources sources
	// absences has an error for each file that the profile names and the repository lacks.
	absences []error
}

// readTools looks in the profile's files too, which may be tests or in hidden folders.
func (w *Workspace) readTools() (box toolbox, err error) {
	box.sources, err = w.readSources()
	if err != nil {
		return box, err
	}
	modules := slices.Clone(box.sources.modules)
	for _, name := range append([]string{w.toolsFile()}, w.profile.Tools.ExtraFiles...) {
		file, err := pathInside(".", name)
		if err != nil {
			return box, err
		}
		m, err := w.module(file)
		if err != nil {
			return box, err
		}
		if m == nil {
			box.absences = append(box.absences, w.noSuchTarget(file))
		} else if !slices.Contains(modules, m) {
			modules = append(modules, m)
		}
	}
	box.tools = w.toolsIn(modules)
	return box, nil
}

func (w *Workspace) toolsIn(modules []*python.Module) []tool {
	var tools []tool
	perFullName, perShortName := map[string]int{}, map[string]int{}
	made := map[string]bool{}
	for _, d := range w.findTools(modules) {
		t := w.newTool(d)
		perFullName[t.fullName]++
		if n := perFullName[t.fullName]; n > 1 {
			t.fullName += "#" + strconv.Itoa(n)
		}
		if w.profile.Ignore.covers(t.fullName) || made[t.digest] {
			continue
		}
		// An expression such as WebSearchTool() is one tool, however many agents have it.
		made[t.digest] = d.value != nil
		perShortName[t.shortName]++
		tools = append(tools, t)
	}
	for i, t := range tools {
		if perShortName[t.shortName] > 1 {
			tools[i].Name = t.fullName
		}
	}
	slices.SortFunc(tools, func(a, b tool) int { return strings.Compare(a.Name, b.Name) })
	return tools
}

func (w *Workspace) newTool(d definition) tool {
	t := tool{shortName: d.name, fullName: fullName(d.stmt.File(), d.stmt.Qualify(d.name)), position: d.stmt.Position()}
	hash := sha256.New()
	def := d.stmt
	if d.value != nil {
		d.value.Fingerprint(hash)
		def = d.wrapped
	}
	if def != nil {
		def.Fingerprint(hash)
		t.signature = signatureOf(def)
	}
	t.Name = d.name
	t.digest = hex.EncodeToString(hash.Sum(nil))
	wording := w.descriptionFields(d)
	if d.value != nil && wording != nil {
		t.Description = strings.Join(wording, "\n")
	}
	if def != nil {
		wording = append(wording, def.Docstring())
		for _, p := range declaredParameters(def) {
			wording = append(wording, w.literalText(def, p.Annotation), w.literalText(def, p.Default))
		}
	}
	t.wording = strings.Join(wording, "\n")
	return t
}

// descriptionFields returns the text of each description= in a tool's expression, or in its decorators and parameters.
func (w *Workspace) descriptionFields(d definition) []string {
	var texts []string
	collect := func(e *python.Expr) bool {
		if description := e.Field("description", "description_override", "tool_description"); description != nil {
			texts = append(texts, w.literalText(d.stmt, description))
		}
		return true
	}
	if d.value != nil {
		d.value.Inspect(collect)
	} else {
		d.stmt.Inspect(collect)
	}
	return texts
}

// literalText is the text that can reach an expression in s, as far as the files that it comes from can be read.
func (w *Workspace) literalText(s *python.Stmt, e *python.Expr) string {
	if e == nil {
		return ""
	}
	text, _ := python.NewTracer(w.module, io.Discard, nil).Text(&python.Binding{Stmt: s, Value: e})
	return text
}

func declaredParameters(def *python.Stmt) []python.Parameter {
	if def.IsClass() {
		return def.Attributes()
	}
	return def.Parameters()
}

func signatureOf(def *python.Stmt) signature {
	s := signature{Description: def.Docstring()}
	for _, p := range declaredParameters(def) {
		s.Parameters = append(s.Parameters, parameter{Name: p.Name, Annotation: printed(p.Annotation), Default: printed(p.Default)})
	}
	return s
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
func (t tool) suggestedTier() manifest.Tier {
	var described struct {
		Schema struct {
			Properties map[string]struct{} `json:"properties"`
		} `json:"inputSchema"`
	}
	described.Schema.Properties = map[string]struct{}{}
	for _, p := range t.Parameters {
		described.Schema.Properties[p.Name] = struct{}{}
	}
	data, _ := json.Marshal(described)
	return manifest.Tool{Name: t.shortName, JSON: data}.Tier()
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
