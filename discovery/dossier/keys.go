package dossier

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"aead.dev/minisign"

	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
)

// Keys are the public keys that the user trusts. The zero value trusts nobody.
type Keys struct {
	labels map[string]string // by publicKey.material
	// Ignored describes each line that trusts nothing, though it was meant to.
	Ignored []string
}

// UserKeys reads ~/.dossier/trusted-keys.txt. Without that file nobody is trusted.
func UserKeys(m host.Machine) (Keys, error) {
	keys, err := ReadKeys(filepath.Join(m.Home, ".dossier", "trusted-keys.txt"))
	if errors.Is(err, fs.ErrNotExist) {
		return Keys{}, nil
	}
	return keys, err
}

// ReadKeys reads a file of trusted keys.
func ReadKeys(path string) (Keys, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Keys{}, fmt.Errorf("cannot read the trusted keys: %w", err)
	}
	return ParseKeys(path, string(text)), nil
}

// ParseKeys reads lines that each hold a key and its label.
func ParseKeys(name, text string) Keys {
	keys := Keys{labels: map[string]string{}}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 || strings.HasPrefix(words[0], "#") {
			continue
		}
		ignore := func(advice string) {
			keys.Ignored = append(keys.Ignored, fmt.Sprintf("%s:%d: ignored; %s", name, i+1, advice))
		}
		key, err := parseKey(words[0])
		switch {
		case err != nil:
			ignore("start the line with a minisign, Ed25519 or P-256 public key in base64")
		case len(words) == 1:
			ignore("put a label after the key")
		default:
			keys.labels[key.material] = strings.Join(words[1:], " ")
		}
	}
	return keys
}

// publicKey is a key of any supported scheme. Its shape picks the scheme,
// because writers disagree on what the header's algorithm field means.
type publicKey struct {
	scheme string
	// material is the same for every encoding of one key.
	material string
	// line is the key as one word, for the file of trusted keys.
	line   string
	verify func(body []byte, signature string) bool
}

var errUnknownKey = errors.New("its public_key is not a minisign, Ed25519 or ECDSA P-256 key")

func parseKey(encoded string) (publicKey, error) {
	if block, _ := pem.Decode([]byte(encoded)); block != nil {
		return spkiKey(block.Bytes)
	}
	var mini minisign.PublicKey
	if mini.UnmarshalText([]byte(encoded)) == nil {
		return minisignKey(mini), nil
	}
	raw := fromBase64(encoded)
	if len(raw) == ed25519.PublicKeySize {
		return ed25519Key(raw), nil
	}
	return spkiKey(raw)
}

func spkiKey(der []byte) (publicKey, error) {
	parsed, _ := x509.ParsePKIXPublicKey(der)
	switch key := parsed.(type) {
	case ed25519.PublicKey:
		return ed25519Key(key), nil
	case *ecdsa.PublicKey:
		return p256Key(key, der)
	}
	return publicKey{}, errUnknownKey
}

func p256Key(key *ecdsa.PublicKey, der []byte) (publicKey, error) {
	point, err := key.Bytes()
	if err != nil || key.Curve != elliptic.P256() {
		return publicKey{}, errUnknownKey
	}
	return publicKey{
		scheme:   "ECDSA-SHA-256",
		material: string(point),
		line:     base64.StdEncoding.EncodeToString(der),
		verify: func(body []byte, signature string) bool {
			sum := sha256.Sum256(body)
			return ecdsa.VerifyASN1(key, sum[:], fromBase64(signature))
		},
	}, nil
}

func ed25519Key(key ed25519.PublicKey) publicKey {
	return publicKey{
		scheme:   "ed25519",
		material: string(key),
		line:     base64.StdEncoding.EncodeToString(key),
		verify:   func(body []byte, signature string) bool { return ed25519.Verify(key, body, fromBase64(signature)) },
	}
}

func minisignKey(key minisign.PublicKey) publicKey {
	// The Ed25519 key follows an algorithm tag and an id that anyone can copy.
	raw := fromBase64(key.String())
	return publicKey{
		scheme:   "minisign",
		material: string(raw[len(raw)-ed25519.PublicKeySize:]),
		line:     key.String(),
		verify:   func(body []byte, signature string) bool { return minisign.Verify(key, body, []byte(signature)) },
	}
}

// fromBase64 returns nothing for text that is not base64.
func fromBase64(encoded string) []byte {
	raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimSpace(encoded), "="))
	if err != nil {
		return nil
	}
	return raw
}
