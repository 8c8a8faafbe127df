package faulty_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/skitter/skitter/internal/base/disk"
	"github.com/skitter/skitter/internal/base/disk/faulty"
)

func TestAPowerCutUndoesWhatWasNotSynced(t *testing.T) {
	for _, test := range []struct {
		failing   string
		keepNames bool
		want      string
	}{
		{"nothing", false, "new"},
		{"write .file.skitter-tmp", true, "old"},
		{"sync .file.skitter-tmp", true, "old"},
		{"rename .file.skitter-tmp", true, "old"},
		{"sync folder 001", false, "old"},
		{"sync folder 001", true, "new"},
	} {
		t.Run(test.failing, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "file")
			if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
				t.Fatal(err)
			}
			fs := faulty.New(func(operation string) error {
				if operation == test.failing {
					return syscall.EIO
				}
				return nil
			})
			err := disk.Replace(fs, path, 0o600, func(w io.Writer) error {
				_, err := io.WriteString(w, "new")
				return err
			})
			if errors.Is(err, syscall.EIO) == (test.failing == "nothing") {
				t.Errorf("Replace returned %v", err)
			}
			file, err := fs.OpenFile(path, os.O_RDWR, 0)
			if err != nil {
				t.Fatal(err)
			}
			_, err = file.WriteAt([]byte("never synced"), 0)
			if err := errors.Join(err, file.Close(), fs.CutPower(test.keepNames)); err != nil {
				t.Fatal(err)
			}
			if got, _ := os.ReadFile(path); string(got) != test.want {
				t.Errorf("the file holds %q, want %q", got, test.want)
			}
		})
	}
}
