package risk

var hostMount = Rule{
	ID: "host-mount", Severity: High, server: findHostMounts,
	Title: "A container mounts the root folder, the home folder or the Docker socket",
	Why: "The server then sees your keys in spite of the container. " +
		"Critical for the socket or a writable root, either of which is full control of the host.",
	Fix: "Mount only the project folder that the server works on, read-only if it can be.",
}

func findHostMounts(s *server) []Finding {
	var found []Finding
	for _, m := range s.mounts() {
		f := Finding{Line: m.source.Line}
		b := s.breadthOf(s.folder(m.source.Reveal()))
		switch {
		case m.engineSocket():
			f.Severity = Critical
			f.About = "the Docker socket"
			f.Fix = "Remove the mount, or put a proxy that allows only the calls needed in front of the socket."
		case b == wholeDisk && !m.readOnly:
			f.Severity = Critical
			f.About = b.String()
		case b != narrow:
			f.About = b.String()
		default:
			continue
		}
		f.Message = "the container mounts " + f.About
		found = append(found, f)
	}
	return found
}
