package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/doorman/doorman/discovery"
	"github.com/doorman/doorman/internal/test/testenv"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
)

// answer is the gate's answer about a server: "PASS", or the code of its first reason.
type answer string

const (
	passes  answer = "PASS"
	denied         = answer(gate.ServerDenied)
	damaged        = answer(gate.RegistryDamaged)
)

type reason struct {
	Code answer `json:"code"`
}

func answerOf(reasons []reason) answer {
	if len(reasons) == 0 {
		return passes
	}
	return reasons[0].Code
}

// TestEveryReportGivesTheGatesAnswer tries configs, registries and clients at random. A subtest's name is its seed.
func TestEveryReportGivesTheGatesAnswer(t *testing.T) {
	seen := map[answer]bool{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for _, a := range randomMachine(t, rand.New(rand.NewPCG(seed, 0))).agreedAnswers() {
				seen[a] = true
			}
		})
	}
	for _, code := range []gate.Code{
		gate.ServerDenied, gate.ServerUnknown, gate.IdentityChanged, gate.ProjectUntrusted,
		gate.VersionUnapproved, gate.AllowExpired, gate.RegistryDamaged, gate.Code(passes),
	} {
		if flag.Lookup("test.run").Value.String() == "" && !seen[answer(code)] {
			t.Errorf("no machine led to %s", code)
		}
	}
}

