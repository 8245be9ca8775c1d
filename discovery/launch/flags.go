package launch

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/secrets"
)

// A flag's name has its dashes.
type flag struct{ name, value string }

// flags are in the order in which they were written.
type flags []flag

// values returns what each flag with one of the names was given.
func (all flags) values(names ...string) []string {
	var values []string
	for _, f := range all {
		if slices.Contains(names, f.name) {
			values = append(values, f.value)
		}
	}
	return values
}

func (all flags) last(names ...string) string { return lastWord(all.values(names...)) }

func (all flags) has(names ...string) bool { return len(all.values(names...)) > 0 }

// A grammar says which of a program's flags take a value. It lists whichever kind the program has fewer of.
type grammar struct {
	// switches, when set, are the flags that take none; all others take one.
	switches []string
	// valued, otherwise, are the flags that take one.
	valued []string
	// clusters is set when -it means -i -t, and -eX means -e X.
	clusters bool
}

// valuedFlags returns the grammar in which only these flags take a value.
func valuedFlags(names ...string) grammar { return grammar{valued: names} }

func (g grammar) takesValue(name string) bool {
	if g.switches != nil {
		return !slices.Contains(g.switches, name) && !strings.HasPrefix(name, "--no-")
	}
	// An unknown flag's secret must not be taken for the script, which is shown.
	return slices.Contains(g.valued, name) || secrets.SecretName(name)
}

// takesWord reports whether the word after a flag is its value.
func (g grammar) takesWord(name, next string) bool {
	// That an unlisted flag takes a value is a guess, which another flag after it disproves.
	if g.switches != nil && strings.HasPrefix(next, "-") {
		return false
	}
	return g.takesValue(name)
}

// unknown returns, as NAME=value, the flags with a value that the grammar does not list.
func (g grammar) unknown(found flags) []string {
	var words []string
	for _, f := range found {
		if f.value != "" && !slices.Contains(g.valued, f.name) {
			words = append(words, f.name+"="+f.value)
		}
	}
	return words
}

// parse reads the flags before the first operand or --. It skips empty words among them.
func (g grammar) parse(args []string) (found flags, rest []string) {
	for len(args) > 0 && !isOperand(args[0]) {
		word := args[0]
		args = args[1:]
		if word == "--" {
			break
		}
		name, value, attached := strings.Cut(word, "=")
		if g.clusters && len(name) > 2 && name[1] != '-' {
			switches, tail := g.splitCluster(word)
			found = append(found, switches...)
			name = "-" + tail[:1]
			value = strings.TrimPrefix(tail[1:], "=")
			attached = len(tail) > 1
		}
		if name != "" && !attached && len(args) > 0 && g.takesWord(name, args[0]) {
			value = args[0]
			args = args[1:]
		}
		found = append(found, flag{name: name, value: value})
	}
	return found, args
}

func isOperand(word string) bool { return word == "-" || word != "" && word[0] != '-' }

// splitCluster splits -iteA=b into the switches -i and -t, and the tail eA=b: the last flag's letter and any value.
func (g grammar) splitCluster(word string) (switches flags, tail string) {
	tail = word[1:]
	for len(tail) > 1 && !g.takesValue("-"+tail[:1]) {
		switches = append(switches, flag{name: "-" + tail[:1]})
		tail = tail[1:]
	}
	return switches, tail
}

// parseInterspersed reads flags wherever they stand before --, and returns the operands.
func (g grammar) parseInterspersed(args []string) (found flags, operands []string) {
	var afterDashes []string
	if dashes := slices.Index(args, "--"); dashes >= 0 {
		args, afterDashes = args[:dashes], args[dashes+1:]
	}
	for len(args) > 0 {
		more, rest := g.parse(args)
		found = append(found, more...)
		if len(rest) == 0 {
			break
		}
		operands = append(operands, rest[0])
		args = rest[1:]
	}
	return found, append(operands, afterDashes...)
}

// subcommand returns what follows the first of the choices, such as "tool run", that args start with. It marks its words as harmless.
func (p *process) subcommand(args []string, choices ...string) (rest []string, ok bool) {
	for _, choice := range choices {
		words := strings.Fields(choice)
		if len(args) < len(words) || !slices.Equal(args[:len(words)], words) {
			continue
		}
		for _, word := range words {
			p.harmless[word] = true
		}
		return args[len(words):], true
	}
	return nil, false
}

// OptionValue returns the value in --name=value, or else the whole argument.
func OptionValue(arg string) string {
	if _, value, found := strings.Cut(arg, "="); found {
		return value
	}
	return arg
}
