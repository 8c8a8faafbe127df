// Package capped reads an input whole, up to a limit. A mistyped path may name a disk
// image or a device that never ends, and must give an error instead of filling memory.
package capped

import (
	"crypto/tls"
	"fmt"
	"io"
	"os"

	"github.com/skitter/skitter/internal/base/userfile"
)

// MaxCredential is the size of a file of certificates, keys or tokens. A bundle of
// all public authorities takes under 1 MiB.
const MaxCredential = 16 << 20

// Read returns all of from, which errors call name. The limit is a whole number of MiB.
func Read(from io.Reader, name string, limit int64) ([]byte, error) {
	tooLarge := func() error { return fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20) }
	if file, ok := from.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
			return nil, tooLarge()
		}
	}
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge()
	}
	return data, err
}

// Credential reads a file of certificates, keys or tokens. It is [Text] within [MaxCredential].
func Credential(path string) ([]byte, error) { return Text(path, MaxCredential) }

// Text reads a text file that a person named and saved: see [userfile.ExpandHome]
// and [userfile.UTF8].
func Text(path string, limit int64) ([]byte, error) {
	file, err := os.Open(userfile.ExpandHome(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := Read(file, path, limit)
	return userfile.UTF8(data), err
}

// KeyPair is [tls.LoadX509KeyPair] within the limit.
func KeyPair(certFile, keyFile string) (tls.Certificate, error) {
	cert, err := Credential(certFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := Credential(keyFile)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}