func TestReportsKnowToolNamesAndTheConfigFlag(t *testing.T) {
	const url = "https://db.example/mcp"
	for what, c := range map[string]struct {
		name, config, registry, allow, deny string
		flags                               []string
		want                                answer
	}{
		"denied by its name in tool names": {
			name: "my.db", config: "~/.claude.json", registry: "~/.doorman/registry", want: denied,
			allow: `"db": {"decision": "allow", "url": "` + url + `"}`, deny: `"my_db": {"decision": "deny"}`,
		},
		"allowed by its name in tool names": {
			name: "My DB", config: "~/.claude.json", registry: "~/.doorman/registry", want: passes,
			allow: `"My_DB": {"decision": "allow"}`,
		},
		"trusted by --config": {
			name: "db", config: ".mcp.json", registry: "registry", flags: []string{"--config", "doorman.toml"}, want: passes,
			allow: `"db": {"decision": "allow"}`,
		},
	} {
		t.Run(what, func(t *testing.T) {
			m := newScratchMachine(t)
			m.flags = c.flags
			m.define(definition{client: "claude-code", config: c.config, name: c.name, url: url})
			m.write(c.registry+"/allowlist.json", `{"servers": {`+c.allow+`}}`)
			m.write(c.registry+"/denylist.json", `{"servers": {`+c.deny+`}}`)
			if got := m.agreedAnswers()[0]; got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// agreedAnswers returns the gate's answer for each definition, and holds every report to them.
func (m *scratchMachine) agreedAnswers() []answer {
	answers := m.askGate()
	var scan scanReport
	m.report(&scan, "scan")
	m.checkScan("scan", scan, answers)
	m.checkAllowInstalled(scan, answers)
	status := m.checkMCPServer(answers)
	m.checkDoctor(status, answers)
	return answers
}

func (m *scratchMachine) askGate() (answers []answer) {
	for _, d := range m.definitions {
		hook := m.command("gate", "--client", d.client)
		hook.Stdin = strings.NewReader(d.payload(m.Cwd))
		// Each client is answered in its own way, and the log has all the answers in one form.
		_ = hook.Run()
	}
	var log struct {
		Decisions []struct {
			Reasons []reason `json:"reasons"`
		} `json:"decisions"`
	}
	m.report(&log, "log")
	if len(log.Decisions) != len(m.definitions) {
		m.t.Fatalf("the gate logged %d of %d calls", len(log.Decisions), len(m.definitions))
	}
	for _, decision := range log.Decisions {
		answers = append(answers, answerOf(decision.Reasons))
	}
	return answers
}

type serverRow struct {
	Name      string         `json:"name"`
	Config    string         `json:"config"`
	Identity  string         `json:"identity"`
	Trust     registry.Trust `json:"trust"`
	TrustNote string         `json:"trust_note"`
	Reasons   []reason       `json:"reasons"`
}

func (m *scratchMachine) rowOf(d definition, rows []serverRow) serverRow {
	i := slices.IndexFunc(rows, func(row serverRow) bool { return row.Name == d.name && row.Config == d.config })
	if i < 0 {
		m.t.Fatalf("%+v is not among %+v", d, rows)
	}
	return rows[i]
}

type scanReport struct {
	Servers  []serverRow         `json:"servers"`
	Problems []discovery.Problem `json:"problems"`
}

func (m *scratchMachine) checkScan(who string, scan scanReport, answers []answer) {
	for i, d := range m.definitions {
		row := m.rowOf(d, scan.Servers)
		// A scan shows what the readable registries say, and lists the others as problems.
		allowed := (row.Trust == registry.TrustGraded || row.Trust == registry.TrustOperator) && len(scan.Problems) == 0
		own := strings.Contains(row.TrustNote, "doorman's own")
		if (allowed || own) != (answers[i] == passes) || (row.Trust == registry.TrustDenied) != (answers[i] == denied) {
			m.t.Errorf("%+v: the gate says %s, and %s says %s (%s)", d, answers[i], who, row.Trust, row.TrustNote)
		}
	}
}

// checkAllowInstalled compares the list of what would be blocked, which has a row for each identity.
func (m *scratchMachine) checkAllowInstalled(scan scanReport, answers []answer) {
	out, err := m.command("allow", "--installed").CombinedOutput()
	if err != nil {
		// It refuses to ask while a registry is damaged.
		if len(scan.Problems) == 0 {
			m.t.Errorf("allow --installed: %v: %s", err, out)
		}
		return
	}
	var want, got []string
	for _, row := range scan.Servers {
		i := slices.IndexFunc(m.definitions, func(d definition) bool { return d.name == row.Name && d.config == row.Config })
		if answers[i] != passes {
			want = registry.Union(want, fmt.Sprint(row.Identity, " denied: ", answers[i] == denied))
		}
	}
	for _, row := range regexp.MustCompile(`(?m)^  risk .*?\((.*)\)\n(.*)`).FindAllStringSubmatch(string(out), -1) {
		got = registry.Union(got, fmt.Sprint(row[1], " denied: ", strings.Contains(row[2], "; denied")))
	}
	if !slices.Equal(got, want) {
		m.t.Errorf("the gate blocks %q, and allow --installed lists %q", want, got)
	}
}

type statusReport struct {
	Servers    []serverRow `json:"servers"`
	Registries []struct {
		Dir     string `json:"dir"`
		Ignored string `json:"allows_ignored_because"`
	} `json:"registries"`
}

func (m *scratchMachine) checkMCPServer(answers []answer) (status statusReport) {
	ctx := m.t.Context()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: m.command("mcp")}, nil)
	testenv.Must(m.t, err)
	defer client.Close()
	call := func(tool string, into any) {
		result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: tool})
		testenv.Must(m.t, err)
		testenv.Must(m.t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), into))
	}

	var scan scanReport
	call("scan", &scan)
	m.checkScan("the MCP server's scan", scan, answers)

	call("registry_status", &status)
	for i, d := range m.definitions {
		if got := answerOf(m.rowOf(d, status.Servers).Reasons); got != answers[i] {
			m.t.Errorf("%+v: the gate says %s, and registry_status says %s", d, answers[i], got)
		}
	}
	return status
}

// checkDoctor compares what doctor reports, which is the registries and not each server.
func (m *scratchMachine) checkDoctor(status statusReport, answers []answer) {
	var doctor struct {
		Registries []struct {
			Dir     string `json:"dir"`
			Ignored string `json:"ignored"`
		} `json:"registries"`
		Problems []struct {
			Message string `json:"message"`
		} `json:"problems"`
	}
	m.report(&doctor, "doctor")
	if fmt.Sprint(doctor.Registries) != fmt.Sprint(status.Registries) {
		m.t.Errorf("doctor has the registries %v, and the MCP server %v", doctor.Registries, status.Registries)
	}
	blocksAll := strings.Contains(fmt.Sprint(doctor.Problems), "blocks every server")
	for i, d := range m.definitions {
		own := slices.Contains(d.argv, "doorman")
		if blocksAll && answers[i] == passes && !own || !blocksAll && answers[i] == damaged {
			m.t.Errorf("%+v: the gate says %s, and doctor says %v", d, answers[i], doctor.Problems)
		}
	}
}
