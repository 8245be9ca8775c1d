package discovery

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// otherUsers returns the machine as each other user has it, without their
// environment, which cannot be known.
func otherUsers(m host.Machine, refused func(Problem)) []host.Machine {
	top := cmp.Or(m.Root, filepath.VolumeName(m.Home)+string(filepath.Separator))
	parent, homes := filepath.Join(top, "Users"), []string(nil)
	switch m.OS {
	case "windows":
	case "darwin":
		homes = append(homes, filepath.Join(top, "var", "root"))
	default:
		parent, homes = filepath.Join(top, "home"), append(loginHomes(top), filepath.Join(top, "root"))
	}
	items, err := os.ReadDir(parent)
	if err != nil && !missing(err) {
		refused(Problem{Path: parent, Cause: cause(err)})
	}
	for _, item := range items {
		if !slices.Contains([]string{"All Users", "Default User", "lost+found"}, item.Name()) {
			homes = append(homes, filepath.Join(parent, item.Name()))
		}
	}
	slices.Sort(homes)
	var users []host.Machine
	for _, home := range slices.Compact(homes) {
		if textfile.IsFolder(home) && home != m.Home {
			users = append(users, host.Machine{OS: m.OS, Home: home, Cwd: home, Root: m.Root})
		}
	}
	return users
}

// loginHomes returns the home folders of the accounts in /etc/passwd that can log in.
func loginHomes(top string) []string {
	passwd, _ := textfile.Read(filepath.Join(top, "etc", "passwd"))
	var homes []string
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) == 7 && strings.HasSuffix(fields[6], "sh") && len(fields[5]) > 1 {
			homes = append(homes, filepath.Join(top, fields[5]))
		}
	}
	return homes
}
