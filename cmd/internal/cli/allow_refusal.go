package cli

import (
	"errors"
	"fmt"

	"github.com/doorman/doorman/diffs/delivery"
	"github.com/doorman/doorman/discovery/standing"
	"github.com/doorman/doorman/internal/text/escape"
	"github.com/doorman/doorman/registry"
)

func (c *allow) refusal(n standing.Named, err error) error {
	denied, ok := errors.AsType[*registry.DeniedError](err)
	switch {
	case !ok:
		return fmt.Errorf("cannot allow %s: %w", n, err)
	case denied.Seen && denied.Denial.HardFail == registry.Plaintext:
		return fmt.Errorf("cannot allow %s: %w; use its https address", n, err)
	case denied.Seen:
		return fmt.Errorf("cannot allow %s: %w; `doorman lift %s` asks its source again", n, err, escape.Shell(denied.Denial.Identity.String()))
	case denied.Waiting:
		return fmt.Errorf("cannot allow %s: %w on the branch %s, which is waiting to be merged", n, err, delivery.RevokeBranch)
	case denied.Dir == registry.Team(c.machine).Dir:
		return fmt.Errorf("cannot allow %s: %w in the team's registry", n, err)
	}
	return fmt.Errorf("cannot allow %s: %w in %s; `doorman lift %s%s` asks to remove that", n, err,
		c.machine.Tilde(denied.Dir), escape.Shell(denied.Denial.Key), c.registryFlags(registry.At(c.machine, denied.Dir)))
}
