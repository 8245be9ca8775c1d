package wrap

import (
	"strings"

	"github.com/doorman/doorman/discovery"
)

// Uninstall plans the restoring of the servers that Install wrapped. One that a person wrapped stays.
func Uninstall(r Request) (Plan, error) {
	var p Plan
	err := r.eachFile(func(f discovery.File) error {
		if !r.inScope(f) || whyNotEdited(f) != "" {
			return nil
		}
		c, err := open(f)
		// A damaged file that holds no wrapped server need not hold up the others.
		if err != nil && strings.Contains(c.Text, markerFlag) {
			return err
		}
		if c.Saved == nil && err != nil {
			p.Unread = append(p.Unread, err)
		}
		return p.add(c, c.restore)
	})
	return p, err
}

func (c config) restore(e discovery.Entry) choice {
	_, isProxied := e.Definition.ProxyLine()
	switch {
	case !isProxied:
		return choice{}
	case !IsInstalled(e.Server):
		return skip("it was put behind the proxy by hand")
	case !c.isPlaced(e):
		return skip(notPlain)
	}
	return choice{action: Restore, edit: c.unwrap(e)}
}
