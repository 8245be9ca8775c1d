package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/doorman/doorman/cmd/internal/cli"
	"github.com/doorman/doorman/internal/config"
	"github.com/doorman/doorman/internal/test/testenv"
)

// pages returns the manual's text by path.
func pages(t *testing.T) map[string]string {
	top, _ := filepath.Glob(testenv.Repo("*.md"))
	docs, _ := filepath.Glob(testenv.Repo("docs", "*.md"))
	guides, _ := filepath.Glob(testenv.Repo("docs", "guides", "*.md"))
	all := map[string]string{}
	for _, path := range slices.Concat(top, docs, guides) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all[path] = string(text)
	}
	return all
}

func everyCommand(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		all = append(append(all, cmd), everyCommand(cmd)...)
	}
	return all
}

func TestTheCommandsPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(`# Commands

Results go to stdout; progress and errors go to stderr. ` + "`doorman COMMAND --help`" + ` explains each flag, and every
command takes ` + "`--config FILE`" + `.

| Exit code | Meaning |
|---|---|
| 0 | done |
| 1 | a check failed, or a threshold was reached |
| 2 | bad usage, an invalid file, or a refused request |
| 3 | could not finish |

[The gate](gate.md#the-hook) has its clients' own codes.

| Command | Does | Flags |
|---|---|---|
`)
	for _, cmd := range everyCommand(cli.Commands()) {
		var flags []string
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "`--"+f.Name+"`") })
		use := strings.ReplaceAll(strings.TrimPrefix(cmd.Parent().CommandPath()+" "+cmd.Use, "doorman "), "|", `\|`)
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", use, cmd.Short, strings.Join(flags, " "))
	}
	testenv.Generated(t, testenv.Repo("docs", "commands.md"), page.String())
}

func TestExamplesUseRealCommandsAndFlags(t *testing.T) {
	root := cli.Commands()
	texts, known := pages(t), map[string]bool{"config": true}
	for _, cmd := range everyCommand(root) {
		texts[cmd.CommandPath()] = "```sh\n" + cmd.Example + "\n```\n" + cmd.Long
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known[f.Name] = true })
	}
	block := regexp.MustCompile("(?s)```(?:sh|console)\n.*?```")
	inBlock := regexp.MustCompile(`(?m)(?:^ *|^\$ |&& |\| |sudo |\./cmd/)doorman ([a-z][^#|&>\n]*)`)
	inSpan := regexp.MustCompile("`doorman ([a-z][^`#|&>\n]*)")
	inTable := regexp.MustCompile("(?m)^\\| `--([a-z-]+)")
	for name, text := range texts {
		lines := append(inBlock.FindAllStringSubmatch(strings.Join(block.FindAllString(text, -1), "\n"), -1), inSpan.FindAllStringSubmatch(text, -1)...)
		for _, line := range lines {
			own, _, _ := strings.Cut(line[1], " -- ")
			cmd, rest, err := root.Find(strings.Fields(own))
			if err != nil && !strings.HasPrefix(own, "completion") {
				t.Errorf("%s: doorman %s: no such command", filepath.Base(name), own)
				continue
			}
			for _, word := range rest {
				flag, isFlag := strings.CutPrefix(word, "--")
				if flag, _, _ = strings.Cut(flag, "="); isFlag && flag != "" && flag != "help" && cmd.Flag(flag) == nil {
					t.Errorf("%s: doorman %s: no flag --%s", filepath.Base(name), own, flag)
				}
			}
		}
		for _, row := range inTable.FindAllStringSubmatch(text, -1) {
			if !known[row[1]] {
				t.Errorf("%s: no command has --%s", filepath.Base(name), row[1])
			}
		}
	}
}

func TestExampleSettingsParse(t *testing.T) {
	for path, text := range pages(t) {
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if _, err := config.Default().With(filepath.Base(path), []byte(block[1])); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestEverySettingIsListed(t *testing.T) {
	page := pages(t)[testenv.Repo("docs", "configuration.md")]
	var visit func(table string, kind reflect.Type)
	visit = func(table string, kind reflect.Type) {
		for kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct || kind.Field(0).Tag == "" {
			dot := strings.LastIndexByte(table, '.')
			if !regexp.MustCompile("(?m)^\\| `\\[+" + table[1:dot] + "\\]+` .*`" + table[dot+1:] + "`").MatchString(page) {
				t.Errorf("configuration.md lacks %s", table[1:])
			}
			return
		}
		for field := range kind.Fields() {
			if key := field.Tag.Get("toml"); key != "-" {
				visit(table+"."+key, field.Type)
			}
		}
	}
	visit("", reflect.TypeFor[config.Config]())
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	anchor := strings.NewReplacer(" ", "-", ",", "", "`", "", "'", "", "(", "", ")", "", ".", "")
	for path, text := range all {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`).FindAllStringSubmatch(text, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			headings := anchor.Replace(strings.ToLower(strings.ReplaceAll(all[target], "# ", "#")))
			if _, err := os.Stat(target); err != nil || link[2] != "" && !strings.Contains(headings, link[2]+"\n") {
				t.Errorf("%s: %s leads nowhere", filepath.Base(path), link[0])
			}
		}
		page, inDocs := strings.CutPrefix(filepath.ToSlash(path), filepath.ToSlash(testenv.Repo("docs"))+"/")
		if inDocs && page != "README.md" && !strings.Contains(all[testenv.Repo("docs", "README.md")], "("+page+")") {
			t.Errorf("docs/README.md does not list %s", page)
		}
	}
}
