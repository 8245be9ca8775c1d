// Command manual writes the man pages and shell completions of a release into a folder.
// It is a program of its own so that doorman does not link a Markdown renderer.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/doorman/doorman/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Commands()
	root.DisableAutoGenTag = true
	script := func(shell string) string { return filepath.Join(completions, "doorman."+shell) }
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "doorman", Manual: "doorman manual"}, man),
		root.GenBashCompletionFileV2(script("bash"), true),
		root.GenZshCompletionFile(script("zsh")),
		root.GenFishCompletionFile(script("fish"), true),
		root.GenPowerShellCompletionFileWithDesc(script("ps1")),
	)
}
