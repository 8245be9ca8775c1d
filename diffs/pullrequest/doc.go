// Package pullrequest keeps a plan's two halves in two pull requests, on any forge.
//
// A [Destination] adds pull requests to the branches that package delivery
// pushes. It decides when to open, edit, block and close one, and which
// approvals to leave out because a reviewer unticked or rejected them. All that
// it remembers from run to run, it reads back from the pull requests themselves.
//
// A [Forge] only makes the API calls. Package forge lists the ones that doorman knows.
package pullrequest
