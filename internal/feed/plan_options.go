package feed

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed/format"
	"github.com/skitter/skitter/internal/web/remote"
	"github.com/skitter/skitter/settings"
)

// inherit fills in the options that the feed leaves to the settings.
func (p *plan) inherit(s *settings.Settings) {
	p.Encoding = cmp.Or(p.Encoding, s.String("FEED_EXPORT_ENCODING"))
	p.Indent = max(cmp.Or(p.Indent, s.Int("FEED_EXPORT_INDENT")), 0)
	if p.kind != toStdout && p.kind != toDevice {
		p.BatchItemCount = max(cmp.Or(p.BatchItemCount, s.Int("FEED_EXPORT_BATCH_ITEM_COUNT")), 0)
	} else {
		p.BatchItemCount = 0
	}
	if p.StoreEmpty == nil {
		p.StoreEmpty = new(s.Bool("FEED_STORE_EMPTY"))
	}
	if len(p.Fields) == 0 {
		p.Fields = nil
		for _, name := range s.Strings("FEED_EXPORT_FIELDS") {
			p.Fields = append(p.Fields, skitter.FeedField{Name: name})
		}
	}
}

func (p *plan) takesFiles() bool { return p.kind <= toStore }

func (p *plan) checkParameters() error {
	if p.kind == toUserSink {
		return nil
	}
	rest := parameter.ReplaceAllString(p.target, "0")
	batched := strings.Contains(p.target, "%(batch_id)") || strings.Contains(p.target, "%(batch_time)")
	switch {
	case strings.Contains(rest, "%("):
		return errors.New("a parameter is written like %(name)s or %(batch_id)05d")
	case batched && !p.takesFiles():
		return errors.New("only a file's name can hold a batch's parameters")
	case !batched && p.takesFiles() && p.BatchItemCount > 0:
		return errors.New("batches need a name each; put %(batch_id)d or %(batch_time)s in it")
	case p.kind >= toStore:
		_, err := remote.ParseURL(rest)
		return err
	}
	return nil
}

func (p *plan) checkFields() error {
	seen := map[string]bool{}
	for _, name := range p.fieldNames() {
		if name == "" {
			return errors.New("one of its fields has no name")
		}
		if seen[name] {
			return fmt.Errorf("it has two fields named %q; rename one", name)
		}
		seen[name] = true
	}
	return nil
}

// fieldNames returns the output's fields, or nil if any may come.
func (p *plan) fieldNames() (names []string) {
	if p.Fields != nil && p.IDField != "" {
		names = append(names, p.IDField)
	}
	for _, field := range p.Fields {
		names = append(names, cmp.Or(field.As, field.Name))
	}
	return names
}

const maxIndent = 16

func (p *plan) chooseFormat() (err error) {
	if !p.takesFiles() {
		if p.Encoder != nil || p.Format != "" && p.Format != "json" {
			return errors.New("it takes items, not files; leave out the format")
		}
		return nil
	}
	if p.Indent > maxIndent {
		return fmt.Errorf("an indent is %d spaces at most", maxIndent)
	}
	name := p.target
	if p.kind == toStore {
		name, _, _ = strings.Cut(name, "?")
	}
	ext, compression := extensions(name)
	switch compression = strings.ToLower(cmp.Or(p.Compression, compression, "none")); compression {
	case "gz", "gzip":
		p.Compression = "gzip"
	case "zst", "zstd":
		p.Compression = "zstd"
	case "none":
		p.Compression = "none"
	default:
		return fmt.Errorf("no compression %q; use gzip (.gz) or zstd (.zst)", compression)
	}
	if p.Encoder == nil {
		if ext == "" && p.kind != toFile && p.kind != toStore {
			ext = "jsonl"
		}
		if p.Format == "" && ext == "" {
			return errors.New("its name does not say the format; end it in .jsonl, .json, .csv or .xml, or add one as in NAME:csv")
		}
		if p.Format, err = findFormat(cmp.Or(p.Format, ext)); err != nil {
			return err
		}
		if p.Format == "tsv" {
			p.Format, p.CSV.Delimiter = "csv", cmp.Or(p.CSV.Delimiter, '\t')
		}
		if p.Format == markdownFormat {
			p.whole = writeDocuments
			return p.checkDocuments()
		}
		if plugin, ok := formats.find(p.Format); ok {
			p.whole = plugin.format
			return nil
		}
	}
	p.codec, err = format.New(p.Feed)
	return err
}
