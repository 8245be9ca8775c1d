package identity_test

import (
	"slices"
	"testing"

	"github.com/doorman/doorman/internal/identity"
)

func TestAnIndexFindsWhatMatchesAndNoOtherToken(t *testing.T) {
	var ids []identity.Identity
	segments := []string{"plain", "*", "~0123456789ab", "~ba9876543210", "${TOKEN}"}
	for _, first := range segments {
		for _, second := range segments {
			id, err := identity.FromURL("https://hooks.example/" + first + "/" + second)
			if err != nil {
				t.Fatal(err)
			}
			ids = append(ids, id)
		}
	}
	for _, filed := range ids {
		for _, sought := range ids {
			found := slices.ContainsFunc(sought.LookupKeys(), func(key string) bool { return slices.Contains(filed.IndexKeys(), key) })
			related := filed.Covers(sought) || sought.Covers(filed)
			if related && !found || found && !related && !filed.IsPattern() && !sought.IsPattern() {
				t.Errorf("seeking %s finds %s: %t", sought, filed, found)
			}
		}
	}
}
