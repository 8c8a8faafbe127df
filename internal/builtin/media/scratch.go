package media

import (
	"crypto/md5" //nolint:gosec // a checksum, which S3 and other crawlers also give
	"crypto/rand"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skitter/skitter/internal/base/disk"
)

const (
	scratchPrefix = ".skitter-media-"
	lockName      = "lock"
)

// A scratch is the folder for one crawl's unfinished files. It is locked while that crawl
// runs, so another crawl can delete it if it finds it unlocked.
type scratch struct {
	dir  string
	lock disk.File
}

func newScratch(parent string) (*scratch, error) {
	sweep(parent)
	for tries := 1; ; tries++ {
		dir, err := os.MkdirTemp(parent, scratchPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := lockFolder(dir)
		if err == nil {
			return &scratch{dir, lock}, nil
		}
		if tries == 3 { // else another crawl may just have swept it
			return nil, errors.Join(err, os.RemoveAll(dir))
		}
	}
}

func lockFolder(dir string) (disk.File, error) {
	name := filepath.Join(dir, lockName)
	lock, err := disk.OS{}.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = lock.Lock(); err == nil {
		_, err = os.Stat(name)
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

// sweep removes the folders of crawls that have died, as far as it may.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		dir := filepath.Join(parent, entry.Name())
		if lock, err := lockFolder(dir); err == nil {
			_ = (&scratch{dir, lock}).remove()
		}
	}
}

func (s *scratch) remove() error {
	_ = os.RemoveAll(s.dir) // under the lock, which Windows will not remove yet
	return errors.Join(s.lock.Close(), os.RemoveAll(s.dir))
}

// A draft is a file in a scratch folder. Its errors are the store's.
type draft struct {
	store *store
	file  *os.File // nil until begin
	sum   hash.Hash
	size  int64
}

// begin makes the draft empty, and is a [skitter.Stream]'s Open.
func (d *draft) begin() (_ io.Writer, err error) {
	d.discard()
	d.sum, d.size = newChecksum(), 0
	d.file, err = os.OpenFile(filepath.Join(d.store.scratch.dir, rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, fs.FileMode(0o666)) //nolint:gosec // the umask decides
	return d, d.store.asStoreError(err)
}

func (d *draft) Write(p []byte) (int, error) {
	n, err := d.file.Write(p)
	d.sum.Write(p[:n])
	d.size += int64(n)
	return n, d.store.asStoreError(err)
}

func (d *draft) content() *io.SectionReader { return io.NewSectionReader(d.file, 0, d.size) }

func (d *draft) checksum() string { return hex.EncodeToString(d.sum.Sum(nil)) }

// discard removes the draft, unless the store has taken it.
func (d *draft) discard() {
	if d.file != nil {
		_ = d.file.Close()
		_ = os.Remove(d.file.Name()) // at worst it goes with its folder
		d.file = nil
	}
}

func newChecksum() hash.Hash { return md5.New() } //nolint:gosec // see the import
