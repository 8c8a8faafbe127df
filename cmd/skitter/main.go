// Skitter runs spiders, and all that goes with them. See skitter --help.
package main

import (
	"github.com/skitter/skitter/cli"
)

func main() { cli.Main(cli.Project{}) }
