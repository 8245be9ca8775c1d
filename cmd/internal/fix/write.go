package fix

import (
	"os"
	"path/filepath"
	"time"

	"github.com/doorman/doorman/discovery/configedit"
	"github.com/doorman/doorman/internal/file/textfile"
	"github.com/doorman/doorman/internal/host"
	"github.com/doorman/doorman/internal/identity"
)

const backupsFolder = "backups"

// write makes a draft's changes. A secret leaves its config only once it is on disk in two other places.
func (r *run) write(d *draft) error {
	if d.config != nil && d.config.Edited() {
		if names := d.variables(); len(names) > 0 {
			if err := r.secrets.save(names); err != nil {
				return err
			}
		}
		var err error
		d.Backup, err = r.backups.keep(d.Path, d.config.Saved)
		if err != nil {
			return err
		}
		textfile.SweepBeside(d.Path)
		if err := configedit.Replace(d.next); err != nil {
			return err
		}
	}
	if d.mode == 0 {
		return nil
	}
	if err := os.Chmod(d.Path, d.mode); err != nil {
		return &textfile.WriteError{Path: d.Path, Err: textfile.Cause(err)}
	}
	return nil
}

// backups is one run's folder of earlier contents.
type backups struct {
	parent, prefix string
	// dir is "" until it is needed.
	dir string
}

func newBackups(m host.Machine, now time.Time) *backups {
	return &backups{parent: m.State(backupsFolder), prefix: now.UTC().Format("2006-01-02T150405-")}
}

// keep saves a config's content under a name that neither a client nor a scan takes for a config's.
func (b *backups) keep(path string, content []byte) (backup string, err error) {
	if b.dir == "" {
		b.dir, err = os.MkdirTemp(b.parent, b.prefix)
		if err != nil {
			return "", &textfile.WriteError{Path: b.parent, Err: textfile.Cause(err)}
		}
	}
	backup = filepath.Join(b.dir, filepath.Base(path)+"."+identity.Digest(path))
	return backup, textfile.Write(backup, content, 0o600)
}
