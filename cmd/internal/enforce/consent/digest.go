package consent

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"

	"github.com/doorman/doorman/internal/file/textfile"
)

// Key makes the digests of one user's calls.
type Key []byte

// Key returns the store's key, and makes one if there is none.
func (s Store) Key() (Key, error) {
	path := filepath.Join(string(s), "key")
	if key, _ := textfile.Read(path); len(key) > 0 {
		return key, nil
	}
	unlock, err := textfile.Lock(path + ".lock")
	if err != nil {
		return nil, err
	}
	defer unlock()
	// Another gate may have held the lock to make it.
	if key, _ := textfile.Read(path); len(key) > 0 {
		return key, nil
	}
	key := Key(rand.Text())
	return key, textfile.Write(path, key, 0o600)
}

// Digest stands for the parts of a call.
func (k Key) Digest(parts ...string) string {
	const size = 16
	mac := hmac.New(sha256.New, k)
	for _, part := range parts {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(mac.Sum(nil)[:size])
}
