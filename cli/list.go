package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the project's spiders", Args: takes(), ValidArgsFunction: cobra.NoFileCompletions,
		Long: "List the project's spiders. If any is broken, the others are still listed, and the exit status is 2.",
		RunE: func(*cobra.Command, []string) error {
			spiders, err := a.spiders()
			if err != nil {
				return err
			}
			listed := spiders.List()
			var names, faults []string
			for _, spider := range listed {
				if spider.Error == "" {
					names = append(names, spider.Name)
				} else {
					faults = append(faults, spider.Error)
				}
			}
			if asJSON {
				err = a.printJSON(listed)
			} else {
				err = a.printLines(names)
			}
			if len(listed) == 0 && !asJSON {
				fmt.Fprintln(a.stderr, "The project has no spider yet; skitter genspider NAME URL makes one.")
			}
			if err == nil && len(faults) > 0 {
				err = errors.New(strings.Join(slices.Compact(faults), "\n"))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each spider's arguments")
	return cmd
}
