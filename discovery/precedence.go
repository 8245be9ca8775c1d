package discovery

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
)

// searchInOrder goes down the called client's layers of configs. Only a client with an irregular order is named here.
func (l *lookup) searchInOrder() {
	switch l.call.Client {
	case clients.ClaudeCode:
		l.claudeCodeOrder()
	case clients.Cursor:
		l.cursorOrder()
	case clients.Codex:
		l.codexOrder()
	case clients.Gemini:
		l.geminiOrder()
	case clients.Windsurf:
		l.windsurfOrder()
	case clients.Copilot:
		l.copilotOrder()
	case clients.VSCode:
		l.vscodeOrder()
	case clients.OpenCode:
		l.openCodeOrder()
	case clients.OpenClaw:
		l.openClawOrder()
	default:
		l.defaultOrder()
	}
}

// defaultOrder takes the places of the client's atlas row by scope: system, project, user, then plugins and extensions.
// A hook does not say which profile or subagent is in use, so their definitions count beside any other.
func (l *lookup) defaultOrder() {
	in := func(scope clients.Scope) []source {
		return append(l.sources(l.call.Client, scope, "", l.session), l.sources(l.call.Client, scope, "")...)
	}
	l.search(layer{sources: append(in(clients.Profile), in(clients.Subagent)...), doubtful: true})
	l.search(layer{sources: in(clients.System)})
	l.search(layer{sources: in(clients.Project)})
	l.search(layer{sources: in(clients.User)})
	l.search(layer{sources: append(in(clients.Plugin), in(clients.Extension)...)})
}

// checkout returns the session's folder and those above it up to the top of its
// repository, nearest first. Outside one, it stops below the home folder.
func (l *lookup) checkout() (dirs []string, inRepository bool) {
	for _, dir := range ancestors(l.m, l.session) {
		if dir == l.m.Home && dirs != nil {
			break
		}
		dirs = append(dirs, dir)
		if textfile.Exists(filepath.Join(dir, ".git")) {
			return dirs, true
		}
	}
	return dirs, false
}

// projectKeys returns the spellings under which a client may have a folder on record.
func (l *lookup) projectKeys(dir string) []string {
	keys := []string{dir}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		keys = append(keys, resolved)
	}
	// A linked work tree shares the records of the main one.
	pointer, _ := textfile.Read(filepath.Join(dir, ".git"))
	if main, _, linked := strings.Cut(strings.TrimPrefix(string(pointer), "gitdir: "), "/.git/worktrees/"); linked {
		keys = append(keys, filepath.Clean(main))
	}
	return keys
}

// among reports whether a folder that a client has on record is one of the projectKeys.
func (l *lookup) among(keys []string, path string) bool {
	path = filepath.Clean(path)
	return slices.ContainsFunc(keys, func(key string) bool { return key == path || l.m.OS == "windows" && strings.EqualFold(key, path) })
}

// claudeCodeOrder is enterprise alone, else managed, local, project, user and plugin.
// A subagent's own servers may stand before any of them. A call that tells its source is looked up only there.
func (l *lookup) claudeCodeOrder() {
	const id = clients.ClaudeCode
	inNoFile := slices.Contains([]string{"dynamic", "claudeai", "sdk"}, l.call.Source)
	if inNoFile {
		return
	}
	told := slices.Contains([]string{"enterprise", "managed", "agent", "local", "project", "user", "plugin"}, l.call.Source)
	mayBeFrom := func(sources ...string) bool { return !told || slices.Contains(sources, l.call.Source) }
	dirs, inRepository := l.checkout()
	keys := make([][]string, len(dirs))
	for i, dir := range dirs {
		keys[i] = l.projectKeys(dir)
	}
	allKeys := slices.Concat(keys...)
	l.wantsProject = func(key string) bool { return l.among(allKeys, key) }
	state := l.sources(id, clients.User, ".claude.json")
	if !told {
		l.off = func(s Server) bool {
			return s.Scope == clients.Project &&
				l.switchedOff(s, state, l.sources(id, clients.User, "settings"), l.sources(id, clients.Project, "settings", s.Project))
		}
	}

	if mayBeFrom("enterprise", "managed") {
		enterprise := l.sources(id, clients.System, "managed-mcp")
		l.search(layer{sources: append(l.sources(id, clients.System, "managed-settings"), enterprise...)})
		if enterprise != nil {
			return
		}
	}
	if mayBeFrom("agent") {
		agents := append(l.sources(id, clients.Subagent, "", dirs...), l.sources(id, clients.Subagent, "")...)
		l.search(layer{sources: agents, doubtful: true})
	}
	if mayBeFrom("local") {
		for i := range dirs {
			local := func(e entry) bool { return e.scope == clients.Local && l.among(keys[i], e.project) }
			isSessionOrTop := i == 0 || inRepository && i == len(dirs)-1
			l.search(layer{sources: state, accept: local, doubtful: !isSessionOrTop})
		}
	}
	if mayBeFrom("project") {
		for _, dir := range ancestors(l.m, l.session) {
			l.search(layer{sources: l.sources(id, clients.Project, ".mcp.json", dir)})
		}
	}
	if mayBeFrom("user") {
		l.search(layer{sources: state, accept: func(e entry) bool { return e.scope == clients.User }})
	}
	namesPlugin := strings.HasPrefix(l.call.Server, "plugin:") || strings.HasPrefix(l.call.Tool, toolPrefix+"plugin_")
	if l.call.Source == "plugin" || !told && namesPlugin {
		plugins := slices.Concat(
			l.sources(id, clients.Plugin, ""),
			l.sources(id, clients.Plugin, "", dirs...),
			pluginsOutsideCache(l.reader, clients.Live(l.m, clients.ClaudePlugins)),
		)
		// A plugin may be installed for one project only.
		l.search(layer{sources: plugins, accept: func(e entry) bool { return e.project == "" || l.among(allKeys, e.project) }})
	}
}

