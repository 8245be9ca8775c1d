package risk

import (
	"slices"
	"strings"

	"github.com/doorman/doorman/discovery"
)

// containers returns the commands that start a container, cut off before the server's own arguments.
func (s *server) containers() []command {
	var found []command
	for _, c := range s.commands {
		if !oneOf(c.program, "docker", "podman", "nerdctl", "finch", "container") {
			continue
		}
		runsImage := s.Package != nil && s.Package.Ecosystem == "docker"
		engineArgs := len(c.args) - len(s.Definition.ServerArgs)
		if runsImage && engineArgs > 1 {
			c.args = c.args[:engineArgs]
		}
		found = append(found, c)
	}
	return found
}

// A mount is a path of the host that a container can see.
type mount struct {
	source   discovery.Value
	readOnly bool
}

func (m mount) engineSocket() bool {
	return containsAny(m.source.Reveal(), "docker.sock", "podman.sock", "containerd.sock", "docker_engine") ||
		oneOf(strings.TrimRight(m.source.Reveal(), "/"), "/run", "/var/run")
}

func (s *server) mounts() []mount {
	var mounts []mount
	for _, c := range s.containers() {
		for flag, value := range c.flags() {
			var source string
			var readOnly bool
			switch {
			case flag == "-v" || flag == "--volume":
				source, readOnly = volumeSource(value.Reveal())
			case strings.HasPrefix(flag, "-v"):
				source, readOnly = volumeSource(flag[len("-v"):])
			case flag == "--mount":
				source, readOnly = mountSource(value.Reveal())
			case flag == "--use-api-socket":
				source = "/var/run/docker.sock"
			}
			if looksLikePath(source) {
				mounts = append(mounts, mount{source: discovery.NewValue(source, value.Line), readOnly: readOnly})
			}
		}
	}
	return mounts
}

// volumeSource reads SOURCE:TARGET[:OPTIONS], where a drive or ${env:NAME} has a colon of its own.
func volumeSource(volume string) (source string, readOnly bool) {
	from := 0
	if hasDrive(strings.ReplaceAll(volume, `\`, "/")) {
		from = len("C:")
	} else if strings.HasPrefix(volume, "${") || strings.HasPrefix(volume, "{") {
		from = strings.IndexByte(volume, '}') + 1
	}
	colon := strings.IndexByte(volume[from:], ':')
	if colon < 0 {
		return "", false
	}
	options := strings.Split(volume[strings.LastIndexByte(volume, ':')+1:], ",")
	return volume[:from+colon], slices.Contains(options, "ro")
}

func mountSource(fields string) (source string, readOnly bool) {
	for field := range strings.SplitSeq(fields, ",") {
		key, value, _ := strings.Cut(field, "=")
		switch key {
		case "src", "source":
			source = value
		case "ro", "readonly":
			readOnly = value != "false"
		}
	}
	return source, readOnly
}
