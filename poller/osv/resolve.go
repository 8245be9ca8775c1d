package osv

import (
	"context"
	"errors"
	"net/http"

	"github.com/doorman/doorman/discovery/launch/pkgindex"
	"github.com/doorman/doorman/poller/upstream"
)

// resolver says whether a package of one ecosystem may be sent, and which versions the ranges come to.
type resolver func(ctx context.Context, name string, ranges []string) (resolution, error)

// resolution is what a package's registry says of it.
type resolution struct {
	// private is why the package is not sent.
	private string
	// current are the versions that the ranges come to, and unresolved is why one came to none.
	current    []string
	unresolved string
}

const registryDown = "its registry did not answer, so the version that would run is not known"

// The ways in which a registry that is up can have nothing to say of a package.
var (
	errMissing  = errors.New("its registry does not have it")
	errLogin    = errors.New("its registry wants a login")
	errInsecure = errors.New("the address of its registry is neither https nor on loopback")
)

// refusal turns a registry's status into one of those errors, or nil.
func refusal(reply upstream.Reply) error {
	switch reply.Status {
	case http.StatusNotFound, http.StatusGone:
		return errMissing
	case http.StatusUnauthorized, http.StatusForbidden:
		return errLogin
	}
	return nil
}

// resolve looks a package up in the user's default registry, without their login:
// what a registry shows only to those who log in is private.
func resolve(index pkgindex.Index, ranges []string, fetch func() (releases, error)) (resolution, error) {
	isPublic := !index.Replaced && !index.Login
	if len(ranges) == 0 && isPublic {
		return resolution{}, nil
	}
	offered, err := fetch()
	if err == nil {
		return offered.resolve(ranges), nil
	}
	if errors.Is(err, errLogin) {
		return resolution{private: err.Error()}, nil
	}
	var found resolution
	if index.Login {
		found.private = "its registry did not show it without your login"
	}
	isOutage := !errors.Is(err, errMissing) && !errors.Is(err, errInsecure)
	if isOutage {
		found.unresolved = registryDown
		return found, err
	}
	if len(ranges) > 0 {
		found.unresolved = err.Error() + ", so the version that would run is not known"
	}
	return found, nil
}

// unreadable is the resolution of any package while the user's registry settings cannot be read.
func unreadable(err error) (resolution, error) {
	return resolution{private: "your registry settings cannot be read"}, err
}
