package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/host"
)

// Glob is a folder, taken literally, and the names to follow from it, which may hold * or be **.
type Glob struct {
	Dir   string
	Names []string
}

// Locate returns where a Place's path points on a machine, leaving out what is
// relative to a project. A path starts with one of these bases:
//
//	~                  the home folder
//	APP                where desktop applications keep data
//	CFG                $XDG_CONFIG_HOME and ~/.config, on every system
//	LINUX              the same, on Linux only
//	ETC                /etc, except on Windows
//	SYS(a|b|c)         /etc/a, /Library/Application Support/b or %ProgramData%\c
//	PF(a|b)            /etc/a, /Library/Application Support/b or %ProgramFiles%\b
//	ROAMING, LOCAL, USERPROFILE, PROGRAMDATA   those folders, on Windows only
//	$NAME              a variable's value, when it is set
//	${NAME:-path}      that, and also path: a client started elsewhere may not have the variable
func Locate(m host.Machine, path string) []Glob { return locate(m, path, false) }

// Live is Locate for a client whose environment is m's: a variable that is set replaces its default.
func Live(m host.Machine, path string) []Glob { return locate(m, path, true) }

func locate(m host.Machine, path string, live bool) []Glob {
	overridden := func(variable string) bool { return live && m.Getenv(variable) != "" }
	var globs []Glob
	for _, spelling := range spellings(path, overridden) {
		base, names := split(spelling)
		for _, dir := range folders(m, base) {
			globs = append(globs, Glob{Dir: dir, Names: names})
		}
	}
	return globs
}

// InProject returns where a Place's path points in a project.
func InProject(dir, path string) []Glob {
	var globs []Glob
	for _, spelling := range spellings(path, nil) {
		if base, names := split(spelling); base == "." {
			globs = append(globs, Glob{Dir: dir, Names: names})
		}
	}
	return globs
}

func split(spelling string) (base string, names []string) {
	names = strings.Split(spelling, "/")
	return names[0], names[1:]
}

// spellings multiplies out the braces in a path. overridden, which may be nil, says which variables replace their defaults.
func spellings(path string, overridden func(variable string) bool) []string {
	before, rest, hasBraces := strings.Cut(path, "{")
	if !hasBraces {
		return []string{path}
	}
	choices, after := cutChoices(rest)
	before, isVariable := strings.CutSuffix(before, "$")
	if isVariable {
		variable, fallback, _ := strings.Cut(choices[0], ":-")
		choices = []string{"$" + variable}
		if overridden == nil || !overridden(variable) {
			choices = append(choices, fallback)
		}
	}
	var all []string
	for _, choice := range choices {
		all = append(all, spellings(before+choice+after, overridden)...)
	}
	return all
}

// cutChoices cuts the text after an opening brace: "a,{b,c}}/d" has the choices "a" and "{b,c}", and then "/d".
func cutChoices(text string) (choices []string, after string) {
	from, depth := 0, 0
	for i := 0; ; i++ {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}':
			return append(choices, text[from:i]), text[i+1:]
		case c == ',' && depth == 0:
			choices = append(choices, text[from:i])
			from = i + 1
		}
	}
}

// folders returns what a base stands for on a machine.
func folders(m host.Machine, base string) []string {
	windows, mac := m.OS == "windows", m.OS == "darwin"
	setOr := func(variable, parent, fallback string) []string {
		return []string{m.Abs(cmp.Or(m.Getenv(variable), filepath.Join(parent, fallback)))}
	}
	drive := cmp.Or(m.Root, filepath.VolumeName(m.Home)+string(filepath.Separator))
	kind, inner, _ := strings.Cut(strings.TrimSuffix(base, ")"), "(")
	switch {
	case base == "~", base == "USERPROFILE" && windows:
		return []string{m.Home}
	case base[0] == '$' && m.Getenv(base[1:]) != "":
		return []string{m.Abs(m.Getenv(base[1:]))}
	case windows && (base == "APP" || base == "ROAMING"):
		return setOr("APPDATA", m.Home, "AppData/Roaming")
	case windows && base == "LOCAL":
		return setOr("LOCALAPPDATA", m.Home, "AppData/Local")
	case windows && base == "PROGRAMDATA":
		return setOr("ProgramData", drive, "ProgramData")
	case mac && base == "APP":
		return []string{filepath.Join(m.Home, "Library", "Application Support")}
	case base == "CFG", !windows && !mac && (base == "APP" || base == "LINUX"):
		return slices.Compact(append(setOr("XDG_CONFIG_HOME", m.Home, ".config"), filepath.Join(m.Home, ".config")))
	case !windows && base == "ETC":
		return []string{filepath.Join(drive, "etc")}
	case kind != "SYS" && kind != "PF":
		return nil
	}
	switch names := strings.Split(inner, "|"); {
	case windows && kind == "PF":
		return []string{filepath.Join(setOr("ProgramFiles", drive, "Program Files")[0], names[1])}
	case windows:
		return []string{filepath.Join(folders(m, "PROGRAMDATA")[0], names[2])}
	case mac:
		return []string{filepath.Join(drive, "Library", "Application Support", names[1])}
	default:
		return []string{filepath.Join(drive, "etc", names[0])}
	}
}