func (l *lookup) switchedOff(s Server, settings ...[]source) bool {
	all := switches{}
	for _, src := range slices.Concat(settings...) {
		if f := l.load(src); f != nil {
			all.add(f)
		}
	}
	return all.off(s)
}

// cursorOrder is project, user, then plugins and the .mcp.json that it is reported to read.
func (l *lookup) cursorOrder() {
	const id = clients.Cursor
	l.search(layer{sources: l.sources(id, clients.Project, "mcp.json", l.session)})
	l.search(layer{sources: l.sources(id, clients.User, "mcp.json")})
	shared := l.sources(clients.ClaudeCode, clients.Project, ".mcp.json", l.session)
	l.search(layer{sources: append(l.sources(id, clients.Plugin, ""), shared...)})
}

// geminiOrder is system, project, user, system defaults, extensions. A subagent's own servers may stand before any of them.
func (l *lookup) geminiOrder() {
	const id = clients.Gemini
	agents := append(l.sources(id, clients.Subagent, "", l.session), l.sources(id, clients.Subagent, "")...)
	l.search(layer{sources: agents, doubtful: true})
	l.search(layer{sources: l.sources(id, clients.System, "SETTINGS_PATH")})
	l.search(layer{sources: l.sources(id, clients.Project, "", l.session)})
	l.search(layer{sources: l.sources(id, clients.User, "")})
	l.search(layer{sources: l.sources(id, clients.System, "DEFAULTS_PATH")})
	l.search(layer{sources: l.sources(id, clients.Extension, "")})
}

// windsurfOrder counts every definition: Windsurf documents no order, and
// its hook does not say which of its products is calling.
func (l *lookup) windsurfOrder() {
	l.search(layer{sources: slices.Concat(
		l.sources(clients.Windsurf, clients.User, ""),
		l.sources(clients.Devin, clients.User, ""),
		l.sources(clients.Devin, clients.Project, "", l.session),
	)})
	l.search(layer{sources: l.sources(clients.ClaudeCode, clients.Project, ".mcp.json", l.session)})
}

// copilotOrder takes the nearest .mcp.json up to the top of the repository. The user's, a plugin's and an agent's
// definitions count beside it: version 1.0.102 prefers the first two, and the hook does not say which agent is calling.
func (l *lookup) copilotOrder() {
	const id = clients.Copilot
	dirs, _ := l.checkout()
	settings := append(l.sources(id, clients.User, "settings"), l.sources(id, clients.Project, "settings", dirs...)...)
	l.off = func(s Server) bool {
		s.Client = id
		return l.switchedOff(s, settings)
	}
	l.search(layer{doubtful: true, sources: slices.Concat(
		l.sources(id, clients.User, "mcp-config"),
		l.sources(id, clients.Plugin, ""),
		l.sources(id, clients.Subagent, ""),
		l.sources(id, clients.Subagent, "", dirs...),
	)})
	for _, dir := range dirs {
		shared := l.sources(clients.ClaudeCode, clients.Project, sharedFile, dir)
		for i := range shared {
			shared[i].Format = clients.CopilotProject
		}
		l.search(layer{sources: shared})
		// This file is not loaded if the other stands beside it.
		l.search(layer{sources: l.sources(id, clients.Project, "mcp.json", dir), doubtful: shared != nil})
	}
}

