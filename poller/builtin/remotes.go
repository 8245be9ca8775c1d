package builtin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doorman/doorman/internal/periodic"
	"github.com/doorman/doorman/internal/text/wording"
	"github.com/doorman/doorman/poller"
)

const (
	// atOnce is how many servers a poll contacts at a time, apart from those that have been slow for longer than patience.
	atOnce   = 16
	patience = 500 * time.Millisecond
	// maxOpen counts the slow ones too.
	maxOpen = 128

	progressInterval = 5 * time.Second
)

// remoteGrades lets servers that hang wait out their time side by side, while the others go on.
func (g Grader) remoteGrades(ctx context.Context, targets []poller.Target, seen func(...poller.Grade)) []poller.Grade {
	grades := make([]poller.Grade, len(targets))
	p := &progress{total: len(targets), open: map[int]string{}}
	defer p.report(g.Note)()

	turns := make(chan struct{}, atOnce)
	var group errgroup.Group
	group.SetLimit(maxOpen)
	for i, t := range targets {
		turns <- struct{}{}
		group.Go(func() error {
			endTurn := sync.OnceFunc(func() { <-turns })
			defer endTurn()
			defer time.AfterFunc(patience, endTurn).Stop()
			p.begin(i, t.Identity.Host())
			defer p.end(i)
			grades[i] = g.Target(ctx, t).Grade
			seen(grades[i])
			return nil
		})
	}
	_ = group.Wait()
	return grades
}

// progress is how far a poll has come with its remote servers.
type progress struct {
	mu          sync.Mutex
	done, total int
	// open holds the hosts that have been contacted and have not answered, by the number of their target.
	open map[int]string
}

func (p *progress) begin(target int, host string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open[target] = host
}

func (p *progress) end(target int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, target)
	p.done++
}

// report makes a note at each interval, until it is stopped.
func (p *progress) report(note func(format string, args ...any)) (stop func()) {
	if note == nil {
		return func() {}
	}
	return periodic.Every(progressInterval, func() {
		done, hosts := p.now()
		note("%d of %s done; waiting for %s", done, wording.Count(p.total, "remote server"), wording.Few(hosts, 3))
	})
}

// now returns first the hosts that have kept the poll waiting longest.
func (p *progress) now() (done int, hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, target := range slices.Sorted(maps.Keys(p.open)) {
		if !slices.Contains(hosts, p.open[target]) {
			hosts = append(hosts, p.open[target])
		}
	}
	return p.done, hosts
}
