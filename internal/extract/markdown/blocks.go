package markdown

import "strings"

// blocks writes finished blocks, inside whatever lists and quotations are open.
type blocks struct {
	text       strings.Builder
	containers []container
	tight      bool   // no blank line comes before the next block
	joiner     string // if set, all goes on one line, parted by this
}

// container is a list item or a quotation.
type container struct {
	marker  string
	started bool // a line has been written in it
}

// maxNesting is how many lists and quotations are indented inside each other.
const maxNesting = 16

// open starts a container, unless too many are open.
func (b *blocks) open(marker string) bool {
	if len(b.containers) == maxNesting {
		return false
	}
	b.containers = append(b.containers, container{marker: marker})
	return true
}

func (b *blocks) close() { b.containers = b.containers[:len(b.containers)-1] }

// inItem reports whether a list that opens now is nested in a list item that has text.
func (b *blocks) inItem() bool {
	last := len(b.containers) - 1
	return last >= 0 && last+1 < maxNesting && b.containers[last].started && b.containers[last].marker != "> "
}

func (b *blocks) addParagraph(lines []string) {
	if b.joiner == "" {
		b.add(strings.Join(lines, "  \n"))
		return
	}
	for _, text := range lines {
		if b.text.Len() > 0 {
			b.text.WriteString(b.joiner)
		}
		b.text.WriteString(text)
	}
}

func (b *blocks) addRule() {
	if len(b.containers) == 0 && b.text.Len() > 0 { // at the top, it would begin front matter
		b.add("---")
	}
}

func (b *blocks) add(block string) {
	if b.text.Len() > 0 {
		b.text.WriteByte('\n')
		if !b.tight || len(b.containers) == 0 || b.containers[len(b.containers)-1].started {
			b.indent(true)
			b.text.WriteByte('\n')
		}
	}
	b.tight = false
	for text := range strings.Lines(block) {
		b.indent(text == "\n")
		b.text.WriteString(text)
	}
}

// indent begins a line. A blank one starts no container, and has no spaces at its end.
func (b *blocks) indent(blank bool) {
	var prefix []byte
	for i := range b.containers {
		switch c := &b.containers[i]; {
		case !c.started && blank:
		case !c.started || c.marker == "> ":
			prefix, c.started = append(prefix, c.marker...), true
		default:
			prefix = append(prefix, "            "[:len(c.marker)]...)
		}
	}
	for blank && len(prefix) > 0 && prefix[len(prefix)-1] == ' ' {
		prefix = prefix[:len(prefix)-1]
	}
	b.text.Write(prefix)
}
