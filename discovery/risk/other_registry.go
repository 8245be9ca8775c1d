package risk

import (
	"strings"
)

var otherRegistry = Rule{
	ID: "other-registry", Severity: Medium, server: findOtherRegistries,
	Title: "A package comes from another registry than the public one",
	Why: "Whoever runs that registry decides what a familiar name installs. Low in your own configs and for images; " +
		"quiet for the large public image registries.",
	Fix: "Remove the registry setting, or waive this rule if the registry is your organisation's.",
}

func findOtherRegistries(s *server) []Finding {
	var found []Finding
	for _, p := range s.Packages {
		image := p.Ecosystem == "docker"
		if p.Registry == "" || image && publicImageRegistry(p.Registry) {
			continue
		}
		f := Finding{Line: s.lineOf(p.Registry), About: p.Name, Message: p.Name + " is downloaded from " + p.Registry}
		if image || !s.fromProject() && !strings.HasPrefix(p.Registry, "http://") {
			f.Severity = Low
		}
		found = append(found, f)
	}
	return found
}

func publicImageRegistry(registry string) bool {
	host, _, _ := strings.Cut(strings.TrimPrefix(registry, "https://"), "/")
	return oneOf(host,
		"docker.io", "ghcr.io", "quay.io", "gcr.io", "mcr.microsoft.com", "public.ecr.aws", "registry.gitlab.com", "registry.k8s.io")
}
