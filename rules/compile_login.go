package rules

import (
	"net/url"
	"strconv"
)

func (c *compiler) compileLogin(n *node) *login {
	if n == nil {
		return nil
	}
	o := c.object(n, loginShape)
	l := &login{
		at: n, url: c.url(n, o["url"], c.inURL), form: c.query(object{"css": o["css"]}, input{}), values: url.Values{},
		expect: c.loneQuery(o["expect"], input{}),
	}
	for _, sign := range members(o["expired"]) {
		if status, err := strconv.Atoi(sign.Text); err != nil {
			l.expired = append(l.expired, c.loneQuery(sign, input{}))
		} else if l.expiredStatuses = append(l.expiredStatuses, status); status < 400 || status > 599 {
			c.refuse(sign, "a status that shows an expired login is from 400 to 599, such as 401")
		}
	}
	for name, member := range c.formValues(o["form"], c.text) {
		value, _ := c.text(member)
		l.values.Add(name, value)
	}
	if l.render = c.rendering(o["render"], nil); l.render != nil {
		c.oneOf(o, "render", "form")
		c.oneOf(o, "render", "css")
		if l.expect == nil {
			c.refuse(n, "a login with render needs expect, something that the page shows once it has worked")
		}
	} else if o["form"] == nil {
		c.refuse(n, "login needs form, with a value for each field that a person would type")
	}
	for _, a := range c.arguments {
		if a.secret {
			l.secrets = append(l.secrets, c.values[a.name])
		}
	}
	return l
}
