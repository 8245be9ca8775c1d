package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// transferTime bounds one fetch or push, so that a silent remote cannot hold a nightly job for ever.
const transferTime = 10 * time.Minute

// go-git hides thin-pack, which a [pack] can read, and multi_ack, without which Azure DevOps serves nobody.
// It cannot negotiate over several rounds, but a fetch here is one round, and it reads past the extra acknowledgements.
func init() { transport.UnsupportedCapabilities = nil }

// fetch makes the request that ask words from what the remote advertises. That may be nil.
func (c *Clone) fetch(ctx context.Context, ask func(*packp.AdvRefs) *packp.UploadPackRequest) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	err := c.Remote.connectToFetch(ctx, func(session transport.UploadPackSession) error {
		advertised, err := session.AdvertisedReferencesContext(ctx)
		if errors.Is(err, transport.ErrEmptyRemoteRepository) {
			advertised = packp.NewAdvRefs()
		} else if err != nil {
			return err
		}
		request := ask(advertised)
		if request == nil {
			return nil
		}
		pack, err := session.UploadPack(ctx, request)
		if err != nil {
			return err
		}
		defer pack.Close()
		c.hasNews = true
		return c.objects.download(pack)
	})
	if err != nil {
		return c.Remote.failed("fetch", err)
	}
	return nil
}

// references asks the remote where its references point now.
func (c *Clone) references(ctx context.Context) (refs map[plumbing.ReferenceName]plumbing.Hash, err error) {
	err = c.fetch(ctx, func(advertised *packp.AdvRefs) *packp.UploadPackRequest {
		refs = referencesOf(advertised)
		return nil
	})
	return refs, err
}

func referencesOf(advertised *packp.AdvRefs) map[plumbing.ReferenceName]plumbing.Hash {
	refs := make(map[plumbing.ReferenceName]plumbing.Hash, len(advertised.References))
	for name, hash := range advertised.References {
		refs[plumbing.ReferenceName(name)] = hash
	}
	return refs
}

// requestAll asks for all of some objects, and of commits for as many generations as depth.
func requestAll(offered *capability.List, depth int, wanted ...plumbing.Hash) *packp.UploadPackRequest {
	request := packp.NewUploadPackRequest()
	request.Wants = wanted
	for _, name := range []capability.Capability{capability.MultiACK, capability.OFSDelta, capability.NoProgress} {
		turnOn(request, offered, name)
	}
	if depth > 0 && turnOn(request, offered, capability.Shallow) {
		request.Depth = packp.DepthCommits(depth)
	}
	return request
}

func turnOn(request *packp.UploadPackRequest, offered *capability.List, name capability.Capability) bool {
	return offered.Supports(name) && request.Capabilities.Set(name) == nil
}

// requestNew asks for a commit without what the clone's known commits have too, and without large files if those can be had later.
func (c *Clone) requestNew(offered *capability.List, depth int, commit plumbing.Hash) *packp.UploadPackRequest {
	request := requestAll(offered, depth, commit)
	if offered.Supports(capability.AllowReachableSHA1InWant) && turnOn(request, offered, capability.Filter) {
		request.Filter = packp.FilterBlobLimit(smallSize, packp.BlobLimitPrefixNone)
	}
	if offered.Supports(capability.Shallow) {
		// Git leaves out what a shallow client's commits have only if the pack may be thin.
		turnOn(request, offered, capability.ThinPack)
		request.Haves = slices.Clone(c.known)
		request.Shallows = slices.Clone(c.known)
	}
	return request
}

// fetchMissing gets a tree or a file that was left out: as too large, or as part of a known commit of which the cache has only some.
func (c *Clone) fetchMissing(ctx context.Context, hash plumbing.Hash) error {
	// Past this many, one fetch of everything is likely to be quicker.
	const maxOneByOne = 20
	if c.err != nil || c.hasAll {
		return c.err
	}
	c.missed++
	c.err = c.fetch(ctx, func(advertised *packp.AdvRefs) *packp.UploadPackRequest {
		offered := advertised.Capabilities
		if c.missed <= maxOneByOne && offered.Supports(capability.AllowReachableSHA1InWant) {
			return requestAll(offered, 0, hash)
		}
		var tips []plumbing.Hash
		for name := range c.read {
			if tip := advertised.References[name.String()]; !tip.IsZero() {
				tips = append(tips, tip)
			}
		}
		if tips == nil {
			return nil
		}
		c.hasAll = true
		return requestAll(offered, 1, tips...)
	})
	if c.err == nil && !c.objects.search(hash) {
		c.err = c.Remote.failed("fetch", fmt.Errorf("a branch %w", ErrMoved))
	}
	return c.err
}
