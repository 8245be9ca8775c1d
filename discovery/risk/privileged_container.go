package risk

import (
	"strings"
)

var privilegedContainer = Rule{
	ID: "privileged-container", Severity: High, server: findPrivilegedContainers,
	Title: "A container is given the host's privileges",
	Why:   "With --privileged, the host's process table or an administrative capability, a container confines nothing.",
	Fix:   "Remove the flag, and add only the device or capability that the server needs.",
}

func findPrivilegedContainers(s *server) []Finding {
	var found []Finding
	for _, c := range s.containers() {
		for flag, value := range c.flags() {
			if !grantsPrivilege(flag, strings.ToLower(value.Reveal())) {
				continue
			}
			setting := flag
			if flag != "--privileged" {
				setting += "=" + value.Reveal()
			}
			found = append(found, Finding{Line: value.Line, About: setting, Message: "the container runs with " + setting})
		}
	}
	return found
}

func grantsPrivilege(flag, value string) bool {
	switch flag {
	case "--privileged":
		return value != "false"
	case "--pid", "--userns":
		return value == "host"
	case "--cap-add":
		return oneOf(strings.TrimPrefix(value, "cap_"), "all", "sys_admin", "sys_module", "sys_rawio", "dac_read_search")
	case "--security-opt":
		return oneOf(strings.Replace(value, ":", "=", 1), "seccomp=unconfined", "apparmor=unconfined", "systempaths=unconfined")
	}
	return false
}
