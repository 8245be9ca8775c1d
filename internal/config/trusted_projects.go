package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// TrustedProjects returns the folders that the user has trusted. Some may be gone.
func TrustedProjects(m host.Machine) ([]string, error) {
	records, err := os.ReadDir(m.State("trusted"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var projects []string
	for _, record := range records {
		text, err := textfile.Read(m.State("trusted", record.Name()))
		if err != nil {
			return nil, err
		}
		// A stray file, or one that a killed writer left, names no trusted project.
		if project := strings.TrimSuffix(string(text), "\n"); Trusted(m, project) {
			projects = append(projects, project)
		}
	}
	return projects, nil
}
