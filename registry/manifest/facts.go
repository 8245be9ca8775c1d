package manifest

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// facts is what a definition says about its tool's reach.
type facts struct {
	name words
	// parameters holds the last word of each parameter's name.
	parameters            words
	readOnly, destructive bool
}

func (t Tool) facts() facts {
	var def struct {
		InputSchema jsontext.Value `json:"inputSchema"`
		Annotations jsontext.Value `json:"annotations"`
	}
	var schema struct {
		Properties map[string]jsontext.Value `json:"properties"`
	}
	var hints struct {
		ReadOnly    bool `json:"readOnlyHint"`
		Destructive bool `json:"destructiveHint"`
	}
	// A missing or malformed part says nothing, and the name still does.
	_ = json.Unmarshal(t.JSON, &def, Lenient())
	_ = json.Unmarshal(def.InputSchema, &schema, Lenient())
	_ = json.Unmarshal(def.Annotations, &hints, Lenient())
	f := facts{name: Words(t.Name), readOnly: hints.ReadOnly, destructive: hints.Destructive && !hints.ReadOnly}
	for name := range schema.Properties {
		if w := Words(name); len(w) > 0 {
			f.parameters = append(f.parameters, w[len(w)-1])
		}
	}
	return f
}

// runsCode reports whether the caller chooses what is executed.
func (f facts) runsCode() bool {
	name := f.name
	if name.onlyReads() || name.has("sql", "query", "cypher", "graphql") {
		return false
	}
	// "Run" is as often a noun, as in a test run with a project code, so it takes fewer parameters as proof.
	runs := name.has(runVerbs...) && (name.has(runnables...) || f.parameters.has("command", "cmd", "script", "argv"))
	executes := name.has("exec", "execute", "eval", "evaluate") && f.parameters.has(runnables...)
	startsProcess := name.has("start", "interact") && name.endsIn("process")
	isShell := name.endsIn(shells...) && !name.has(writeVerbs...) && !name.has(destroyVerbs...)
	takesCommand := f.parameters.has("command", "cmd") && (name.has(shells...) || name.has("ssh", "command", "cli"))
	typesCommand := name.has("send") && name.endsIn("command") || name.has("send", "write") && name.has("to") && name.endsIn(shells...)
	return runs || executes || startsProcess || isShell || takesCommand || typesCommand || f.schedulesCode()
}

// schedulesCode is true of add_cron_job and schedule_command, but not of delete_cron_job or create_cron_monitor.
func (f facts) schedulesCode() bool {
	name := f.name
	if name.has(destroyVerbs...) || name.has(discardVerbs...) || name.has("stop", "cancel", "disable", "pause") {
		return false
	}
	verbs := slices.Concat(writeVerbs, runVerbs, []string{"schedule", "install", "register", "new"})
	aboutJobs := name.endsIn(schedulers...) || name.endsIn(jobs...) || name.endsIn(verbs...)
	editsCrontab := name.has(schedulers...) && name.has(verbs...) && aboutJobs
	namesCode := name.has(runnables...) || f.parameters.has("command", "cmd", "script")
	return editsCrontab || name.has(schedulers...) && namesCode || name.has("schedule", "scheduled") && namesCode
}

// schedulesWork is true of schedule_task and of a bare cron, but not of schedule_meeting.
func (f facts) schedulesWork() bool {
	return f.name.has("schedule", "scheduled") && f.name.endsIn(jobs...) || len(f.name) == 1 && f.name.has(schedulers...)
}

// destroysStore is true of drop_database, bucket_delete and migrate-reset, but not of delete_file_from_repo or remove_account.
func (f facts) destroysStore() bool {
	name := f.name
	if name.has("from", "in", "remove", "revoke") {
		return false
	}
	destroys := name.pairs(destroyVerbs, wholeStores) || name.pairs([]string{"destroy"}, provisioners)
	empties := name.pairs([]string{"reset", "clear", "flush", "fresh"}, databaseNouns) || name.pairs([]string{"reset"}, []string{"factory"})
	// In db_delete, the verb's object is more likely a row.
	deletesRow := name.endsIn("delete", "del") && name.has(databaseNouns...)
	return destroys && !deletesRow || empties || name.has("flushall", "flushdb")
}

// altersSystem is true of apply_migration, terraform_apply and chmod.
func (f facts) altersSystem() bool {
	migrates := f.name.has("migrate") || f.name.has("migration", "migrations") && f.name.has("apply", "run", "execute", "up", "down")
	provisions := f.name.has(provisioners...) && f.name.has("apply", "up", "upgrade", "patch")
	return migrates || provisions || f.name.has("alter", "chmod", "chown")
}

func (f facts) movesMoney() bool {
	return f.name.has(payVerbs...) && f.name.endsIn(money...) || f.name.has("pay", "withdraw")
}

func (f facts) sends() bool {
	return f.name.has(outwardVerbs...) || f.name.has("post") && f.name.has("message")
}

func (f facts) overwritesFiles() bool {
	return f.name.has(fileNouns...) && f.name.has("write", "edit", "move", "replace", "patch")
}

// runsQuery reports whether the caller writes what a database or a browser's page runs.
func (f facts) runsQuery() bool {
	runsSQL := f.name.has(runVerbs...) && (f.name.has("sql", "query") || f.parameters.has("sql"))
	writesSQL := f.name.has("write") && f.name.endsIn("sql", "query", "cypher")
	return runsSQL || writesSQL || f.name.endsIn("evaluate")
}
