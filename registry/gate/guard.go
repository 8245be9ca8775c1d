package gate

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate/shell"
)

// A control is something that the guard keeps. It completes "the call would change …", and is "" for none.
type control string

const (
	aRegistry    control = "a doorman registry"
	ownSettings  control = "doorman's own settings or records"
	ownBinary    control = "the doorman program"
	hookSettings control = "a client's hook settings"
	// Of the next two, only a part of the file is kept.
	mixedSettings control = "a file that holds a client's hook settings"
	proxyConfig   control = "a config that puts a server behind `doorman proxy`"
)

// movers, like removers, act on a folder with all that it holds.
var movers = []string{"mv", "move", "move-item", "rename-item", "ln", "chmod", "chown", "trash", "unlink"}

// guard knows the controls of one machine by their lower-case paths.
type guard struct {
	Places
	state, registries, binary, locatedHooks []string
	// settings have every spelling of their files in Located.
	settings []Settings
}

// tampering objects to a call that would change what the gate obeys, or whether it runs.
func (p Places) tampering(a Action, e effects) []Reason {
	written := e.Outputs
	if e.writes {
		written = slices.Concat(written, e.paths)
	}
	if len(written) == 0 && len(e.Commands) == 0 {
		return nil
	}
	g := newGuard(p)
	if a.Kind == Edit {
		return g.objectionToEdit(a, e)
	}
	if changed := g.firstControl("", written, e.removes); changed != "" {
		return changed.objection()
	}
	for _, c := range e.Commands {
		if subcommand := g.changingSubcommand(c); subcommand != "" {
			reason := Because(OwnControls, "the call runs `doorman %s`, which changes what doorman enforces", subcommand)
			reason.forAPerson = true
			return []Reason{reason.WithFix("A person can run it in a terminal.")}
		}
		if changed := g.changedBy(c); changed != "" {
			return changed.objection()
		}
	}
	return nil
}

const byAPerson = "A person can make that change outside the agent."

func (c control) isPartial() bool { return c == mixedSettings || c == proxyConfig }

func (c control) objection() []Reason {
	reason := Because(OwnControls, "the call would change %s", c)
	if c.isPartial() {
		return []Reason{reason.WithFix("Change its other settings with the client's own edit tool, or a person can do it.")}
	}
	return []Reason{reason.WithFix(byAPerson)}
}

func newGuard(p Places) guard {
	g := guard{Places: p, state: p.spellings(p.Machine.State())}
	for _, dir := range p.Registries {
		g.registries = append(g.registries, p.spellings(dir)...)
	}
	if p.Binary != "" {
		g.binary = p.spellings(p.Binary)
	}
	for _, hooks := range p.Hooks {
		g.locatedHooks = append(g.locatedHooks, p.located(hooks.Located)...)
		settings := hooks.Settings
		settings.Located = p.located(settings.Located)
		g.settings = append(g.settings, settings)
	}
	return g
}

func (g guard) anyClient(test func(HookFiles) bool) bool { return slices.ContainsFunc(g.Hooks, test) }

// firstControl returns the first control among files. With folders set, a folder that holds one counts.
func (g guard) firstControl(dir string, files []string, folders bool) control {
	for _, file := range files {
		if found := g.controlOf(shell.InDir(dir, file), folders); found != "" {
			return found
		}
	}
	return ""
}

// controlOf returns a partial control only if no path that the file leads to is kept whole.
func (g guard) controlOf(file string, folders bool) control {
	reached := g.reached(file)
	for _, target := range reached {
		name := comparablePath(target)
		found := g.controlAt(name)
		if found == "" && folders {
			found = g.controlInside(name)
		}
		if found != "" {
			return found
		}
	}
	switch {
	case len(g.settingsAt(reached)) > 0:
		return mixedSettings
	case slices.ContainsFunc(reached, g.holdsProxied):
		return proxyConfig
	}
	return ""
}

func (g guard) controlAt(name string) control {
	dir, base := path.Split(name)
	dir = strings.TrimSuffix(dir, "/")
	// A pinned tool list counts as the folder that holds them all.
	if path.Base(dir) == registry.ManifestsDir {
		dir, base = path.Dir(dir), registry.ManifestsDir
	}
	switch {
	case g.isRegistryFile(dir, base):
		return aRegistry
	case base == "doorman.toml", base == ".doorman", strings.Contains(name, "/.doorman/"), withinAny(g.state, name):
		return ownSettings
	case slices.Contains(g.binary, name), name == shell.Unknown+"/doorman": // the latter is $(which doorman)
		return ownBinary
	case g.isHookFile(name):
		return hookSettings
	}
	return ""
}

func (g guard) controlInside(folder string) control {
	switch {
	case slices.Contains(g.registries, folder):
		return aRegistry
	case g.anyClient(func(h HookFiles) bool { return endsIn(folder, h.Folders...) }):
		return hookSettings
	}
	return ""
}

