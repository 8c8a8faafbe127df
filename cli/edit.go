package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter/internal/app/desktop"
	"github.com/skitter/skitter/internal/app/project"
	"github.com/skitter/skitter/internal/base/suggest"
)

func (a *app) editCommand() *cobra.Command {
	return &cobra.Command{
		Use: "edit SPIDER", Short: "Open a spider in your editor", Args: takes("SPIDER"),
		Long: "Open a spider in $VISUAL or $EDITOR, even one that is broken. A rule file is checked afterwards.",
		ValidArgsFunction: func(_ *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			_, names, _ := spiderSources()
			return completeFrom(names, given, prefix)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			sources, names, err := spiderSources()
			if err != nil {
				return err
			}
			if sources[args[0]] == "" {
				return fmt.Errorf("no file has a spider %q%s", args[0], cmp.Or(suggest.Hint(args[0], names), "; skitter list shows the names"))
			}
			return openEditor(sources[args[0]])
		},
	}
}

func spiderSources() (sources map[string]string, names []string, err error) {
	folder, err := project.Find(".")
	if err == nil {
		sources, err = folder.Sources()
	}
	return sources, slices.Sorted(maps.Keys(sources)), err
}

func openEditor(path string) error {
	if err := desktop.Edit(path); err != nil || !project.IsRuleFile(path) {
		return withStatus(statusSystem, err)
	}
	return project.LoadSpider(path).Err
}