// vscodeOrder adds the two files of other clients that VS Code reads as well.
func (l *lookup) vscodeOrder() {
	shared := l.sources(clients.ClaudeCode, clients.Project, sharedFile, l.session)
	l.search(layer{sources: append(shared, l.sources(clients.Copilot, clients.User, "mcp-config")...), doubtful: true})
	l.defaultOrder()
}

// openCodeOrder merges its layers field by field: the user's, the project's from the top down, then the system's.
func (l *lookup) openCodeOrder() {
	const id = clients.OpenCode
	dirs, _ := l.checkout()
	slices.Reverse(dirs)
	var project []source
	if !slices.Contains([]string{"1", "true"}, l.m.Getenv("OPENCODE_DISABLE_PROJECT_CONFIG")) {
		project = l.sources(id, clients.Project, "", dirs...)
	}
	l.matchMerged(slices.Concat(l.sources(id, clients.User, ""), project, l.sources(id, clients.System, "")))
}

// openClawOrder has only the user's files.
func (l *lookup) openClawOrder() {
	l.search(layer{sources: l.sources(clients.OpenClaw, clients.User, "")})
	l.Matches = withoutLoneNumbered(l.call, l.Matches)
}

// codexOrder merges its layers field by field, so a project can change only the
// arguments of the user's server. Codex loads a project's only once it trusts it.
func (l *lookup) codexOrder() {
	const id = clients.Codex
	dirs, inRepository := l.checkout()
	system := l.sources(id, clients.System, "")
	user := l.sources(id, clients.User, "")
	managed := slices.DeleteFunc(slices.Clone(system), func(src source) bool { return filepath.Base(src.path) == "config.toml" })
	base := slices.Concat(system[:len(system)-len(managed)], user)
	trust := ""
	for _, src := range user {
		for _, dir := range slices.Backward(dirs) {
			trust = l.codexTrust(src, dir, trust)
		}
	}
	slices.Reverse(dirs)
	var project []source
	agents := l.sources(id, clients.Subagent, "")
	if trust != "untrusted" {
		project = l.sources(id, clients.Project, "", dirs...)
		agents = append(agents, l.sources(id, clients.Subagent, "", dirs...)...)
	}
	l.matchMerged(slices.Concat(base, project, managed))
	// Where Codex may not have loaded the project's files, the result without them counts too.
	if project != nil && (trust != "trusted" || !inRepository && project[0].project != l.session) {
		l.matchMerged(slices.Concat(base, managed))
	}
	// The hook does not say which profile is in use.
	for _, profile := range l.sources(id, clients.Profile, "") {
		if f := l.load(profile); f != nil && (f.broken || f.entries() != nil) {
			l.matchMerged(slices.Concat(base, []source{profile}, project, managed))
		}
	}
	if l.Matches == nil {
		l.search(layer{sources: l.sources(id, clients.Plugin, "")})
	}
	// Nor does it say which agent is calling.
	for _, src := range slices.Concat(base, project) {
		if f := l.load(src); f != nil {
			agents = append(agents, f.namedSources()...)
		}
	}
	for _, agent := range agents {
		if l.load(agent) != nil {
			l.matchMerged(slices.Concat(base, project, []source{agent}, managed))
		}
	}
}

// codexTrust returns the trust_level that a config gives a folder, or else the one inherited from above.
func (l *lookup) codexTrust(config source, dir, inherited string) string {
	f := l.load(config)
	if f == nil || f.root.Get("projects") == nil {
		return inherited
	}
	keys := l.projectKeys(dir)
	for _, project := range f.root.Get("projects").Members() {
		if l.among(keys, project.Key) {
			return project.Get("trust_level").Value()
		}
	}
	return inherited
}

// matchMerged matches the entries that result from laying configs over one another, lowest first.
// Each is reported as its highest file's.
func (l *lookup) matchMerged(sources []source) {
	type merging struct {
		file *file
		entry
	}
	var all []merging
	for _, src := range sources {
		f := l.load(src)
		if f == nil {
			continue
		}
		if f.broken {
			l.noteUnreadable(*f.config.Error)
		}
		for _, e := range f.entries() {
			if _, ok := l.call.means(e.name); !ok {
				continue
			}
			if i := slices.IndexFunc(all, func(m merging) bool { return m.name == e.name }); i >= 0 {
				e.node = tree.Merge(all[i].node, e.node)
				all[i] = merging{file: f, entry: e}
			} else {
				all = append(all, merging{file: f, entry: e})
			}
		}
	}
	for _, m := range all {
		l.match(m.file, m.entry)
	}
}
