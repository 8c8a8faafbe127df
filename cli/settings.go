package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/skitter/skitter/internal/console"
	"github.com/skitter/skitter/internal/suggest"
	"github.com/skitter/skitter/settings"
)

type shownSetting struct {
	Name    string   `json:"name"`
	Value   any      `json:"value"`
	Source  string   `json:"source"`
	Help    string   `json:"help"`
	Choices []string `json:"choices,omitempty"`
}

func (a *app) settingsCommand() *cobra.Command {
	var get string
	var asJSON bool
	cmd := &cobra.Command{
		Use: "settings [NAME...]", Short: "Show settings, each with where its value came from", Args: takes("[NAME...]"),
		RunE: func(_ *cobra.Command, names []string) error {
			s, err := a.settings()
			if err != nil {
				return err
			}
			if _, err := s.Check(); err != nil {
				return err
			}
			if get != "" {
				names = []string{get}
			}
			shown, err := chooseSettings(s, names)
			switch {
			case err != nil:
				return err
			case asJSON:
				return a.printJSON(shown)
			case get != "":
				return a.printLines([]string{settingText(shown[0].Value)})
			}
			table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			for _, setting := range shown {
				fmt.Fprintf(table, "%s\t%s\t%s\n", setting.Name, setting.Source, console.Printable(settingText(setting.Value)))
			}
			return withStatus(statusSystem, table.Flush())
		},
	}
	cmd.Flags().StringVar(&get, "get", "", "print only the value of `NAME`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each setting's help")
	return cmd
}

// chooseSettings returns those named, or all.
func chooseSettings(s *settings.Settings, names []string) ([]shownSetting, error) {
	var all, chosen []shownSetting
	var known []string
	for _, entry := range s.All() {
		if d, ok := entry.Value.(time.Duration); ok {
			entry.Value = d.Seconds()
		}
		all = append(all, shownSetting{entry.Name, entry.Value, entry.Priority.String(), entry.Help, entry.Choices})
		known = append(known, entry.Name)
	}
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		i := slices.Index(known, strings.ToUpper(name))
		if i < 0 {
			return nil, fmt.Errorf("no setting %s%s", name, suggest.Hint(strings.ToUpper(name), known))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// settingText writes a value as -s would take it.
func settingText(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // settings hold only what encodes
	return string(encoded)
}
