package dossier_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"aead.dev/minisign"
	"golang.org/x/text/encoding/unicode"

	"github.com/doorman/doorman/discovery/dossier"
	"github.com/doorman/doorman/internal/test/testenv"
)

const demo = "# Demo\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func b64(raw []byte) string { return base64.StdEncoding.EncodeToString(raw) }

// compose writes a dossier with a right checksum and further header fields.
func compose(fields, body string) string {
	return fmt.Sprintf("---dossier\n{%s\n\"checksum\": {\"hash\": \"%x\"}}\n---\n%s", fields, sha256.Sum256([]byte(body)), body)
}

func verify(file, keys string) dossier.Report {
	return dossier.Read("d.ds.md", []byte(file), dossier.ParseKeys("keys", keys)).Verification
}

// signer has a fresh key, as a header holds it and as a user lists it.
type signer struct {
	public, listed string
	sign           func(body []byte) string
}

func (s signer) field(body string) string {
	return fmt.Sprintf(`"signature": {"public_key": %q, "signature": %q, "key_id": "release", "signed_by": "Claimed"},`, s.public, s.sign([]byte(body)))
}

func signers() map[string]signer {
	edPublic, edPrivate, _ := ed25519.GenerateKey(rand.Reader)
	edDER := must(x509.MarshalPKIXPublicKey(edPublic))
	edPEM := string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: edDER}))
	edSign := func(body []byte) string { return b64(ed25519.Sign(edPrivate, body)) }
	ec := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	ecKey := b64(must(x509.MarshalPKIXPublicKey(ec.Public())))
	miniPublic, miniPrivate, _ := minisign.GenerateKey(rand.Reader)
	return map[string]signer{
		"ed25519 listed raw":     {edPEM, b64(edPublic), edSign},
		"ed25519 listed as SPKI": {edPEM, b64(edDER), edSign},
		"ecdsa": {ecKey, ecKey, func(body []byte) string {
			sum := sha256.Sum256(body)
			return b64(must(ecdsa.SignASN1(rand.Reader, ec, sum[:])))
		}},
		"minisign legacy": {miniPublic.String(), miniPublic.String(), func(body []byte) string {
			return string(minisign.Sign(miniPrivate, body))
		}},
		"minisign prehashed": {miniPublic.String(), miniPublic.String(), func(body []byte) string {
			r := minisign.NewReader(bytes.NewReader(body))
			must(io.Copy(io.Discard, r))
			return string(r.Sign(miniPrivate))
		}},
	}
}

func TestSignatures(t *testing.T) {
	strangers := signers()
	for name, s := range signers() {
		trusted := "# ours\n\n" + s.listed + "  Release   team\r\n"
		low := `"risk_level": "low",`
		// A stranger's own valid signature, with the trusted key as its key_id.
		forged := strings.Replace(strangers[name].field(demo), "release", s.listed, 1)
		for _, c := range []struct {
			what, fields, keys string
			status             dossier.SignatureStatus
			verdict            dossier.Verdict
		}{
			{"trusted", low + s.field(demo), trusted, dossier.Verified, dossier.Allow},
			{"medium risk", `"risk_level": "medium",` + s.field(demo), trusted, dossier.Verified, dossier.Warn},
			{"no risk level", s.field(demo), trusted, dossier.Verified, dossier.Warn},
			{"no keys", low + s.field(demo), "", dossier.SignedUnknown, dossier.Warn},
			{"key without label", low + s.field(demo), s.listed, dossier.SignedUnknown, dossier.Warn},
			{"borrowed key_id", low + forged, trusted + "release Release team", dossier.SignedUnknown, dossier.Warn},
			{"another body", low + s.field("# Other\n"), trusted, dossier.SignatureInvalid, dossier.Block},
		} {
			got := verify(compose(c.fields, demo), c.keys)
			if got.Authenticity.Status != c.status || got.Recommendation != c.verdict {
				t.Errorf("%s, %s: %s and %s; want %s and %s", name, c.what, got.Authenticity.Status, got.Recommendation, c.status, c.verdict)
			}
			if want := map[bool]string{true: "Release team"}[c.status == dossier.Verified]; got.Authenticity.Signer != want {
				t.Errorf("%s, %s: signer %q, want %q", name, c.what, got.Authenticity.Signer, want)
			}
		}
		file := compose(low+s.field(demo), demo)
		if got := verify(file, verify(file, "").Authenticity.KeyLine+" Copied"); got.Recommendation != dossier.Allow {
			t.Errorf("%s: listing the reported key gave %s", name, got.Recommendation)
		}
	}
}

