package launch

// An installed copy keeps the identity of a local command, since anyone can put any code in
// node_modules/files. But it is listed as the package that it claims to be, which a denial then blocks.

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/tree"
)

// noteInstalledProgram finds the package of a program, given as a path or as a name.
func (p *process) noteInstalledProgram(program string) {
	name := programName(program)
	if p.seeksFormer || generalPurpose(name) {
		return
	}
	p.suspectPackage(name, "npm", "pypi")
	if hasSlash(program) {
		program = p.resolvePath(program)
	} else {
		program = p.findProgram(program)
	}
	if program == "" {
		return
	}
	p.noteInstalledScript(program)
	p.readShim(program)
}

// likelyFolder is the current folder or, where a definition applies to every project, the one that doorman runs in.
func (p *process) likelyFolder() string {
	if isRooted(p.cwd) {
		return p.cwd
	}
	return p.resolvePath(p.machine.Cwd)
}

// suspectProjectProgram follows npx, which prefers a program in node_modules/.bin to the package of that name.
func (p *process) suspectProjectProgram(name string) {
	if p.seeksFormer || !isPackageName(name) {
		return
	}
	bin := p.likelyFolder() + "/node_modules/.bin/"
	if target, err := os.Readlink(p.onDisk(bin + name)); err == nil {
		p.suspectInstalled(path.Join(bin, filepath.ToSlash(target)))
	}
}

// findProgram looks where a package manager would, and then on the PATH. It returns a resolved path, or "".
func (p *process) findProgram(name string) string {
	folders := filepath.SplitList(p.machine.Getenv("PATH"))
	folders = slices.Concat([]string{p.likelyFolder() + "/node_modules/.bin", p.likelyFolder() + "/.venv/bin"}, folders)
	if p.machine.OS == "windows" && !isWindowsProgram(name) {
		name += ".cmd"
	}
	for _, folder := range folders {
		if file := p.resolvePath(folder + "/" + name); p.exists(file) {
			return file
		}
	}
	return ""
}

// readShim follows the small script that pnpm, pip or npm on Windows installs in place of a link.
func (p *process) readShim(program string) {
	const largestShim = 8 << 10
	info, err := os.Stat(p.onDisk(program))
	if !isRooted(program) || err != nil || info.Size() > largestShim {
		return
	}
	text, _ := p.command.ReadFile(p.onDisk(program))
	words := strings.FieldsFunc(forwardSlashes(string(text)), func(r rune) bool { return strings.ContainsRune(" \t\r\n\"'", r) })
	for i, word := range words {
		// The shim's own folder is $basedir, or %dp0% on Windows.
		variable, script, _ := strings.Cut(word, "/")
		if strings.IndexAny(variable, "$%") == 0 && namesCode(script) && !isWindowsProgram(script) {
			p.noteInstalledScript(path.Join(path.Dir(program), script))
			return
		}
		if word == "import" && i >= 2 && words[i-2] == "from" {
			p.suspectModule(words[i-1])
		}
	}
}

// noteInstalledScript finds the package that a resolved path lies in.
func (p *process) noteInstalledScript(file string) {
	if p.seeksFormer {
		return
	}
	p.suspectInstalled(file)
	if !isRooted(file) {
		file = path.Join(p.likelyFolder(), file)
	}
	if linked, err := filepath.EvalSymlinks(p.onDisk(file)); err == nil {
		file = p.resolvePath(linked)
		p.suspectInstalled(file)
	}
	folder, _ := npmFolderOf(file)
	if folder == "" {
		// A clone of a package's source is that package too, but a project of one's own is in no registry.
		if name, version := nameAndVersion(p.readProjectFile(path.Dir(file), "package.json")); name != "" {
			p.suspectPackage(name+"@"+version, "npm")
		}
		return
	}
	manifest, _ := p.command.ReadFile(p.onDisk(folder + "/package.json"))
	if name, version := nameAndVersion(manifest); isNpmName(name) && isExactVersion(version) {
		p.recordPackage(Package{Ecosystem: "npm", Name: name, Version: version, Pinned: true}, Installed)
	}
}

func nameAndVersion(packageJSON []byte) (name, version string) {
	if packageJSON == nil {
		return "", ""
	}
	root, _ := tree.JSON(packageJSON, nil)
	return root.Get("name").Value(), root.Get("version").Value()
}

// npmFolderOf returns the folder of the innermost package on a path, and the name that it is installed under.
func npmFolderOf(file string) (folder, name string) {
	const modules = "/node_modules/"
	at := strings.LastIndex("/"+file, modules)
	if at < 0 {
		return "", ""
	}
	parent := file[:at+len(modules)-1]
	name = withoutSubpath(file[len(parent):])
	if !isNpmName(name) {
		return "", ""
	}
	return parent + name, name
}

// pythonToolFolders hold one package in each folder: those of pip, pipx and uv tool.
var pythonToolFolders = []string{"/site-packages/", "/dist-packages/", "/pipx/venvs/", "/uv/tools/"}

// suspectInstalled goes by a path alone, which need not be on this machine.
func (p *process) suspectInstalled(file string) {
	_, name := npmFolderOf(file)
	p.suspectPackage(name, "npm")
	for _, folder := range pythonToolFolders {
		_, rest, _ := strings.Cut(file, folder)
		name, _, _ := strings.Cut(rest, "/")
		p.suspectPackage(strings.TrimSuffix(name, ".py"), "pypi")
	}
}
