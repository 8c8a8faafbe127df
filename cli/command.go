package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/crawl"
	"github.com/skitter/skitter/internal/base/suggest"
)

// A Command is a subcommand that a project adds. It also takes the global flags, such as
// -s.
type Command struct {
	// Usage is the command's name followed by its arguments, as in "publish SPIDER [DAY]".
	// An argument in brackets is optional, and one that ends in "..." repeats. The number
	// of arguments is checked against it.
	Usage string
	// Help describes the command. Its first line is shown in the list of commands, and all
	// of it by the command's --help.
	Help string
	// Flags, if set, declares its flags. They are typed with two dashes.
	Flags func(*flag.FlagSet)
	// Run does the work. Its context ends at the first Ctrl-C. An error from a crawl
	// gives that crawl's exit status, and any other gives 1.
	Run func(ctx context.Context, in *Invocation) error
}

// An Invocation is one use of a [Command].
type Invocation struct {
	Args           []string
	Stdout, Stderr io.Writer
	// Dir is the project's folder, or "" if the program runs outside one.
	Dir string
	// Options give a crawl what skitter crawl would: the project's settings and
	// components, the environment, the global flags and the log.
	Options []crawl.Option

	app *app
}

// Spider returns a new spider of the project, in Go or from a rule file.
func (in *Invocation) Spider(name string) (skitter.Spider, error) {
	spiders, err := in.app.spidersNamed(name)
	if err != nil {
		return nil, withStatus(statusUsage, err)
	}
	return spiders[0].New(), nil
}

func (a *app) addOwnCommands(root *cobra.Command) error {
	for _, own := range a.project.Commands {
		words := strings.Fields(own.Usage)
		if len(words) == 0 || own.Run == nil {
			return fmt.Errorf("the project's command %q needs a Usage and a Run", own.Usage)
		}
		if slices.Contains(commandNames(root), words[0]) {
			return fmt.Errorf("there is a command %q already; give the project's own another name", words[0])
		}
		short, _, _ := strings.Cut(own.Help, "\n")
		cmd := &cobra.Command{
			Use: own.Usage, Short: short, Long: own.Help, Args: takes(words[1:]...),
			RunE: func(cmd *cobra.Command, args []string) error { return a.runOwn(cmd.Context(), own, args) },
		}
		if own.Flags != nil {
			flags := flag.NewFlagSet(words[0], flag.ContinueOnError)
			own.Flags(flags)
			var clash error
			flags.VisitAll(func(f *flag.Flag) {
				if global := root.PersistentFlags(); global.Lookup(f.Name) != nil || len(f.Name) == 1 && (f.Name == "h" || global.ShorthandLookup(f.Name) != nil) {
					clash = fmt.Errorf("the flag %q of the project's command %s is one that every command has; give it another name", f.Name, words[0])
				}
			})
			if clash != nil {
				return clash
			}
			cmd.Flags().AddGoFlagSet(flags)
		}
		root.AddCommand(cmd)
	}
	return nil
}

func (a *app) runOwn(ctx context.Context, own Command, args []string) error {
	opts, err := a.crawlOptions(nil)
	if err != nil {
		return err
	}
	in := &Invocation{Args: args, Stdout: a.stdout, Stderr: a.stderr, Options: slices.Clip(opts), app: a}
	if folder, _ := a.folder(); folder != nil {
		in.Dir = folder.Dir
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	interrupt := a.trapSignals(stop)
	defer interrupt.release()
	err = own.Run(ctx, in)
	if errors.Is(err, context.Canceled) {
		return cmp.Or(interrupt.explain(nil), err)
	}
	if _, hasStatus := errors.AsType[*exitError](err); hasStatus || errors.Is(err, crawl.ErrUsage) || errors.Is(err, crawl.ErrSystem) {
		return err
	}
	return interrupt.explain(withStatus(statusSpider, err))
}

func commandNames(root *cobra.Command) (names []string) {
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return names
}

// checkCommand fails on an unknown command, and suggests the nearest name.
func checkCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return nil
	}
	if names := commandNames(root); !slices.Contains(names, args[0]) {
		return fmt.Errorf("unknown command %q%s", args[0], cmp.Or(suggest.Hint(args[0], names), "; skitter --help lists them"))
	}
	return nil
}
