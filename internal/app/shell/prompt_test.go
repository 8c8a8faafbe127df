package shell

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/term"

	"github.com/skitter/skitter"
)

func typed(history, strokes string) (lines []string) {
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys{strings.NewReader(strokes)}, io.Discard}, "")
	prompt.History, prompt.AutoCompleteCallback = loadHistory(history), complete
	for {
		line, err := prompt.ReadLine()
		if err != nil {
			return lines
		}
		lines = append(lines, line)
	}
}

func TestKeysAndHistory(t *testing.T) {
	history := filepath.Join(t.TempDir(), "history")
	const up, ctrlC, secret = "\x1b[A", "\x03", "fetch https://ann:hunter2@shop.test"
	if got := typed(history, "dropped"+ctrlC+"h1\rfi\tLamp\r"+secret+"\r"); !slices.Equal(got, []string{"h1", "find Lamp", secret}) {
		t.Errorf("first session: %q", got)
	}
	if got := typed(history, up+"\r"+up+up+"\r"); !slices.Equal(got, []string{"find Lamp", "h1"}) {
		t.Errorf("second session: %q", got)
	}
}

func TestAPersonSeesAScreenfulOfHarmlessText(t *testing.T) {
	var out strings.Builder
	body := "<title>\x1b]0;x\a</title>" + strings.Repeat("<p>\x1b[2J"+strings.Repeat("long ", 50), 30)
	s := &Shell{Out: &out, Escape: true, width: 60, Load: func(context.Context, string, bool) (*skitter.Response, error) {
		return &skitter.Response{URL: "http://shop.test/", Status: 200, Body: []byte(body)}, nil
	}}
	if err := s.RunScript(t.Context(), strings.NewReader("fetch x\np\n")); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(out.String()) {
		if len([]rune(line)) > s.width {
			t.Errorf("too wide: %q", line)
		}
	}
	if text := out.String(); !strings.Contains(text, fmt.Sprint(resultsShown, "  <p>")) || !strings.Contains(text, "30 in all") {
		t.Errorf("got %s", text)
	}
	if err := s.RunScript(t.Context(), strings.NewReader("all\npage\nfind long\n")); err != nil || strings.ContainsAny(out.String(), "\x1b\a") {
		t.Errorf("%v: %q", err, out.String())
	}
}
