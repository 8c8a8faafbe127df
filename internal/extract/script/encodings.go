package script

import (
	"encoding/base64"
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
			if len(c.args) > 0 && strings.Contains(asString(c.args[0]), SecretPrefix) {
				return nil, c.errorf("a script cannot read a secret argument, but only put it in a request; give the argument already encoded")
			}
			return stringFunction(func(text string) string { return e.EncodeToString([]byte(text)) })(c)
		}
	}
	return &module{name: "base64", members: methods{
		"b64encode": encoder(base64.StdEncoding), "urlsafe_b64encode": encoder(base64.URLEncoding),
		"b64decode": decodeBase64, "urlsafe_b64decode": decodeBase64,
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
