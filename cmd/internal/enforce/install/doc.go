// Package install puts the gate into clients' settings, takes it out again, and
// proves that a wired command answers as it should.
//
// Install and Uninstall only plan. They read every file first, so one that does
// not parse stops them before anything is written. An edit is a splice into the
// file's text, and a receipt in the user's folder records what had to be
// created, which is how Uninstall arrives at the original bytes.
package install
