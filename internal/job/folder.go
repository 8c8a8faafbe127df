package job

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/skitter/skitter/internal/base/disk"
)

const (
	lockFile = "lock"
	// A View holds the lock for an instant, to see whether a crawl does.
	lockTries, lockPause = 25, 10 * time.Millisecond
)

// claimFolder makes or finds the folder and locks it against other processes.
func claimFolder(dir string) (*flock.Flock, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) {
		err = disk.MkdirAll(disk.OS{}, filepath.Clean(dir), 0o700)
	}
	if err != nil {
		return nil, unusable(err)
	}
	if _, err := os.Stat(filepath.Join(dir, databaseFile)); err != nil {
		for _, entry := range entries {
			if name := entry.Name(); name != lockFile && name != "lost+found" && !strings.HasPrefix(name, ".") {
				return nil, Refusef("%s is not a job: it holds %s but no %s; name a new or empty folder as JOBDIR", dir, name, databaseFile)
			}
		}
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	for range lockTries {
		if locked, err := lock.TryLock(); err != nil {
			return nil, unusable(err)
		} else if locked {
			return lock, nil
		}
		time.Sleep(lockPause)
	}
	return nil, Refusef("job %s is in use by another process; wait for it, stop it, or name another JOBDIR", dir)
}

func unusable(err error) error {
	if isFull(err) {
		return err
	}
	return Refusef("JOBDIR cannot be used: %v; name a new or empty folder that you may write to", err)
}

// isClaimed reports whether a process has the job in dir open.
func isClaimed(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return !free, errors.Join(err, lock.Close())
}

// createFile makes the database under another name and then renames it. So a crash never
// leaves an empty or partial database, and one that is found so is damaged.
func createFile(path string) error {
	// The folder is private, because it holds cookies and request headers. A mounted volume
	// may belong to another user; then only the file's own permissions protect it.
	if err := os.Chmod(filepath.Dir(path), 0o700); err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	draft := disk.TempName(path)
	file, err := os.OpenFile(draft, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", fileURI(draft, "mode=rw"))
	if err == nil {
		db.SetMaxOpenConns(1)
		if err = createTables(db, `PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF`); err == nil {
			_, err = db.Exec(`PRAGMA journal_mode = WAL`)
		}
		err = errors.Join(err, db.Close())
	}
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return disk.OS{}.SyncDir(filepath.Dir(path))
}
