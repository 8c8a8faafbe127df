package userfile

import (
	"os/user"
	"testing"
)

func TestExpandHome(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	t.Setenv("USERPROFILE", "/home/ann")
	cases := map[string]string{
		"~": "/home/ann", "~/jobs/": "/home/ann/jobs/", "": "", "a/~/b": "a/~/b", "./~": "./~", "~$book.xlsx": "~$book.xlsx",
	}
	if me, err := user.Current(); err == nil {
		cases["~"+me.Username+"/jobs"] = me.HomeDir + "/jobs"
	}
	for path, want := range cases {
		if got := ExpandHome(path); got != want {
			t.Errorf("%q is %q, want %q", path, got, want)
		}
	}
}

func TestUTF8(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "é": "é", "\uFEFFé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "caf\xe9": "caf\xe9", "\uFEFFcaf\xe9": "caf\xe9",
	} {
		if got := string(UTF8([]byte(saved))); got != want {
			t.Errorf("%q is %q, want %q", saved, got, want)
		}
	}
}
