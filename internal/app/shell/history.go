package shell

import (
	"os"
	"regexp"
	"strings"
)

const maxHistory = 1000 // lines

var passwordInURL = regexp.MustCompile(`://[^/\s]*:[^/\s]*@`)

// A history holds the lines that were typed, the oldest first. Errors of its file are
// ignored, since they only lose the history of other sessions.
type history struct {
	path  string
	lines []string
}

func loadHistory(path string) *history {
	text, _ := os.ReadFile(path)
	h := &history{path: path, lines: strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })}
	if len(h.lines) > maxHistory {
		h.lines = h.lines[len(h.lines)-maxHistory:]
		_ = os.WriteFile(path, []byte(strings.Join(h.lines, "\n")+"\n"), 0o600)
	}
	return h
}

func (h *history) Len() int { return len(h.lines) }

func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }

func (h *history) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if passwordInURL.MatchString(line) {
		return
	}
	if file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(line + "\n")
		_ = file.Close()
	}
}
