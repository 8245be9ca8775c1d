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
	urlKeys     = []string{"url", "serverUrl", "httpUrl", "uri", "baseUrl", "tcp"}
	envKeys     = []string{"envs", "environment", "env"} // the last wins
	headerKeys  = []string{"headers", "http_headers", "requestInit/headers", "requestOptions/headers"}
)

// body returns the object that holds an entry's command or URL, which some clients nest.
func body(n *tree.Node) *tree.Node {
	for _, candidate := range []*tree.Node{n, n.Get("transport"), n.Get("config")} {
		if candidate.First(commandKeys...) != nil || candidate.First(urlKeys...) != nil {
			return candidate
		}
	}
	return nil
}

// launches reports whether a value looks like the definition of a server.
func launches(n *tree.Node) bool { return body(n) != nil }

// fields reads an entry into a Definition, remembering which values it has taken.
type fields struct {
	Definition
	taken map[*tree.Node]bool
	// malformed is the first value of the wrong type, and what it should be.
	malformed *tree.Node
	expected  string
	// urlKey is the spelling under which the URL was found.
	urlKey string
}

func readFields(n *tree.Node, format *clients.Format) *fields {
	d := &fields{taken: map[*tree.Node]bool{}}
	b := cmp.Or(body(n), n)
	// Zed's oldest shape keeps the arguments and variables beside the path.
	if command := b.Get("command"); command.Get("path") != nil {
		b = tree.Merge(b, tree.Merge(command, object(command.Line, keyed("command", command.Get("path")))))
		d.taken[command] = true
	}
	d.argv(b)
	if url := b.First(slices.Concat(format.URLKeys, urlKeys)...); url != nil {
		d.URL, d.urlKey = d.text(url, "the URL must be text"), url.Key
	}
	d.Cwd = d.text(b.First("cwd", "working_directory"), "the folder must be text")
	for _, key := range envKeys {
		d.Env = append(d.Env, d.pairs(b.Get(key), "=")...)
	}
	for _, key := range headerKeys {
		d.Headers = append(d.Headers, d.pairs(at(b, key), ":")...)
	}
	if helper := d.text(b.First("headersHelper", "http_headers_helper"), "the helper must be text"); !helper.IsZero() {
		d.Helpers = append(d.Helpers, Pair{"headersHelper", helper})
	}
	d.forwarded(b)
	d.others(n, "")
	if format.Substitutes {
		d.substitutions()
	}
	return d
}

func (d *fields) wrongType(n *tree.Node, expected string) {
	if d.malformed == nil {
		d.malformed, d.expected = n, expected
	}
}

func (d *fields) take(n *tree.Node) Value {
	d.taken[n] = true
	return NewValue(n.Text, n.Line)
}

func (d *fields) text(n *tree.Node, expected string) Value {
	if n.Is(tree.String) {
		return d.take(n)
	}
	if !n.Absent() {
		d.wrongType(n, expected)
	}
	return Value{}
}

func (d *fields) list(n *tree.Node) []Value {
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

func (d *fields) argv(b *tree.Node) {
	if command := b.First(commandKeys...); !command.Is(tree.Array) {
		d.Command = d.text(command, "the command must be text")
	} else if words := d.list(command); words != nil {
		d.Command, d.Args = words[0], words[1:]
	}
	switch args := b.Get("args"); {
	case args.Is(tree.String):
		d.taken[args] = true
		for word := range strings.FieldsSeq(args.Text) {
			d.Args = append(d.Args, NewValue(word, args.Line))
		}
	case args.Is(tree.Array):
		d.Args = append(d.Args, d.list(args)...)
	case !args.Absent():
		d.wrongType(args, "args must be a list")
	}
	// Goose runs this kind of entry through uv.
	if code := b.Get("code"); b.Get("type").Value() == "inline_python" && code.Is(tree.String) {
		d.Command, d.Args = NewValue("uv", code.Line), []Value{NewValue("run", code.Line)}
		for _, dependency := range d.list(b.Get("dependencies")) {
			d.Args = append(d.Args, NewValue("--with", dependency.Line), dependency)
		}
		d.Args = append(d.Args, NewValue("python", code.Line), NewValue("-c", code.Line), d.take(code))
	}
}

// pairs reads a table, or a list of {name, value} or of name + separator + value.
func (d *fields) pairs(n *tree.Node, separator string) []Pair {
	var pairs []Pair
	for _, member := range n.Members() {
		if member.Scalar() {
			pairs = append(pairs, Pair{member.Key, d.take(member)})
		}
	}
	for _, item := range n.Elements() {
		if name, value, ok := strings.Cut(item.Text, separator); ok {
			d.taken[item] = true
			pairs = append(pairs, Pair{name, NewValue(strings.TrimSpace(value), item.Line)})
		} else if name, value := item.First("name", "key"), item.Get("value"); name.Scalar() && value.Scalar() {
			pairs = append(pairs, Pair{d.take(name).Reveal(), d.take(value)})
		}
	}
	if n.Value() != "" {
		d.wrongType(n, "variables and headers must be tables")
	}
	return pairs
}

// forwarded reads the fields that name variables instead of holding values.
func (d *fields) forwarded(b *tree.Node) {
	for _, item := range slices.Concat(b.Get("env_vars").Elements(), b.Get("env_keys").Elements()) {
		if name := cmp.Or(item.Get("name"), item); name.Is(tree.String) {
			d.Forwarded = append(d.Forwarded, Pair{name.Text, d.take(name)})
		}
	}
	if name := b.First("bearer_token_env_var", "bearerTokenEnvVar", "api_key_env"); name.Value() != "" {
		d.Forwarded = append(d.Forwarded, Pair{cmp.Or(b.Get("api_key_header").Value(), "Authorization"), d.take(name)})
	}
	d.Forwarded = append(d.Forwarded, d.pairs(b.Get("env_http_headers"), ":")...)
}

// maxKeyPath keeps the names of deeply nested values from growing with their number.
const maxKeyPath = 200

func (d *fields) others(n *tree.Node, path string) {
	for i, item := range n.Items {
		name := strings.Trim(path+"."+item.Key, ".")
		name = name[max(0, len(name)-maxKeyPath):]
		switch {
		case d.taken[item]:
		case !item.Scalar():
			d.others(item, name)
		case name == "client_cert" && i == 2: // Hermes: certificate, key, password
			d.Other = append(d.Other, Pair{name + ".password", d.take(item)})
		default:
			d.Other = append(d.Other, Pair{name, d.take(item)})
		}
	}
}

// substitutions notes each $(command) that the client runs when it loads the entry.
func (d *fields) substitutions() {
	all := slices.Concat(d.Env, d.Headers, d.Other, []Pair{{"command", d.Command}, {"url", d.URL}})
	for _, arg := range d.Args {
		all = append(all, Pair{"args", arg})
	}
	for _, p := range all {
		if _, rest, ok := strings.Cut(p.Value.Reveal(), "$("); ok {
			d.Helpers = append(d.Helpers, Pair{safeKey(p.Name), NewValue(rest[:max(strings.LastIndexByte(rest, ')'), 0)], p.Value.Line)})
		}
	}
}
