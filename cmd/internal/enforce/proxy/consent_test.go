//go:build unix

package proxy_test

import (
	"testing"
	"time"

	"github.com/doorman/doorman/cmd/internal/enforce/consent"
	"github.com/doorman/doorman/internal/test/testenv"
)

func (c client) consent() {
	refusal, err := consent.LastRefusal(c.logged())
	testenv.Must(c.t, err)
	given, err := consent.To(refusal, time.Now())
	testenv.Must(c.t, err)
	testenv.Must(c.t, consent.Of(c.Machine).Give(given))
}

func TestConsentLetsOneRequestThrough(t *testing.T) {
	c := mirror(t, "")
	c.refuses(call(1, "read", `{"path":".env"}`), "protected_path", "`doorman consent ")
	c.consent()
	c.refuses(call(2, "read", `{"path":".env.local"}`), "protected_path")
	c.relays(call(3, "read", `{"path":".env"}`))
	c.refuses(call(4, "read", `{"path":".env"}`), "protected_path")

	c.refuses(`{"id":5,"method":"resources/read","params":{"_meta":{"progressToken":5},"uri":"file:///app/.env"}}`, "`doorman consent ")
	c.consent()
	c.relays(`{"id":6,"method":"resources/read","params":{"_meta":{"progressToken":6},"uri":"file:///app/.env"}}`)
}

func TestAnAuthRuleForAWholeServerHoldsOnlyItsUse(t *testing.T) {
	c := mirror(t, "")
	testenv.WriteFile(t, c.State("doorman.toml"), "[[gate.rule]]\nserver = '*'\nverdict = 'AUTH'\n")
	c.relays(`{"id":1,"method":"initialize"}`)
	c.relays(`{"id":2,"method":"tools/list"}`)
	c.relays(page(changedTool))
	c.refuses(call(3, "read", `{}`), "rule_auth")
	c.consent()
	c.relays(call(4, "read", `{}`))
}
