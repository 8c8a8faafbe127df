package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/app/ops"
	"github.com/skitter/skitter/internal/base/console"
	"github.com/skitter/skitter/internal/job"
)

const failedPage = 1000

func (a *app) jobFailedCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "failed JOB", Short: "List the requests that failed or gave an invalid item", Args: takes("JOB"),
		Long: "List the requests that failed or gave an invalid item, one to a line: the URL, the fate and\nthe reason, with tabs between.",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each")
	return onJob(cmd, func(j *ops.Run, _ []string) error {
		if j.Run.TrimmedRequests {
			fmt.Fprintln(a.stderr, "The list may be short:", trimmed(j.Run)+".")
		}
		for after := int64(0); ; {
			page, err := j.Failed(after, failedPage)
			if err != nil {
				return err
			}
			for _, r := range page.Requests {
				if asJSON {
					err = a.printJSON(r)
				} else {
					_, err = io.WriteString(a.stdout, failureLine(r))
				}
				if err != nil {
					return err
				}
			}
			if page.Next == 0 {
				return nil
			}
			after = page.Next
		}
	})
}

func failureLine(r job.RequestRecord) string {
	kind, reason := string(r.Fate), r.Reason
	if r.Fate == skitter.FateDone {
		var reasons []string
		for _, drop := range r.Drops {
			if drop.Invalid {
				reasons = append(reasons, drop.Reason)
			}
		}
		kind, reason = "invalid_item", reasons[0]
		if len(reasons) > 1 {
			reason += fmt.Sprintf(" (and %d more)", len(reasons)-1)
		}
	}
	return strings.Join([]string{console.Printable(r.URL), console.Printable(kind), console.Printable(reason)}, "\t") + "\n"
}
