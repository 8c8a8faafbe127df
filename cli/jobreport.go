package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter/internal/app/ops"
	"github.com/skitter/skitter/internal/base/disk"
)

func (a *app) jobReportCommand() *cobra.Command {
	var asJSON bool
	var path string
	cmd := &cobra.Command{
		Use: "report JOB", Short: "Write a report on a run, as one HTML page or as JSON", Args: takes("JOB"),
		Long: `Write a report on a run: its outcome, fill rates beside the last good run's, throughput,
fates, hosts, errors and sample items. It goes to standard output unless -O names a file.`,
		Example: "  skitter job report job -O report.html\n  skitter job report job --run 3 --json",
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().StringVarP(&path, "overwrite-output", "O", "", "replace `FILE` with the report: a name that ends in .html or .json")
	cmd.MarkFlagsMutuallyExclusive("json", "overwrite-output")
	return onJob(cmd, func(j *ops.Run, _ []string) error {
		if err := disk.CheckOutput(path, ".html", ".json"); err != nil {
			return withStatus(statusUsage, err)
		}
		r, err := j.Report()
		switch {
		case err != nil:
			return err
		case path != "":
			return r.Save(path, a.stdout)
		case asJSON:
			return r.WriteJSON(a.stdout)
		case a.console.StdoutIsTerminal():
			return withStatus(statusUsage, errors.New("the report is an HTML page; add -O report.html, or --json"))
		}
		return r.WriteHTML(a.stdout)
	})
}
