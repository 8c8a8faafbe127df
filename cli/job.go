package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/base/suggest"
	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

func (a *app) jobCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "job",
		Short: "Look into a stored job, even while it runs",
		Long:  "Look into a stored job. JOB is what the crawl had as JOBDIR, or its REDIS_URL with ?job=NAME.\nOnly pause, resume and delete change anything, and all are safe beside a running crawl.",
		Args:  cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return fmt.Errorf("job has no command %q%s (see skitter job --help)", args[0], suggest.Hint(args[0], names))
		},
	}
	cmd.AddCommand(a.jobStatusCommand(), a.jobFailedCommand(), a.jobWhyCommand(), a.jobExportCommand(), a.jobReportCommand())
	cmd.AddCommand(a.jobSteeringCommands()...)
	return cmd
}

// A storedJob is the job that a command was given, set to the run that was asked for.
type storedJob struct {
	job.View
	*job.Overview
}

// onJob makes read the work of cmd, whose first argument is JOB.
func onJob(cmd *cobra.Command, read func(j storedJob, args []string) error) *cobra.Command {
	run := cmd.Flags().Int("run", 0, "the run's `NUMBER` (default: the latest)")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		view, err := job.OpenView(args[0])
		if err != nil {
			return jobError(err)
		}
		overview, err := view.Status(*run)
		if err == nil {
			err = read(storedJob{view, overview}, args[1:])
		}
		return jobError(errors.Join(err, view.Close()))
	}
	return cmd
}

func jobError(err error) error {
	_, hasStatus := errors.AsType[*exitError](err)
	if _, refused := errors.AsType[*job.RefusedError](err); hasStatus || refused || errors.Is(err, feed.ErrRefused) {
		return err
	}
	return withStatus(statusSystem, err)
}

// writeRow writes one labelled line, unless text is empty.
func writeRow(w io.Writer, label, text string) {
	if text != "" {
		fmt.Fprintf(w, "  %-9s %s\n", label, console.Printable(text))
	}
}
