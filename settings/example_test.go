package settings_test

import (
	"fmt"
	"time"

	"github.com/skitter/skitter/settings"
)

func Example() {
	s := settings.New(settings.Definition{Name: "DOWNLOAD_DELAY", Default: time.Second, Help: "The gap between requests to a host."})
	if err := s.SetMap(map[string]any{"DOWNLOAD_DELAY": "0.5", "DOWNLOAD_DELEY": "2"}, settings.CommandLine); err != nil {
		fmt.Println(err)
	}
	fmt.Println(s.Duration("DOWNLOAD_DELAY"), "from the", s.Source("DOWNLOAD_DELAY"))

	_, err := s.Check()
	fmt.Println(err)
	// Output:
	// 500ms from the command line
	// command line settings: unknown setting DOWNLOAD_DELEY; did you mean DOWNLOAD_DELAY?
}

func ExampleSettings_Decode() {
	s := settings.New(settings.Definition{Name: "ITEM_PIPELINES", Default: map[string]any{"validate": 100, "images": 200}})
	if err := s.Set("ITEM_PIPELINES", `{"prices": 300, "images": null}`, settings.Spider); err != nil {
		fmt.Println(err)
	}
	var orders map[string]int
	err := s.Decode("ITEM_PIPELINES", &orders)
	fmt.Println(orders, err)
	// Output: map[prices:300 validate:100] <nil>
}
