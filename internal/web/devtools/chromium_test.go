package devtools_test

import (
	"net"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/skitter/skitter/internal/test/testenv"
	"github.com/skitter/skitter/internal/web/chromium"
	"github.com/skitter/skitter/internal/web/devtools"
)

func TestChromiumIsReachedByAHostName(t *testing.T) {
	path := testenv.Chromium(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	listener := free.Addr().String()
	_, port, _ := net.SplitHostPort(listener)
	free.Close()
	process, err := chromium.Start(path, []string{"--remote-debugging-port=" + port})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = process.Stop() }()

	address := &url.URL{Scheme: "http", Host: "chrome.test:" + port}
	conn, err := devtools.DialAt(t.Context(), address, listener)
	for deadline := time.Now().Add(2 * time.Minute); err != nil && strings.Contains(err.Error(), "refused") && time.Now().Before(deadline); {
		time.Sleep(20 * time.Millisecond)
		conn, err = devtools.DialAt(t.Context(), address, listener)
	}
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var version struct{ Product string }
	if err := conn.Browser().Call(t.Context(), "Browser.getVersion", nil, &version); err != nil || version.Product == "" {
		t.Errorf("%+v, %v", version, err)
	}
}
