package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/cmd/internal/enforce/hook"
	"github.com/doorman/doorman/cmd/internal/enforce/install"
	"github.com/doorman/doorman/discovery/clients"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/file/tree"
	"github.com/doorman/doorman/internal/host"
)

// OffSwitch finds the setting, if any, that keeps a client from running the hooks of a scope.
func OffSwitch(m host.Machine, c hook.Client, scope clients.Scope) (Note, bool) {
	files := settingsOf(m, c)
	managed := slices.DeleteFunc(slices.Clone(files), func(f settingsFile) bool { return f.scope != clients.System })
	var off []setting
	switch c {
	case hook.ClaudeCode:
		if scope == clients.System {
			off = decisive(managed, true, "disableAllHooks")
		} else {
			off = append(decisive(files, true, "disableAllHooks"), decisive(managed, true, "allowManagedHooksOnly")...)
		}
	case hook.Codex:
		required := filesAt(m, "{ETC/codex,PROGRAMDATA/OpenAI/Codex}/requirements.toml")
		project := []settingsFile{{path: filepath.Join(m.Project(), ".codex", "config.toml")}}
		all := slices.Concat(required, project, filesAt(m, install.CodexHome+"/config.toml"))
		off = append(decisive(all, false, "features", "hooks"), decisive(required, true, "allow_managed_hooks_only")...)
	case hook.Gemini:
		off = decisive(files, false, "hooksConfig", "enabled")
		for _, f := range files {
			for _, name := range parse(f.path).Get("hooksConfig", "disabled").Elements() {
				if name.Value() == "doorman" {
					off = append(off, setting{f.path, name.Line, "hooksConfig.disabled"})
				}
			}
		}
	}
	if len(off) == 0 {
		return Note{}, false
	}
	return Note{fmt.Sprintf("%s in %s:%d switches the gate off", off[0].key, m.Tilde(off[0].path), off[0].line), "Take that setting out."}, true
}

type setting struct {
	path string
	line int
	key  string
}

// decisive returns a boolean setting if the first file that has it gives it the value.
func decisive(files []settingsFile, value bool, keys ...string) []setting {
	for _, f := range files {
		switch n := parse(f.path).Get(keys...); {
		case n.Equals(value):
			return []setting{{f.path, n.Line, strings.Join(keys, ".")}}
		case n.Equals(!value):
			return nil
		}
	}
	return nil
}

func filesAt(m host.Machine, place string) (files []settingsFile) {
	for _, path := range install.Locate(m, place) {
		files = append(files, settingsFile{path: path})
	}
	return files
}

// parse returns nil for a file that is missing or damaged, from which a client takes no setting.
func parse(path string) (root *tree.Node) {
	text, _ := textfile.Read(path)
	if filepath.Ext(path) == ".toml" {
		root, _ = tree.TOML(text)
	} else {
		root, _ = tree.JSON(text, nil)
	}
	return root
}
