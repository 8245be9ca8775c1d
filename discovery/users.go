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
func otherUsers(m host.Machine, unreadable func(Problem)) []host.Machine {
	parent, homes := homeLocations(m)
	items, err := os.ReadDir(parent)
	reportUnreadable(unreadable, parent, err)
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

// homeLocations returns the folder that holds most home folders, and the homes that may be elsewhere.
func homeLocations(m host.Machine) (parent string, others []string) {
	top := cmp.Or(m.Root, filepath.VolumeName(m.Home)+string(filepath.Separator))
	switch m.OS {
	case "windows":
		return filepath.Join(top, "Users"), nil
	case "darwin":
		return filepath.Join(top, "Users"), []string{filepath.Join(top, "var", "root")}
	}
	return filepath.Join(top, "home"), append(loginHomes(top), filepath.Join(top, "root"))
}

// loginHomes returns the home folders of the accounts in /etc/passwd that can log in.
func loginHomes(top string) []string {
	passwd, _ := textfile.Read(filepath.Join(top, "etc", "passwd"))
	var homes []string
	for line := range strings.Lines(string(passwd)) {
		account := strings.Split(strings.TrimSpace(line), ":")
		if len(account) != 7 {
			continue
		}
		home, shell := account[5], account[6]
		// A home of / would make the whole disk a home folder.
		if strings.HasSuffix(shell, "sh") && len(home) > 1 {
			homes = append(homes, filepath.Join(top, home))
		}
	}
	return homes
}
