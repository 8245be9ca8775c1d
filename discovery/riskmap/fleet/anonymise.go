package fleet

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/discovery/launch"
	"github.com/doorman/doorman/discovery/riskmap"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

// What stands where a name or a folder was.
const (
	hiddenName   = "hidden"
	hiddenFolder = "..."
)

// An anonymiser hides the words that would give a machine or its user away.
type anonymiser struct {
	// people are the names of users and of the machine, and projects those of project folders.
	people, projects privateNames
}

func newAnonymiser(m host.Machine, hostname string, found discovery.Inventory) anonymiser {
	shortHostname, _, _ := strings.Cut(hostname, ".")
	people := []string{hostname, shortHostname, filepath.Base(m.Home)}
	for _, name := range []string{"USER", "LOGNAME", "USERNAME", "SUDO_USER", "COMPUTERNAME"} {
		people = append(people, m.Getenv(name))
	}
	for _, c := range found.Configs {
		if _, own := host.Within(m.Home, c.Path); !own {
			people = append(people, homeOwner(c.Path))
		}
	}
	var projects []string
	for _, s := range found.Servers {
		projects = append(projects, filepath.Base(s.Project))
	}
	return anonymiser{people: newPrivateNames(people), projects: newPrivateNames(projects)}
}

// homeOwner returns ann for /home/ann/.mcp.json, and "" for a file in nobody's home folder.
func homeOwner(file string) string {
	parts := strings.Split(file, string(os.PathSeparator))
	homes := slices.IndexFunc(parts, func(name string) bool { return name == "home" || name == "Users" })
	if homes < 0 || homes+2 >= len(parts) {
		return ""
	}
	return parts[homes+1]
}

// server copies out of a row only what is known not to be private.
func (a anonymiser) server(row riskmap.Server, definition discovery.Server) Server {
	subject := definition.Subject
	shown := a.usage(row.Name, subject.Use)
	s := Server{
		Name: shown.Name, Client: row.Client, Scope: row.Scope, Transport: row.Transport, Disabled: row.Disabled,
		Use:        shown.Use,
		Hidden:     shown.Hidden,
		Invocation: a.invocation(definition.Invocation),
		Reach:      Reach{Known: row.Reach.Known, Inferred: row.Reach.Inferred, Capabilities: row.Reach.Capabilities},
		Findings:   recorded(row.Findings),
	}
	if s.Hidden == nil && !a.isPrivate(row.URL) {
		s.URL = row.URL
	}
	if starts(row.Command, s.Use) && !slices.ContainsFunc(row.Command, a.isPrivate) {
		s.Command = row.Command
	}
	for _, also := range subject.Also {
		s.Also = append(s.Also, a.use(also))
	}
	var main identity.Identity
	if row.Package != nil {
		main, _ = identity.Parse(*row.Package)
	}
	for i, d := range row.Downloads {
		s.Downloads = append(s.Downloads, Download{
			Package: a.identity(d.Package), Role: d.Role, Requested: a.text(d.Requested), Pinned: d.Pinned, Main: d.Package == main,
			Features: slices.DeleteFunc(slices.Clone(definition.Packages[i].Features), a.isPrivate),
		})
	}
	for _, name := range row.Reach.Credentials {
		s.Reach.Credentials = append(s.Reach.Credentials, a.text(name))
	}
	return s
}

// usage says which server it is, and no more.
func (a anonymiser) usage(name string, use identity.Use) Usage {
	u := Usage{Name: a.text(name), Use: a.use(use)}
	if use.Identity.Kind() == identity.Command || use.Identity.IsZero() { // a project's own server is often named after it
		u.Name = a.projects.hide(u.Name)
	}
	if u.Identity != use.Identity {
		u.Hidden = []string{identity.Digest(use.Identity.String()), identity.Digest(use.Identity.Base().String())}
	}
	return u
}

// invocation leaves out the names that give a person away, such as ANN_TOKEN.
func (a anonymiser) invocation(i launch.Invocation) launch.Invocation {
	if a.isPrivate(i.Program) {
		i.Program = ""
	}
	i.Arguments = slices.DeleteFunc(slices.Clone(i.Arguments), a.isPrivate)
	i.Variables = slices.DeleteFunc(slices.Clone(i.Variables), a.isPrivate)
	return i
}

func (a anonymiser) use(u identity.Use) identity.Use {
	return identity.Use{Identity: a.identity(u.Identity), Version: a.text(u.Version)}
}

