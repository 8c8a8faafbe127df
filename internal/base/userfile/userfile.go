// Package userfile handles the files that a person names and saves: a path that
// starts with ~, and text that starts with a byte order mark. It opens no file.
package userfile

import (
	"bytes"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ExpandHome replaces a leading ~ or ~name with that user's home folder. A shell
// does not do so inside NAME=~/path, nor in a file. As in a shell, a path whose
// user is unknown stays as it is.
func ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if !ok {
		return path
	}
	name := rest
	if end := strings.IndexAny(rest, "/"+string(filepath.Separator)); end >= 0 {
		name = rest[:end]
	}
	home, err := homeOf(name)
	if err != nil {
		return path
	}
	return home + rest[len(name):]
}

func homeOf(name string) (string, error) {
	find := func() (*user.User, error) { return user.Lookup(name) }
	if name == "" {
		if home, err := os.UserHomeDir(); err == nil {
			return home, nil
		}
		find = user.Current // a service may run without $HOME
	}
	account, err := find()
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// UTF8 removes a byte order mark from data, and converts it to UTF-8 if the mark
// says UTF-16, as Notepad's and PowerShell's files do. Other bytes are unchanged,
// so the caller can still refuse text that is not UTF-8.
func UTF8(data []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	return bytes.TrimPrefix(text, []byte("\uFEFF")) // a second mark, left by a conversion
}