func TestSignatureFromTheMinisignProgram(t *testing.T) {
	s := signer{public: "RWQP8nnRr7s+8eQtx2j39mxFfDecSzm6I0Mvufnj+A5DRaymBUl+Tc1O", sign: func([]byte) string {
		return "untrusted comment: signature from minisign secret key\n" +
			"RUQP8nnRr7s+8cdE+A6mKRhOT2s+9PS1lzlTFo1iJdJsXleRo7vIkCwklpPb+WyTfIrs2m8ljXtWCZuL/4su+x3WmLEUtl++fQU=\n" +
			"trusted comment: dossier signature\n" +
			"pmYSpi3Wy7/nw4Te0ihzeeTTpzPbFyPNk2gV4wp172dRoeWA0HEaSawkg0xHXJcrqjsVDdGfdxPSICvCb1+LCg==\n"
	}}
	file := compose(s.field(demo), demo)
	if got := verify(file, s.public+" First\n"+s.public+" Last").Authenticity; got.Signer != "Last" {
		t.Errorf("got %+v", got)
	}
	if got := verify(strings.Replace(file, "dossier signature", "edited", 1), ""); got.Recommendation != dossier.Block {
		t.Errorf("an edited trusted comment gave %s", got.Recommendation)
	}
}

func TestBodyStart(t *testing.T) {
	for after, body := range map[string]string{
		"\n---\nB\n": "B\n", "\n---\n\nB\n": "\nB\n", "\r\n---\r\nB\r\n": "B\r\n",
		"\n--- \nB": " \nB", "\n-----\nB": "--\nB", "\n---": "", "": "", "\n---\nB\n---\nC": "B\n---\nC",
	} {
		file := fmt.Sprintf("---dossier\n{\"checksum\": {\"hash\": \"%x\"}}%s", sha256.Sum256([]byte(body)), after)
		if got := dossier.Read("d", []byte(file), dossier.Keys{}); got.Recommendation != dossier.Warn || got.Body != body {
			t.Errorf("%q gave %s with body %q", after, got.Recommendation, got.Body)
		}
	}
}

