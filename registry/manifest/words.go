package manifest

import (
	"slices"
	"strings"
	"unicode"
)

// Words of tool names.
var (
	readVerbs = []string{
		"get", "list", "read", "search", "find", "describe", "show", "view", "lookup", "count", "stat", "stats", "status",
		"info", "inspect", "check", "explain", "retrieve", "resolve", "diff", "log", "logs", "tree", "validate", "preview",
		"screenshot", "snapshot", "docs", "help", "echo", "wait", "think", "grep", "glob",
	}
	writeVerbs = []string{
		"create", "add", "update", "edit", "set", "write", "put", "patch", "insert", "upsert", "append", "replace", "modify",
		"move", "rename", "copy", "save", "start", "stop", "restart", "cancel", "close", "open", "enable", "disable",
		"toggle", "import", "commit", "manage", "apply", "generate",
	}
	runVerbs  = []string{"run", "exec", "execute", "eval", "evaluate", "spawn"}
	runnables = []string{
		"command", "commands", "cmd", "shell", "bash", "sh", "zsh", "powershell", "terminal", "code", "script", "python",
		"javascript", "js", "process", "applescript",
	}
	shells = []string{
		"shell", "bash", "zsh", "powershell", "pwsh", "exec", "eval", "terminal", "cmd", "repl", "osascript", "applescript",
	}
	destroyVerbs = []string{
		"delete", "drop", "destroy", "remove", "rm", "rmdir", "unlink", "purge", "wipe", "truncate", "terminate", "erase",
		"kill", "uninstall", "revoke", "del", "expunge", "nuke", "teardown", "deprovision", "decommission", "flushall", "flushdb",
	}
	// discardVerbs lose work or data without saying "delete", unless all that they touch is among passingState.
	discardVerbs = []string{
		"reset", "clean", "cleanup", "clear", "prune", "flush", "discard", "evict", "trash", "overwrite", "restore", "revert",
		"rollback", "rebase", "shutdown", "reboot",
	}
	passingState = []string{
		"cache", "caches", "console", "screen", "zoom", "viewport", "camera", "window", "filter", "filters", "selection",
		"highlight", "highlights", "input", "field", "form", "text", "html", "formatting", "timer", "breakpoints", "emulation",
	}
	// readNouns are the readVerbs that also name a thing, as in snapshot_delete.
	readNouns     = []string{"log", "logs", "snapshot", "screenshot", "docs", "tree", "stats", "view"}
	databaseNouns = []string{"database", "databases", "db", "migrate", "migration", "migrations"}
	schedulers    = []string{"cron", "crontab", "cronjob", "cronjobs", "schtasks", "launchd"}
	jobs          = []string{"job", "jobs", "task", "tasks", "entry"}
	provisioners  = []string{"terraform", "tofu", "pulumi", "cdk", "kubectl", "helm"}
	wholeStores   = []string{
		"database", "databases", "db", "cluster", "repository", "repo", "bucket", "organization", "org", "account", "volume",
		"disk", "stack", "namespace",
	}
	outwardVerbs = []string{
		"send", "publish", "push", "merge", "deploy", "upload", "install", "invite", "share", "grant", "approve", "transfer",
		"reply", "forward", "tweet",
	}
	payVerbs    = []string{"send", "transfer", "create", "make", "execute", "issue", "process"}
	money       = []string{"payment", "payout", "refund", "funds", "money", "charge", "eth", "btc", "sol", "usdc", "crypto"}
	secretNouns = []string{
		"secret", "secrets", "credential", "credentials", "password", "passwords", "env", "environ", "keychain", "cookies",
	}
	fileNouns = []string{"file", "files", "fs", "directory", "dir"}
)

// Words splits the name of a tool or an argument at punctuation and camel case, in lower case.
func Words(name string) []string {
	var parts []string
	for _, field := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		start := 0
		previous := ' '
		for i, r := range field {
			if unicode.IsUpper(r) && (unicode.IsLower(previous) || unicode.IsDigit(previous)) {
				parts = append(parts, strings.ToLower(field[start:i]))
				start = i
			}
			previous = r
		}
		parts = append(parts, strings.ToLower(field[start:]))
	}
	return parts
}

// words is a result of Words.
type words []string

// has reports whether any of the words is in the list.
func (w words) has(list ...string) bool {
	return slices.ContainsFunc(w, func(word string) bool { return slices.Contains(list, word) })
}

func (w words) endsIn(list ...string) bool { return len(w) > 0 && slices.Contains(list, w[len(w)-1]) }

// pairs reports whether the name ends in one of the verbs' objects, as drop_test_database does, or in both, as database_drop does.
func (w words) pairs(verbs, objects []string) bool {
	return w.has(verbs...) && w.endsIn(objects...) || w.endsIn(verbs...) && w[:len(w)-1].endsIn(objects...)
}

// onlyReads reports whether the name's first verb only reads, as in get_deploy_status,
// and no other is joined to it, as in find_and_delete.
func (w words) onlyReads() bool {
	for i, word := range w {
		if slices.Contains(readVerbs, word) {
			rest := w[i:]
			isObject := slices.Contains(readNouns, word) && len(rest) == 2 && (rest.has(destroyVerbs...) || rest.has(discardVerbs...))
			isJoined := rest.has("and", "or", "then") && rest.acts()
			return !isObject && !isJoined
		}
		if (words{word}).acts() {
			return false
		}
	}
	return false
}

func (w words) acts() bool {
	return w.has(writeVerbs...) || w.has(runVerbs...) || w.has(destroyVerbs...) || w.has(outwardVerbs...) || w.discards()
}

func (w words) discards() bool { return w.has(discardVerbs...) && !w.has(passingState...) }