// isPrivate reports whether text names a person, the machine or a place on its disk.
func (a anonymiser) isPrivate(text string) bool {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,=", r) })
	return a.people.hide(text) != text || slices.ContainsFunc(words, holdsPath)
}

// holdsPath reports whether a word is or holds a path, as opposed to a package's name or a web address.
func holdsPath(word string) bool {
	scheme, _, isURL := strings.Cut(strings.ToLower(word), "://")
	if isURL {
		networkSchemes := []string{"http", "https", "ws", "wss", "ssh", "git"}
		return !slices.ContainsFunc(networkSchemes, func(s string) bool { return strings.HasSuffix(scheme, s) })
	}
	if word == "/c" || word == "/C" { // cmd's switch
		return false
	}
	return strings.IndexAny(word, "/.") == 0 || strings.ContainsAny(word, `\$%`) ||
		slices.ContainsFunc([]string{"~/", ":/", "@/", "./", "file:"}, func(mark string) bool { return strings.Contains(word, mark) })
}

// text returns a name or a version, or as much of it as is not private.
func (a anonymiser) text(text string) string {
	text = a.people.hide(text)
	if a.isPrivate(text) {
		return hiddenName
	}
	return text
}

// prose returns a person's own words without the names of people, the machine and folders.
func (a anonymiser) prose(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if plain, err := url.PathUnescape(word); err == nil && a.people.hide(plain) != plain {
			word = plain
		}
		switch {
		case !strings.ContainsAny(word, `/\`):
		case holdsPath(word) || slices.ContainsFunc(strings.FieldsFunc(word, opensPath), holdsPath):
			word = hiddenFolder
		default: // "CI/CD" or a web address, but also "code/takeover"
			word = a.projects.hide(word)
		}
		words[i] = word
	}
	return a.people.hide(strings.Join(words, " "))
}

// opensPath reports whether a path may start after r, as in "(/srv/data)" or "root=/srv/data".
func opensPath(r rune) bool { return strings.ContainsRune("([<{\"'`“‘=,;", r) }

// identity returns id, or one that is like it but holds nothing private and stands for no other.
func (a anonymiser) identity(id identity.Identity) identity.Identity {
	qualifiers := id.Qualifiers()
	for key, value := range qualifiers {
		if a.isPrivate(value) {
			qualifiers[key] = identity.HiddenValue(value)
		}
	}
	digest := identity.Digest(id.Base().String())
	switch id.Kind() {
	case identity.Remote:
		if !a.isPrivate(id.String()) {
			return id
		}
		scheme, _, _ := strings.Cut(id.String(), "://")
		standIn, _ := identity.FromURL(scheme + "://" + a.text(strings.ReplaceAll(id.Host(), ":", "-")) + "/~" + digest)
		return standIn
	case identity.Package:
		ecosystem, name := id.Package()
		if shown := a.text(name); shown != name {
			name = shown
			qualifiers[identity.QualifierHidden] = digest
		}
		return identity.FromPackage(ecosystem, name, qualifiers)
	case identity.Command:
		words := id.Words()
		for i, word := range words {
			words[i] = a.commandWord(word, i == 0)
			if words[i] != word {
				qualifiers[identity.QualifierHidden] = digest
			}
		}
		return identity.FromCommand(words, qualifiers)
	default:
		return id
	}
}

var (
	// programFolders are the same on every machine. They are in lower case.
	programFolders   = []string{"/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/applications/", "c:/program files/"}
	scriptExtensions = []string{
		".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".sh", ".rb", ".php", ".jar", ".dll", ".exe", ".ps1", ".cmd", ".bat",
	}
)

// commandWord keeps of a path only the name of the program or script, unless it is in one of the programFolders.
func (a anonymiser) commandWord(word string, isProgram bool) string {
	hide := func(text string) string { return a.projects.hide(a.people.hide(text)) }
	installed := slices.ContainsFunc(programFolders, func(dir string) bool { return strings.HasPrefix(strings.ToLower(word), dir) })
	dir, file := path.Split(strings.ReplaceAll(word, `\`, "/"))
	isScript := slices.Contains(scriptExtensions, path.Ext(file))
	switch {
	case installed || file == word && word != "~":
		return hide(word)
	case isScript || isProgram && path.Base(dir) == "bin": // any other name may be a folder's
		return hiddenFolder + "/" + hide(file)
	}
	return hiddenFolder
}