func TestHeadersAsSaved(t *testing.T) {
	plain := compose(`"risk_level": "high", "version": 2, "risk_factors": ["odd", {}], "requires_approval": "no",`, demo)
	for name, file := range map[string]string{
		"json":        plain,
		"json opener": strings.Replace(plain, "---dossier", "---json", 1),
		"bom":         "\ufeff" + plain,
		"utf-16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		"yaml":        fmt.Sprintf("---\nrisk_level: high\nversion: 2\nrisk_factors: odd\nchecksum:\n  hash: %x\n---\n%s", sha256.Sum256([]byte(demo)), demo),
	} {
		got := dossier.Read("d", []byte(file), dossier.Keys{})
		risk := got.Verification.Risk
		if got.Body != demo || got.Metadata.Version != "2" || risk.Level != "high" || !risk.RequiresApproval || !slices.Equal(risk.Factors, []string{"odd"}) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
}

func TestBlocked(t *testing.T) {
	good := compose(`"risk_level": "low",`, demo)
	for file, want := range map[string]string{
		"":                                    "d:1: a dossier starts with",
		"\n" + good:                           "d:1: a dossier starts with",
		"---js\n{}\n---\n":                    "d:1: a dossier starts with",
		"---dossier\n[1]\n---\n":              "must be a JSON object",
		"---dossier\n{\"a\": [}\n---\n":       "d:2: ",
		"---\ntitle: x\n---\n" + demo:         "no checksum",
		"---\na: 1\na: 2\n---\n":              "d:3: ",
		compose("\"a\": 1,\n\"a\": 2,", demo): `d:3: in the header, the key "a" appears twice`,
		compose("", "caf\xe9\n"):              "not UTF-8",
		good + "more\n":                       "changed after it was published",

		strings.ReplaceAll(good, "\n", "\r\n"):                    "line ends became CRLF",
		strings.ReplaceAll(compose("", "a\r\n"), "\r", ""):        "made over CRLF",
		compose(`"signature": "yes",`, demo):                      "cannot be checked",
		compose(`"signature": {"public_key": "AAAA"},`, demo):     "cannot be checked",
		compose(`"pad": "`+strings.Repeat("x", 1<<20)+`",`, demo): "limit of 1 MiB",
	} {
		got := dossier.Read("d", []byte(file), dossier.Keys{})
		report := got.Verification
		if got.Recommendation != dossier.Block || !strings.Contains(report.Message, want) {
			t.Errorf("%.60q gave %s: %s; want %q", file, got.Recommendation, report.Message, want)
		}
		if got.Body != "" || got.Frontmatter != nil || report.Risk.Level != "unknown" {
			t.Errorf("%.60q was not withheld: %+v", file, got)
		}
	}
}

func TestFileDigestCoversTheHeader(t *testing.T) {
	high, low := verify(compose(`"risk_level": "high",`, demo), ""), verify(compose(`"risk_level": "low",`, demo), "")
	if high.FileSHA256 == low.FileSHA256 || high.Integrity.Actual != low.Integrity.Actual {
		t.Errorf("got %+v and %+v", high, low)
	}
}

func TestNotices(t *testing.T) {
	body := "See https://docs.acme.test/guide/start. Not (https://docs.acme.test.evil.test/guide), " +
		"https://docs.acme.test/guide-old?key=hunter2 or https://docs.acme.test.evil.test/guide again.\n" +
		"http://localhost:3000 https://api.example.com/x https://${HOST}/x \x1b[2J\n"
	got := verify(compose(`"external_references": [{"url": "https://docs.acme.test/guide"}], "tools_required": ["git"],`, body), "")
	want := []string{
		"the body holds control or invisible characters, which an agent reads and a person does not see",
		"the body links to https://docs.acme.test.evil.test/guide, which the header does not declare",
		"the body links to https://docs.acme.test/guide-old, which the header does not declare",
	}
	if !slices.Equal(got.Notices, want) || got.Recommendation != dossier.Warn {
		t.Errorf("got %s with %q", got.Recommendation, got.Notices)
	}
}

func TestReadInStaysInsideARoot(t *testing.T) {
	dir := t.TempDir()
	testenv.WriteFile(t, filepath.Join(dir, "outside.ds.md"), compose("", demo))
	testenv.WriteFile(t, filepath.Join(dir, "root", "inside.ds.md"), compose("", demo))
	if err := os.Symlink("../outside.ds.md", filepath.Join(dir, "root", "link.ds.md")); err != nil {
		t.Skip(err)
	}
	root := must(os.OpenRoot(filepath.Join(dir, "root")))
	defer root.Close()
	got := must(dossier.List(root.FS(), "root", true, dossier.Keys{}))
	if got.Count != 1 || got.Dossiers[0].Name != "inside" || len(got.Unreadable) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestPublishedDossiers(t *testing.T) {
	dir := testenv.Shared(t, "corpus", "dossiers")
	rows := strings.Split(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "expected.tsv"))))), "\n")
	columns := strings.Split(rows[0], "\t")
	for _, row := range rows[1:] {
		want := func(column string) string { return strings.Split(row, "\t")[slices.Index(columns, column)] }
		got := dossier.VerifyFile(filepath.Join(dir, want("file")), dossier.Keys{})
		if string(got.Recommendation) != want("verdict_seed_table") || got.Integrity.Actual != want("body_sha256") ||
			want("checksum_valid") == "true" && string(got.Authenticity.Status) != want("signature_state") {
			t.Errorf("%s gave %+v", want("file"), got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, s := range signers() {
		f.Add(compose(s.field(demo), demo), s.listed+" label")
	}
	f.Add("---\na: &a [1, {b: c}]\nchecksum: {hash: *a}\n---\nhttps://a.test/b", "# none")
	f.Fuzz(func(t *testing.T, file, keys string) {
		got := dossier.Read("d", []byte(file), dossier.ParseKeys("keys", keys))
		if got.Recommendation == dossier.Block {
			if got.Body != "" {
				t.Error("a blocked body was returned")
			}
		} else if fmt.Sprintf("%x", sha256.Sum256([]byte(got.Body))) != got.Verification.Integrity.Expected {
			t.Error("the returned body is not the one that was verified")
		}
	})
}
