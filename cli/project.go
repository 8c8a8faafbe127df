package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/skitter/skitter/internal/app/project"
	builtin "github.com/skitter/skitter/internal/builtin/spider"
)

// folder returns the project that the command runs in, or nil.
func (a *app) folder() (*project.Project, error) {
	if a.standalone {
		return nil, nil
	}
	folder, err := project.Find(".")
	if errors.Is(err, project.ErrNone) {
		return nil, nil
	}
	return folder, err
}

// spiders returns the project's. A program with spiders of its own needs no folder.
func (a *app) spiders() (project.Spiders, error) {
	folder, err := project.Find(".")
	if err != nil && (!errors.Is(err, project.ErrNone) || len(a.project.Spiders) == 0) {
		return nil, err
	}
	return folder.Spiders(a.project.Spiders...)
}

// spidersNamed returns a spider for each name: the project's, or else that of the
// rule file at that path.
func (a *app) spidersNamed(names ...string) ([]project.Spider, error) {
	all, allErr := a.spiders()
	var chosen []project.Spider
	for _, name := range names {
		spider, err := all.Named(name)
		if build := builtin.Find(name); build != nil && spider.Name == "" && (allErr == nil || errors.Is(allErr, project.ErrNone)) {
			spider, err = project.Spider{Name: name, New: build}, nil
		} else if spider.Name == "" && project.IsRuleFile(name) {
			if _, missing := os.Stat(name); missing == nil || allErr != nil {
				spider = project.LoadSpider(name)
				err = spider.Err
			}
		} else if allErr != nil {
			err = allErr
		}
		if err != nil {
			return nil, err
		}
		for _, earlier := range chosen {
			if earlier.Name == spider.Name {
				return nil, fmt.Errorf("the spider %q is named twice", spider.Name)
			}
		}
		chosen = append(chosen, spider)
	}
	return chosen, nil
}
