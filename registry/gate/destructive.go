package gate

import (
	"path"
	"slices"
	"strings"

	"github.com/doorman/doorman/registry/gate/shell"
)

var (
	removers = []string{"rm", "remove-item", "ri", "rd", "rmdir", "del", "erase"}
	// systemFolders lie at the root, and no machine works without those that it has.
	systemFolders = []string{
		"bin", "boot", "dev", "etc", "home", "lib", "lib64", "opt", "root", "sbin", "usr", "var",
		"users", "system", "library", "applications", "windows",
	}
	// bootFolders hold files that work only with the owner and mode that they have.
	bootFolders  = []string{"/", "/bin", "/boot", "/etc", "/lib", "/sbin", "/usr", "/var"}
	diskPrefixes = []string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "mapper/", "md"}
	mainBranches = []string{"main", "master", "develop", "release", "trunk"}
)

// destruction objects to the few commands that nobody means an agent to run.
func (p Places) destruction(e effects) []Reason {
	harm := p.harm(e.Script)
	if harm == "" {
		return nil
	}
	return []Reason{Because(DestructiveCommand, "the command %s", harm).WithFix("A person who means it can run it in a terminal.")}
}

// harm completes "the command …", or returns "".
func (p Places) harm(script shell.Script) string {
	if script.ForkBomb {
		return "is a fork bomb"
	}
	if slices.ContainsFunc(script.Outputs, isDisk) {
		return "overwrites a disk"
	}
	for _, c := range script.Commands {
		c.Program, _, _ = strings.Cut(c.Program, ".") // mkfs.ext4
		isVital := func(folder string) bool { return p.isVital(shell.InDir(c.Dir, folder)) }
		switch {
		case slices.ContainsFunc(wipedFolders(c), isVital):
			return "deletes the root, a system folder or the home folder"
		case changesSystemModes(c):
			return "changes the owner or mode of the system's files"
		case overwritesDisk(c):
			return "overwrites a disk"
		case forcesMainBranch(c):
			return "overwrites or deletes a main branch on the remote"
		}
	}
	return ""
}

// wipedFolders returns the folders that a command deletes with all that they hold.
func wipedFolders(c shell.Command) []string {
	operands := c.Operands()
	switch {
	case slices.Contains(removers, c.Program) && c.HasFlag("rR", "--recursive", "/s"):
		return operands
	case c.Program == "mv" && len(operands) == 2 && operands[1] == "/dev/null":
		return operands[:1]
	case c.Program == "find" && c.HasArg("-delete", "rm", "shred"):
		return unfilteredFolders(c)
	}
	return nil
}

// unfilteredFolders returns the folders of a find that does not choose by name, age or size.
func unfilteredFolders(find shell.Command) []string {
	unselective := []string{"-delete", "-depth", "-xdev", "-mindepth", "-type", "-print", "-exec", "-rf", "-fr", "-r", "-f"}
	isLinkOption := func(arg string) bool { return arg == "-L" || arg == "-H" || arg == "-P" }
	isFlag := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	selects := func(arg string) bool { return isFlag(arg) && !slices.Contains(unselective, arg) }

	args := slices.DeleteFunc(slices.Clone(find.Args), isLinkOption)
	firstFlag := slices.IndexFunc(args, isFlag)
	if firstFlag < 0 || slices.ContainsFunc(args, selects) {
		return nil
	}
	return args[:firstFlag]
}

// trimStars takes a wildcard for all of a folder's content to mean the folder.
func trimStars(name string) string {
	for base := path.Base(name); base == "*" || base == ".*" || base == "**"; base = path.Base(name) {
		name = path.Dir(name)
	}
	return name
}

// isVital reports whether a folder is the root, a system folder, or is or holds a home folder.
func (p Places) isVital(name string) bool {
	name = strings.ToLower(trimStars(name))
	if within(name, strings.ToLower(p.home())) {
		return true
	}
	if shell.HasDrive(name) {
		name = path.Clean("/" + name[2:])
	}
	switch path.Dir(name) {
	case "/":
		return name == "/" || slices.Contains(systemFolders, name[1:])
	case "/home":
		return true
	case "/users":
		return name != "/users/shared"
	}
	return false
}

func changesSystemModes(c shell.Command) bool {
	if c.Program != "chmod" && c.Program != "chown" {
		return false
	}
	isBootFolder := func(folder string) bool { return slices.Contains(bootFolders, trimStars(shell.InDir(c.Dir, folder))) }
	return c.HasFlag("R", "--recursive") && slices.ContainsFunc(c.Operands(), isBootFolder)
}

func overwritesDisk(c shell.Command) bool {
	operands := c.Operands()
	namesDisk := slices.ContainsFunc(operands, isDisk)
	switch c.Program {
	case "mkfs", "mke2fs", "mkswap", "shred", "blkdiscard", "tee":
		return namesDisk
	case "cp":
		return len(operands) > 1 && isDisk(operands[len(operands)-1])
	case "sgdisk":
		return namesDisk && c.HasFlag("zZ", "--zap", "--zap-all")
	case "wipefs":
		return namesDisk && c.HasFlag("a", "--all")
	case "dd":
		return slices.ContainsFunc(operands, func(operand string) bool {
			output, ok := strings.CutPrefix(operand, "of=")
			return ok && isDisk(output)
		})
	case "diskutil":
		return len(operands) > 0 && slices.Contains([]string{"erasedisk", "zerodisk", "secureerase"}, strings.ToLower(operands[0]))
	case "format":
		return slices.ContainsFunc(operands, shell.HasDrive)
	}
	return false
}

func isDisk(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	return ok && slices.ContainsFunc(diskPrefixes, func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func forcesMainBranch(c shell.Command) bool {
	if c.Program != "git" {
		return false
	}
	push := c.GitSubcommand()
	operands := push.Operands()
	if push.Program != "push" || len(operands) < 2 || push.HasFlag("n", "--dry-run") {
		return false
	}
	forcesAll := push.HasFlag("fd", "--force", "--delete")
	return slices.ContainsFunc(operands[1:], func(refspec string) bool {
		destination := refspec[strings.LastIndexAny(refspec, ":+")+1:]
		forced := forcesAll || strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":")
		return forced && slices.Contains(mainBranches, strings.TrimPrefix(destination, "refs/heads/"))
	})
}
