package ui_test

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

const token = "a-token-for-tests"

// serve starts the built command's server with a token, in an empty folder, and returns its URL.
func serve(t *testing.T, flags ...string) string {
	t.Helper()
	var log bytes.Buffer
	cmd := exec.Command(testenv.Binary(t), append([]string{"serve", "--addr", "127.0.0.1:0", "--data", "data"}, flags...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = t.TempDir(), append(os.Environ(), "SKITTER_TOKEN="+token), &log
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill()
		}
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("the server's log:\n%s", &log)
		}
	})
	url, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal("the server did not start")
	}
	return strings.TrimSpace(url)
}

func site(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

type object = map[string]any

// An answer has the keys that these tests read, of any route.
type answer struct {
	Code       int `json:"-"`
	ID         string
	Text       string
	Message    string
	Kinds      []string
	Callback   string
	Items      []json.RawMessage
	Requests   []struct{ URL, Callback string }
	Errors     []string
	Unfollowed int
}

func send(t *testing.T, method, url string, body object) (a answer) {
	t.Helper()
	text, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(text))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&a); err != nil {
		t.Fatal(err)
	}
	a.Code = response.StatusCode
	return a
}

// create sends what must make something, and returns its id.
func create(t *testing.T, method, url string, body object) string {
	t.Helper()
	made := send(t, method, url, body)
	if made.Code != http.StatusCreated {
		t.Fatalf("%s %s: %d %s", method, url, made.Code, made.Message)
	}
	return made.ID
}
