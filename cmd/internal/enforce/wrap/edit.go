package wrap

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/internal/file/tree"
)

// A config is a client's file that is being edited.
type config struct{ *configedit.Config }

func open(file discovery.File) (config, error) {
	c, err := configedit.Open(file)
	return config{c}, err
}

// An edit gives one entry of a document another command line.
type edit struct {
	splices []configedit.Splice
	// argv is what the entry must read as afterwards.
	argv []string
	// keepsIdentity is set when it must also be the same server to a registry, so that its allow holds.
	keepsIdentity bool
}

// of returns the edit for the entry at a position in the document.
func (e edit) of(entry int) configedit.Edit {
	holds := func(was, is discovery.Entry) bool {
		return slices.Equal(is.Definition.Argv(), e.argv) && (!e.keepsIdentity || is.Use == was.Use)
	}
	return configedit.Edit{Entry: entry, Splices: e.splices, Keys: []string{"command", "cmd", "path", "args"}, Holds: holds}
}

// isPlaced reports whether each value of an entry's command line is written in one place, which an edit needs.
func (c config) isPlaced(e discovery.Entry) bool {
	if e.Command == nil || e.Command.End == 0 {
		return false
	}
	// A scan also makes entries out of other settings, such as Gemini CLI's serverCommand.
	if key := c.Text[e.Command.KeyStart:e.Command.Start]; !strings.Contains(key, e.Command.Key) {
		return false
	}
	values := slices.Clone(e.Command.Elements())
	if e.Command.Is(tree.String) && e.Args != nil {
		values = append(values, e.Args)
		// New words go before the first argument.
		values = append(values, e.Args.Items[:min(len(e.Args.Items), 1)]...)
	}
	return !slices.ContainsFunc(values, func(n *tree.Node) bool { return n.End == 0 })
}

// wrap puts the proxy before an entry's command.
func (c config) wrap(e discovery.Entry, binary string) edit {
	if e.Command.Is(tree.Array) {
		words := append([]string{binary}, proxyWords(e.Name, marker{})...)
		splices := []configedit.Splice{c.Prepend(e.Command, configedit.QuoteAll(words))}
		return edit{splices: splices, argv: append(words, e.Definition.Argv()...), keepsIdentity: true}
	}
	k := marker{addedArgs: e.Args == nil}
	command := c.Written(e.Command)
	isPlain := c.IsYAML() && command == e.Command.Text
	if isPlain && (k.addedArgs || c.IsBracketed(e.Args)) && strings.ContainsAny(command, ",[]{}:?") {
		k.quoted = true
		command = configedit.Quote(command)
	}
	words := proxyWords(e.Name, k)
	items := append(configedit.QuoteAll(words), command)
	splices := []configedit.Splice{{Span: e.Command.Span, With: configedit.Quote(binary)}}
	if k.addedArgs {
		splices = append(splices, c.AddAfter(e.Holder, e.Command, "args", "["+strings.Join(items, ", ")+"]"))
	} else {
		splices = append(splices, c.Prepend(e.Args, items))
	}
	return edit{splices: splices, argv: slices.Concat([]string{binary}, words, e.Definition.Argv()), keepsIdentity: true}
}

// unwrap undoes wrap.
func (c config) unwrap(e discovery.Entry) edit {
	argv := e.Definition.Argv()
	k, start := installed(argv)
	restored := edit{argv: argv[start:]}
	if len(e.Command.Elements()) > start {
		restored.splices = []configedit.Splice{c.DropFirst(e.Command, start)}
		return restored
	}
	// A list that is split between command and args is none of Install's making.
	if !e.Command.Is(tree.String) || len(e.Args.Elements()) < start {
		return restored
	}
	own := e.Args.Items[start-1]
	command := c.Written(own)
	switch {
	case k.quoted:
		command = own.Text
	case strings.ContainsAny(command, "\r\n") || command == "":
		command = configedit.Quote(own.Text)
	}
	rest := c.DropFirst(e.Args, start)
	if k.addedArgs && len(restored.argv) == 1 {
		rest = c.Remove(e.Holder, e.Args)
	}
	restored.splices = []configedit.Splice{{Span: e.Command.Span, With: command}, rest}
	return restored
}

// repoint gives a wrapped entry another doorman.
func repoint(e discovery.Entry, binary string) edit {
	program := e.Command
	if program.Is(tree.Array) {
		program = program.Items[0]
	}
	argv := e.Definition.Argv()
	argv[0] = binary
	return edit{splices: []configedit.Splice{{Span: program.Span, With: configedit.Quote(binary)}}, argv: argv}
}
