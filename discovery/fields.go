package discovery

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/tree"
)

// The spellings of each field across clients, the commonest first.
var (
	commandKeys = []string{"command", "cmd"}
	urlKeys     = []string{"url", "serverUrl", "httpUrl", "http_url", "uri", "baseUrl", "tcp"}
	envKeys     = []string{"envs", "environment", "env"} // the last wins
	headerKeys  = []string{"headers", "http_headers", "requestInit/headers", "requestOptions/headers"}
)

// entryBody returns the object that holds an entry's command or URL, which some clients nest, or nil.
func entryBody(n *tree.Node) *tree.Node {
	for _, candidate := range []*tree.Node{n, n.Get("transport"), n.Get("config")} {
		if candidate.First(commandKeys...) != nil || candidate.First(urlKeys...) != nil {
			return candidate
		}
	}
	return nil
}

func looksLikeServer(n *tree.Node) bool { return entryBody(n) != nil }

// fields is an entry's Definition, and what else was learnt in reading it.
type fields struct {
	Definition
	// taken are the values that have a field of their own, and so do not go in Other.
	taken map[*tree.Node]bool
	// malformed is the first value of the wrong type, and expected says what it should be.
	malformed *tree.Node
	expected  string
	// urlKey is the spelling under which the URL was found.
	urlKey string
}

func readFields(n *tree.Node, format *clients.Format) *fields {
	d := &fields{taken: map[*tree.Node]bool{}}
	body := cmp.Or(entryBody(n), n)
	// Zed's oldest shape is {"command": {"path": …, "args": …, "env": …}}.
	if command := body.Get("command"); command.Get("path") != nil {
		pathAsCommand := objectNode(command.Line, withKey("command", command.Get("path")))
		body = tree.Merge(body, tree.Merge(command, pathAsCommand))
		d.taken[command] = true
	}
	d.readCommand(body)
	d.readArgs(body)
	d.readInlinePython(body)
	if url := body.First(slices.Concat(format.URLKeys, urlKeys)...); url != nil {
		d.URL = d.takeText(url, "the URL must be text")
		d.urlKey = url.Key
	}
	d.Cwd = d.takeText(body.First("cwd", "working_directory"), "the folder must be text")
	for _, key := range envKeys {
		d.Env = append(d.Env, d.takePairs(body.Get(key), "=")...)
	}
	for _, key := range headerKeys {
		d.Headers = append(d.Headers, d.takePairs(nodeAt(body, key), ":")...)
	}
	helper := d.takeText(body.First("headersHelper", "http_headers_helper"), "the helper must be text")
	d.Helpers = appendIfSet(d.Helpers, "headersHelper", helper)
	d.readForwarded(body)
	d.readOthers(n, "")
	if format.Substitution.Open != "" {
		d.noteSubstitutions(format.Substitution)
	}
	return d
}

func (d *fields) wrongType(n *tree.Node, expected string) {
	if d.malformed == nil {
		d.malformed = n
		d.expected = expected
	}
}

func (d *fields) take(n *tree.Node) Value {
	d.taken[n] = true
	value := NewValue(n.Text, n.Line)
	value.At = n.Span
	return value
}

func (d *fields) takeText(n *tree.Node, expected string) Value {
	if n.Is(tree.String) {
		return d.take(n)
	}
	if !n.Absent() {
		d.wrongType(n, expected)
	}
	return Value{}
}

func (d *fields) takeList(n *tree.Node) []Value {
	var values []Value
	for _, item := range n.Elements() {
		if item.Scalar() {
			values = append(values, d.take(item))
		} else {
			d.wrongType(item, "each argument must be text")
		}
	}
	return values
}

// takePairs reads a table, or a list of {name, value} or of name + separator + value.
func (d *fields) takePairs(n *tree.Node, separator string) []Pair {
	var pairs []Pair
	for _, member := range n.Members() {
		if member.Scalar() {
			pairs = append(pairs, Pair{Name: member.Key, Value: d.take(member)})
		}
	}
	for _, item := range n.Elements() {
		if name, value, ok := strings.Cut(item.Text, separator); ok {
			d.taken[item] = true
			pairs = append(pairs, Pair{Name: name, Value: NewValue(strings.TrimSpace(value), item.Line)})
			continue
		}
		name, value := item.First("name", "key"), item.Get("value")
		if name.Scalar() && value.Scalar() {
			pairs = append(pairs, Pair{Name: d.take(name).Reveal(), Value: d.take(value)})
		}
	}
	if n.Value() != "" {
		d.wrongType(n, "variables and headers must be tables")
	}
	return pairs
}

