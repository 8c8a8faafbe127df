package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"
)

const defaultWidth = 80

// Interact reads commands from the terminal until exit or Ctrl-D. Ctrl-C drops the
// line, or the download in progress. Lines are kept in historyFile, unless that is "".
func (s *Shell) Interact(ctx context.Context, historyFile string) error {
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys{os.Stdin}, os.Stdout}, "skitter> ")
	prompt.History, prompt.AutoCompleteCallback = loadHistory(historyFile), complete
	s.measure(prompt)
	s.describePage()
	s.note(`Type a selector, "find TEXT" to have one suggested, or "help".`)
	for !s.done {
		line, err := readLine(prompt)
		if errors.Is(err, io.EOF) {
			s.note("")
			return nil
		} else if err != nil {
			return err
		}
		s.measure(prompt)
		command, stop := signal.NotifyContext(ctx, os.Interrupt)
		if err := s.Run(command, line); command.Err() != nil {
			s.note("")
		} else if err != nil {
			s.note("%v", err)
		}
		stop()
	}
	return nil
}

func (s *Shell) measure(prompt *term.Terminal) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 {
		width = defaultWidth
	}
	s.width = width
	_ = prompt.SetSize(width, height) // it fails only if the next write will
}

// readLine has the terminal raw only while a line is typed.
func readLine(prompt *term.Terminal) (string, error) {
	before, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	line, err := prompt.ReadLine()
	return line, errors.Join(err, term.Restore(int(os.Stdin.Fd()), before))
}

// keys turns Ctrl-C into Ctrl-E and Ctrl-U, which clear the line. Package term would
// otherwise treat it as the end of input.
type keys struct{ io.Reader }

func (k keys) Read(p []byte) (int, error) {
	n, err := k.Reader.Read(p[:max(len(p)/2, 1)])
	return copy(p, bytes.ReplaceAll(p[:n], []byte{3}, []byte{5, 21})), err
}

// complete finishes a command's name at Tab.
func complete(line string, position int, key rune) (string, int, bool) {
	if key != '\t' {
		return "", 0, false
	}
	var fitting []string
	for _, name := range commandNames() {
		if strings.HasPrefix(name, line) {
			fitting = append(fitting, name+" ")
		}
	}
	if len(fitting) != 1 {
		return line, position, true
	}
	return fitting[0], len(fitting[0]), true
}
