package upstream

import (
	"cmp"

	"golang.org/x/sync/errgroup"
)

// Each calls ask for every item, [Concurrency] at a time, and returns the error of the earliest item that has one.
func Each[T any](items []T, ask func(T) error) error {
	errs := make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(Concurrency)
	for i, item := range items {
		group.Go(func() error {
			errs[i] = ask(item)
			return nil
		})
	}
	_ = group.Wait()
	return cmp.Or(errs...)
}
