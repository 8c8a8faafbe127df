package contract

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/skitter/skitter/internal/base/console"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	Seconds float64     `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	if test.Error != nil {
		c.Errors++
	} else if test.Failure != nil {
		c.Failures++
	}
}

// WriteJUnit writes a test suite for each spider, and a test case for each contract.
func WriteJUnit(w io.Writer, results []Result) error {
	var file junitFile
	var suite *junitSuite
	for _, r := range results {
		if suite == nil || suite.Name != r.Spider {
			suite = &junitSuite{Name: r.Spider}
			file.Suites = append(file.Suites, suite)
		}
		test := junitCase{Class: r.Spider + "." + r.Callback, Name: r.Method + " " + r.URL, Seconds: r.Seconds}
		if lines := r.Lines(); r.Error != "" {
			test.Error = &junitFault{lines[0], lines[0]}
		} else if lines != nil {
			test.Failure = &junitFault{lines[0], strings.Join(lines, "\n")}
		}
		suite.Cases = append(suite.Cases, test)
		suite.add(test)
		file.add(test)
	}
	text, err := xml.MarshalIndent(file, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(text)+"\n")
	}
	return err
}

// Lines says what went wrong, safely for a terminal.
func (r Result) Lines() (lines []string) {
	if r.Error != "" {
		return []string{console.Printable(r.Error)}
	}
	for _, f := range r.Failures {
		lines = append(lines, console.Printable(f.Term+": "+f.Message))
	}
	return lines
}