// readCommand reads a command that is one word, or a list with its arguments.
func (d *fields) readCommand(body *tree.Node) {
	command := body.First(commandKeys...)
	if !command.Is(tree.Array) {
		d.Command = d.takeText(command, "the command must be text")
		return
	}
	if words := d.takeList(command); words != nil {
		d.Command, d.Args = words[0], words[1:]
	}
}

func (d *fields) readArgs(body *tree.Node) {
	args := body.Get("args")
	switch {
	case args.Is(tree.String):
		d.taken[args] = true
		for word := range strings.FieldsSeq(args.Text) {
			d.Args = append(d.Args, NewValue(word, args.Line))
		}
	case args.Is(tree.Array):
		d.Args = append(d.Args, d.takeList(args)...)
	case !args.Absent():
		d.wrongType(args, "args must be a list")
	}
}

// readInlinePython gives Goose's inline_python entry the command that Goose runs it with.
func (d *fields) readInlinePython(body *tree.Node) {
	code := body.Get("code")
	if body.Get("type").Value() != "inline_python" || !code.Is(tree.String) {
		return
	}
	d.Command = NewValue("uv", code.Line)
	d.Args = []Value{NewValue("run", code.Line)}
	for _, dependency := range d.takeList(body.Get("dependencies")) {
		d.Args = append(d.Args, NewValue("--with", dependency.Line), dependency)
	}
	d.Args = append(d.Args, NewValue("python", code.Line), NewValue("-c", code.Line), d.take(code))
}

// readForwarded reads the fields that name variables instead of holding values.
func (d *fields) readForwarded(body *tree.Node) {
	for _, item := range slices.Concat(body.Get("env_vars").Elements(), body.Get("env_keys").Elements()) {
		if variable := cmp.Or(item.Get("name"), item); variable.Is(tree.String) {
			d.Forwarded = append(d.Forwarded, Pair{Name: variable.Text, Value: d.take(variable)})
		}
	}
	if variable := body.First("bearer_token_env_var", "bearerTokenEnvVar", "api_key_env"); variable.Value() != "" {
		header := cmp.Or(body.Get("api_key_header").Value(), "Authorization")
		d.Forwarded = append(d.Forwarded, Pair{Name: header, Value: d.take(variable)})
	}
	d.Forwarded = append(d.Forwarded, d.takePairs(body.Get("env_http_headers"), ":")...)
}

// maxKeyPath keeps the names of deeply nested values from growing with their number.
const maxKeyPath = 200

// readOthers reads every scalar below n that has not been taken. path is n's dotted key.
func (d *fields) readOthers(n *tree.Node, path string) {
	for i, item := range n.Items {
		if d.taken[item] {
			continue
		}
		name := strings.Trim(path+"."+item.Key, ".")
		if len(name) > maxKeyPath {
			name = name[len(name)-maxKeyPath:]
		}
		if !item.Scalar() {
			d.readOthers(item, name)
			continue
		}
		// Hermes has client_cert: [certificate, key, password].
		if name == "client_cert" && i == 2 {
			name += ".password"
		}
		d.Other = append(d.Other, Pair{Name: name, Value: d.take(item)})
	}
}

// noteSubstitutions notes each $(command) that the client runs when it loads the entry.
func (d *fields) noteSubstitutions(brackets clients.Brackets) {
	all := slices.Concat(d.Env, d.Headers, d.Other, []Pair{{Name: "command", Value: d.Command}, {Name: "url", Value: d.URL}})
	for _, arg := range d.Args {
		all = append(all, Pair{Name: "args", Value: arg})
	}
	for _, p := range all {
		_, rest, found := strings.Cut(p.Value.Reveal(), brackets.Open)
		if !found {
			continue
		}
		end := max(strings.LastIndex(rest, brackets.Close), 0)
		d.Helpers = append(d.Helpers, Pair{Name: safeKey(p.Name), Value: NewValue(rest[:end], p.Value.Line)})
	}
}

func appendIfSet(pairs []Pair, name string, value Value) []Pair {
	if value.IsZero() {
		return pairs
	}
	return append(pairs, Pair{Name: name, Value: value})
}
