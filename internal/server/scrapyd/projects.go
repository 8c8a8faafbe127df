package scrapyd

import "github.com/skitter/skitter/internal/base/errkind"

func (a *API) listProjects(*call) (fields, error) {
	names, err := a.Projects.Names()
	return fields{"projects": names}, err
}

func (a *API) listVersions(c *call) (fields, error) {
	versions, err := a.Projects.Versions(c.Context(), c.values.Get("project"))
	names := []string{}
	for _, v := range versions {
		names = append(names, v.Name)
	}
	return fields{"versions": names}, err
}

func (a *API) listSpiders(c *call) (fields, error) {
	v, err := a.Projects.Find(c.Context(), c.values.Get("project"), c.values.Get("_version"))
	names := []string{}
	for _, spider := range v.Spiders {
		names = append(names, spider.Name)
	}
	return fields{"spiders": names}, err
}

func (a *API) addVersion(c *call) (fields, error) {
	if c.egg == nil {
		return nil, errkind.Invalid.Errorf("'egg' parameter is required")
	}
	v, err := a.Projects.Add(c.Context(), c.values.Get("project"), c.values.Get("version"), c.egg)
	return fields{"project": v.Project, "version": v.Name, "spiders": len(v.Spiders)}, err
}

func (a *API) deleteVersion(c *call) (fields, error) {
	return nil, a.Projects.Delete(c.values.Get("project"), c.values.Get("version"))
}

func (a *API) deleteProject(c *call) (fields, error) {
	return nil, a.Projects.Delete(c.values.Get("project"), "")
}
