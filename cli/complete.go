package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
)

func (a *app) completeGlobalFlags(root *cobra.Command) {
	completeFlag(root, "loglevel", choices("DEBUG", "INFO", "WARNING", "ERROR"))
	completeFlag(root, "set", func(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, directive := completeSettings(cmd, nil, prefix)
		for i := range names {
			names[i] += "="
		}
		return names, directive | cobra.ShellCompDirectiveNoSpace
	})
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, complete); err != nil {
		panic(err) // the command has no such flag
	}
}

func choices(names ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)
}

func completeSettings(_ *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	for _, entry := range crawl.DefaultSettings().All() {
		names = append(names, entry.Name)
	}
	return completeFrom(names, given, strings.ToUpper(prefix))
}

// completeArguments offers the arguments of the spiders that are named on the line so far.
func (a *app) completeArguments(cmd *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if flag := cmd.Flags().Lookup("spider"); flag != nil {
		given = []string{flag.Value.String()}
	}
	spiders, _ := a.spidersNamed(given...)
	var names []string
	for _, spider := range spiders {
		arguments, _ := crawl.Arguments(spider.New())
		for _, arg := range arguments {
			names = append(names, arg.Name+"=")
		}
	}
	offers, directive := completeFrom(names, nil, prefix)
	return offers, directive | cobra.ShellCompDirectiveNoSpace
}

func (a *app) completeCallbacks(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	if spiders, err := a.spidersNamed(cmd.Flag("spider").Value.String()); err == nil {
		names = skitter.Bind(spiders[0].New()).Callbacks()
	}
	return completeFrom(names, nil, prefix)
}

func (a *app) completeSpiders(_ *cobra.Command, given []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	all, _ := a.spiders()
	return completeFrom(all.Names(), given, prefix)
}

// completeFrom offers the names that begin with prefix and have not been given.
func completeFrom(names, given []string, prefix string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, name := range names {
		if strings.HasPrefix(name, prefix) && !slices.Contains(given, name) {
			offers = append(offers, name)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