func (g guard) isRegistryFile(dir, base string) bool {
	isList := base == registry.AllowFile || base == registry.DenyFile
	if slices.Contains(g.registries, dir) {
		return isList || base == registry.LedgerFile || base == registry.ManifestsDir
	}
	// Plenty of projects keep code in a folder named registry, so only the lists count in any such folder.
	return isList && path.Base(dir) == "registry"
}

func (g guard) isHookFile(name string) bool {
	return withinAny(g.locatedHooks, name) ||
		g.anyClient(func(h HookFiles) bool { return endsIn(name, h.Files...) || h.Matches != nil && h.Matches(name) })
}

// changedBy returns the control that a command may change. A program that is not known to only read may change any file that it names.
func (g guard) changedBy(c shell.Command) control {
	if c.Program == "git" {
		c = c.GitSubcommand()
		if c.KeepsWorkTree() {
			return ""
		}
	}
	files := c.Files()
	switch program := c.Family(); {
	case c.OnlyReads(), g.isDoorman(c) && !c.HasFlag("o", "--output"):
		return ""
	case c.CopiesToLast() && len(files) > 1:
		return g.replacedBy(c.Dir, files)
	case program == "mv" && len(files) > 1:
		return cmp.Or(g.firstControl(c.Dir, files[:len(files)-1], true), g.replacedBy(c.Dir, files))
	case program == "apply_patch", program == "patch", program == "apply":
		files = append(files, patchedFiles(c.Text())...)
	case c.CodeMayWrite():
		files = append(files, c.PathsInCode()...)
	case g.anyClient(func(h HookFiles) bool { return h.SwitchedOffBy != nil && h.SwitchedOffBy(c) }):
		return hookSettings
	}
	return g.firstControl(c.Dir, files, slices.Contains(removers, c.Program) || slices.Contains(movers, c.Program))
}

// replacedBy returns the control that a copy or a move would land on, whether or not its last file is a folder.
func (g guard) replacedBy(dir string, files []string) control {
	target := shell.InDir(dir, files[len(files)-1])
	var inside []string
	for _, source := range files[:len(files)-1] {
		inside = append(inside, path.Join(target, path.Base(source)))
	}
	// A client's whole folder counts only where it takes effect: `cp -r .claude /tmp` is a backup.
	takesEffect := target == g.home() || target == g.absolute("", g.Machine.Cwd) ||
		g.anyClient(func(h HookFiles) bool { return endsIn(target, h.LoadedFolders...) })
	mergesContent := slices.Contains(inside, target) // as `cp -r x/. target` does
	return cmp.Or(g.firstControl("", []string{target}, false), g.firstControl("", inside, takesEffect || mergesContent))
}

func (g guard) isDoorman(c shell.Command) bool {
	name, _, _ := strings.Cut(c.Program, "@")
	return name == "doorman" || name == "clembot-doorman" || slices.Contains(g.binary, strings.ToLower(shell.InDir(c.Dir, c.Path)))
}

// changingSubcommand returns the subcommand, if the command is doorman changing its own state.
func (g guard) changingSubcommand(c shell.Command) string {
	if !g.isDoorman(c) || isHelpOrDryRun(c.Args) {
		return ""
	}
	previous := ""
	for _, arg := range c.Args {
		if changesState(arg, c) {
			return arg
		}
		if strings.Contains(arg, shell.Unknown) && previous != "--config" {
			return "…"
		}
		// Any flag may come before the subcommand, and with it its value.
		mayBeValue := strings.HasPrefix(previous, "-") && !strings.Contains(previous, "=")
		if !strings.HasPrefix(arg, "-") && !mayBeValue {
			break
		}
		previous = arg
	}
	return ""
}

func changesState(subcommand string, doorman shell.Command) bool {
	switch subcommand {
	case "allow", "deny", "lift", "consent", "trust", "init", "install", "uninstall", "pull", "join", "request", "login", "logout":
		return true
	case "poll", "fix":
		return doorman.HasFlag("", "--write")
	case "log":
		// On a terminal, which an agent can make for itself, the view has keys that consent and allow.
		return doorman.HasFlag("f", "--follow")
	case "agent":
		return doorman.HasArg("approve")
	case "schedule":
		return doorman.HasFlag("", "--install", "--uninstall", "--remove") || doorman.HasArg("install", "uninstall", "remove", "run")
	}
	return false
}

// isHelpOrDryRun reports whether --help or --dry-run is given as a flag, and not as in `--why --help` or `--dry-run=false`.
func isHelpOrDryRun(args []string) bool {
	harmless := []string{"--help", "-h", "--dry-run"}
	found := false
	for i, arg := range args {
		name, _, assigns := strings.Cut(arg, "=")
		if arg == "--" || assigns && slices.Contains(harmless, name) {
			return false
		}
		mayBeValue := i > 0 && strings.HasPrefix(args[i-1], "-")
		if slices.Contains(harmless, arg) && !mayBeValue {
			found = true
		}
	}
	return found
}
