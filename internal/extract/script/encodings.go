package script

import (
	"crypto/md5"  //nolint:gosec // for the IDs and signatures that sites use
	"crypto/sha1" //nolint:gosec // as above
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"html"
	"strings"

	"go.starlark.net/starlark"
)

func htmlModule() *module {
	return &module{name: "html", members: methods{"escape": stringFunction(html.EscapeString), "unescape": stringFunction(html.UnescapeString)}.values()}
}

func base64Module() *module {
	encoder := func(e *base64.Encoding) function {
		return func(c call) (starlark.Value, error) {
			data, err := c.bytesToEncode()
			if err != nil {
				return nil, err
			}
			return c.made(starlark.String(e.EncodeToString(data)))
		}
	}
	return &module{name: "base64", members: methods{
		"b64encode": encoder(base64.StdEncoding), "urlsafe_b64encode": encoder(base64.URLEncoding),
		"b64decode": decodeBase64, "urlsafe_b64decode": decodeBase64,
	}.values()}
}

// bytesToEncode reads the one argument. Encoding a secret's placeholder would silently give a wrong result.
func (c call) bytesToEncode() ([]byte, error) {
	var text string
	err := c.unpack("string", &text)
	if strings.Contains(text, SecretPrefix) {
		err = c.errorf("a script cannot read a secret argument, but only put it in a request; give the argument already encoded")
	}
	return []byte(text), err
}

// hexDigest is the one method of what hashlib's functions return.
const hexDigest = "hexdigest"

func hashModule() *module {
	hasher := func(newHash func() hash.Hash) function {
		return func(c call) (starlark.Value, error) {
			data, err := c.bytesToEncode()
			if err != nil {
				return nil, err
			}
			h := newHash()
			h.Write(data)
			digest := starlark.String(hex.EncodeToString(h.Sum(nil)))
			members := methods{hexDigest: func(c call) (starlark.Value, error) { return digest, c.unpack() }}
			return &module{name: c.name, members: members.values()}, c.spend(1, tableSize)
		}
	}
	return &module{name: "hashlib", members: methods{
		"md5": hasher(md5.New), "sha1": hasher(sha1.New), "sha256": hasher(sha256.New), "sha512": hasher(sha512.New),
	}.values()}
}

// decodeBase64 reads either alphabet, with or without padding.
func decodeBase64(c call) (starlark.Value, error) {
	var text string
	if err := c.unpack("string", &text); err != nil {
		return nil, err
	}
	decoded, err := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(text))
	if err != nil {
		return nil, c.errorf("%w", err)
	}
	return c.made(starlark.String(decoded))
}
