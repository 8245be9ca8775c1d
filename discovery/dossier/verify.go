package dossier

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	lowRisk      = "low"
	unknownRisk  = "unknown"
	declaredOnly = "only declared: the header is not signed, so anyone can change it"
)

// Document is a dossier's content, with the verification of those very bytes.
type Document struct {
	Recommendation Verdict `json:"recommendation"`
	// Metadata is nil for a file that does not parse.
	Metadata *Metadata `json:"metadata,omitzero"`
	// Frontmatter, the whole header as JSON, and Body are withheld on Block.
	Frontmatter  jsontext.Value `json:"frontmatter,omitzero"`
	Body         string         `json:"body,omitzero"`
	Verification Report         `json:"verification"`
}

// Read verifies the bytes of a dossier file, and returns their content unless they are blocked.
func Read(name string, saved []byte, keys Keys) Document {
	f, err := parse(name, saved)
	if err != nil {
		return unreadable(name, err)
	}
	report := verify(name, f, keys)
	report.FileSHA256 = digest(saved)
	doc := Document{Recommendation: report.Recommendation, Metadata: f.header.metadata(name), Verification: report}
	if report.Recommendation != Block {
		doc.Frontmatter = f.frontmatter
		doc.Body = string(f.body)
	}
	return doc
}

func unreadable(name string, err error) Document {
	const message = "not checked, because the file cannot be read as a dossier"
	integrity := Integrity{Status: ChecksumMissing, Message: message}
	authenticity := Authenticity{Status: NotChecked, Message: message}
	return Document{Recommendation: Block, Verification: blocked(name, integrity, authenticity, err.Error())}
}

func blocked(name string, integrity Integrity, authenticity Authenticity, reason string) Report {
	return Report{
		File:           name,
		Integrity:      integrity,
		Authenticity:   authenticity,
		Risk:           RiskAssessment{Level: unknownRisk, RequiresApproval: true, Note: declaredOnly},
		Recommendation: Block,
		Message:        reason,
		Errors:         []string{reason},
	}
}

func verify(name string, f file, keys Keys) Report {
	integrity := checkChecksum(f)
	if integrity.Status != ChecksumValid {
		notChecked := Authenticity{Status: NotChecked, Message: "not checked, because the checksum is " + string(integrity.Status)}
		return blocked(name, integrity, notChecked, integrity.Message)
	}
	authenticity := checkSignature(f, keys)
	if authenticity.Status == SignatureInvalid {
		return blocked(name, integrity, authenticity, authenticity.Message)
	}
	risk := f.header.risk()
	verdict := Warn
	if authenticity.Status == Verified && risk.Level == lowRisk {
		verdict = Allow
	}
	return Report{
		File:           name,
		Integrity:      integrity,
		Authenticity:   authenticity,
		Risk:           risk,
		Recommendation: verdict,
		Message:        fmt.Sprintf("%s; its declared risk is %s", authenticity.Message, risk.Level),
		Notices:        notices(f),
	}
}

func checkChecksum(f file) Integrity {
	const keepLineEnds = "add `*" + Suffix + " -text` to .gitattributes"
	result := Integrity{Status: ChecksumInvalid, Expected: string(f.header.Checksum.value.Hash), Actual: digest(f.body)}
	lf, crlf := []byte("\n"), []byte("\r\n")
	switch result.Expected {
	case "":
		result.Status = ChecksumMissing
		result.Message = "the header has no checksum.hash; ask its author for a dossier with one"
	case result.Actual:
		result.Status = ChecksumValid
		result.Message = "the body matches its checksum"
	case digest(bytes.ReplaceAll(f.body, crlf, lf)):
		result.Message = "the checksum fails only because the line ends became CRLF; convert them to LF, and " + keepLineEnds
	case digest(bytes.ReplaceAll(f.body, lf, crlf)):
		result.Message = "the checksum fails only because it was made over CRLF line ends, which became LF; get the original, and " + keepLineEnds
	default:
		result.Message = "the body does not match its checksum, so it changed after it was published; get a fresh copy"
	}
	return result
}

func checkSignature(f file, keys Keys) Authenticity {
	if f.header.Signature == nil {
		return Authenticity{Status: Unsigned, Message: "not signed, so its author is unknown"}
	}
	signed := f.header.Signature.value
	result := Authenticity{
		Status:         SignatureInvalid,
		DeclaredSigner: string(signed.SignedBy),
		KeyID:          string(signed.KeyID),
		PublicKey:      string(signed.PublicKey),
	}
	key, err := parseKey(result.PublicKey)
	if err != nil {
		result.Message = "the signature cannot be checked: " + err.Error()
		return result
	}
	result.Scheme = key.scheme
	if !key.verify(f.body, string(signed.Signature)) {
		result.Message = "the signature does not match the body, so one of them changed after signing; get a fresh copy"
		return result
	}
	result.KeyLine = key.line
	label, trusted := keys.labels[key.material]
	if !trusted {
		result.Status = SignedUnknown
		result.Message = "signed with a key that you do not trust"
		return result
	}
	result.Status = Verified
	result.Message = "signed by " + label
	result.IsTrusted = true
	result.Signer = label
	result.TrustedAs = label
	return result
}

func (h header) metadata(path string) *Metadata {
	return &Metadata{
		Title:     string(h.Title),
		Version:   string(h.Version),
		Protocol:  string(h.Protocol),
		Status:    string(h.Status),
		RiskLevel: h.riskLevel(),
		Objective: string(h.Objective),
		Path:      path,
	}
}

func (h header) riskLevel() string { return cmp.Or(string(h.RiskLevel), unknownRisk) }

func (h header) risk() RiskAssessment {
	// Only an explicit false waives approval.
	risk := RiskAssessment{Level: h.riskLevel(), RequiresApproval: h.RequiresApproval.Kind() != 'f', Note: declaredOnly}
	for _, factor := range h.RiskFactors {
		risk.Factors = append(risk.Factors, string(factor))
	}
	for _, operation := range h.DestructiveOperations {
		risk.DestructiveOperations = append(risk.DestructiveOperations, string(operation))
	}
	return risk
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
