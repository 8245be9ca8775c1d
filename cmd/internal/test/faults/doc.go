// Package faults holds only tests. They run the built binary while its writes are
// killed or refused, its pushes are cut off, and its inputs stand at their limits.
// They need Linux, and strace to stop a process at a chosen system call.
package faults
