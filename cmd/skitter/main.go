// Skitter runs spiders, and all that goes with them. See skitter --help.
package main

import (
	"github.com/skitter/skitter/cli"
	_ "github.com/skitter/skitter/plugin/browser"
	_ "github.com/skitter/skitter/plugin/chrome"
	_ "github.com/skitter/skitter/plugin/kafka"
	_ "github.com/skitter/skitter/plugin/mysql"
	_ "github.com/skitter/skitter/plugin/parquet"
	_ "github.com/skitter/skitter/plugin/postgres"
	_ "github.com/skitter/skitter/plugin/redis"
	_ "github.com/skitter/skitter/plugin/s3"
	_ "github.com/skitter/skitter/plugin/xlsx"
)

func main() { cli.Main(cli.Project{}) }
