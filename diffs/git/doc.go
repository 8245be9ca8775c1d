// Package git reads and writes the repositories that hold registries.
//
// A [Repository] is one on disk, and a [Clone] is a few commits of a [Remote], of which
// it holds only what is read. Both are changed through the object store and the branches
// alone, so a work tree, its index and HEAD are never touched. What to commit,
// and to which branch, is for package delivery to decide. Every commit is signed
// as it is stored, if the machine has a key for that.
package git
