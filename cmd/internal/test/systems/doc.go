// Package systems holds only tests. They take the built program through the main commands on the system
// that runs them, which needs only git, and on Linux they take the Windows build through the same under Wine.
package systems
