// Package periodic repeats a report while long work goes on.
package periodic

import "time"

// Every calls report at each interval until stop is called. Call stop only once.
func Every(interval time.Duration, report func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		tick := time.Tick(interval)
		for {
			select {
			case <-done:
				return
			case <-tick:
				report()
			}
		}
	}()
	// The send waits for a report under way, so none follows stop.
	return func() { done <- struct{}{} }
}
