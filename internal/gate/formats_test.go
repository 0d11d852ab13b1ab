package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	burntsushi "github.com/BurntSushi/toml"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/doorseal/doorseal/internal/doc"
	"github.com/doorseal/doorseal/internal/fspath"
	"github.com/doorseal/doorseal/scanner/fact"
)

// A format is read and written by libraries, so that the properties do not rest on the code that they test.
type format struct {
	readings  func(string) ([]doc.Reading, error)
	unmarshal func([]byte, any) error
	marshal   func(any) ([]byte, error)
	// restyle writes the same document in another way.
	restyle func(*rapid.T, []byte) ([]byte, error)
}

func formatOf(name string) *format {
	switch fspath.Ext(name) {
	case ".json", ".jsonc", ".code-workspace":
		return &format{doc.JSON, unmarshalJSONC, json.Marshal, restyleJSON}
	case ".yaml", ".yml":
		return &format{doc.YAML, yaml.Unmarshal, yaml.Marshal, restyleYAML}
	case ".toml":
		return &format{doc.TOML, burntsushi.Unmarshal, burntsushi.Marshal, restyleTOML}
	}
	return nil
}

func (f *format) read(data []byte) (value any, err error) {
	err = f.unmarshal(data, &value)
	return value, err
}

// isConfig picks the documents that have one meaning, and are not sealed as a script or as a skill's file.
func isConfig(s subject) bool {
	f := formatOf(s.path)
	if f == nil || s.has(func(f fact.Fact) bool { return f.Kind == fact.Script || f.Name == "skill file" || f.Name == "import" }) {
		return false
	}
	readings, _ := f.readings(string(s.data))
	value, err := f.read(s.data)
	return err == nil && value != nil && len(readings) == 1
}

func unmarshalJSONC(data []byte, into any) error {
	plain, err := hujson.Standardize(slices.Concat(data, []byte("\n")))
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(plain))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func restyleJSON(t *rapid.T, data []byte) ([]byte, error) {
	if rapid.Bool().Draw(t, "by encoding/json") {
		var value any
		if err := unmarshalJSONC(data, &value); err != nil {
			return nil, err
		}
		if indent := rapid.SampledFrom([]string{"", "\t", "    "}).Draw(t, "indent"); indent != "" {
			return json.MarshalIndent(value, "", indent)
		}
		return json.Marshal(value)
	}
	root, err := hujson.Parse(slices.Concat(data, []byte("\n")))
	if err != nil {
		return nil, err
	}
	filler := rapid.SampledFrom([]string{"", " ", "\n\t", "/* a note */", " // \"a\": [note},\n"})
	for v := range root.All() {
		// A last value with something after it gets a trailing comma.
		v.BeforeExtra, v.AfterExtra = hujson.Extra(filler.Draw(t, "before")), hujson.Extra(filler.Draw(t, "after"))
		switch inner := v.Value.(type) {
		case *hujson.Object:
			inner.Members = rapid.Permutation(inner.Members).Draw(t, "order")
		case hujson.Literal:
			if inner.Kind() == '"' && rapid.Bool().Draw(t, "escaped") {
				v.Value = escaped(inner.String())
			}
		}
	}
	return root.Pack(), nil
}

func escaped(s string) hujson.Literal {
	literal := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(s)) {
		literal = fmt.Appendf(literal, `\u%04X`, unit)
	}
	return append(literal, '"')
}

func restyleYAML(t *rapid.T, data []byte) ([]byte, error) {
	return rewriteYAML(t, data, rapid.Bool().Draw(t, "comments"))
}

func rewriteYAML(t *rapid.T, data []byte, comments bool) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(rapid.IntRange(2, 8).Draw(t, "indent"))
	err := errors.Join(encoder.Encode(restyledNode(t, root.Content[0], comments)), encoder.Close())
	return out.Bytes(), err
}

// restyledNode returns a copy with aliases spelled out, and with comments or else with some flow style.
func restyledNode(t *rapid.T, n *yaml.Node, comments bool) *yaml.Node {
	if n.Alias != nil {
		n = n.Alias
	}
	styled := &yaml.Node{Kind: n.Kind, Tag: n.Tag, Value: n.Value}
	switch {
	case n.Tag == "!!str":
		styled.Style = rapid.SampledFrom([]yaml.Style{0, yaml.DoubleQuotedStyle, yaml.SingleQuotedStyle}).Draw(t, "quotes")
	case n.Tag == "!!null":
		styled.Value = rapid.SampledFrom([]string{"null", "~"}).Draw(t, "null")
	case n.Kind != yaml.ScalarNode && !comments && rapid.Bool().Draw(t, "flow"):
		styled.Style = yaml.FlowStyle
	}
	for _, child := range n.Content {
		styled.Content = append(styled.Content, restyledNode(t, child, comments))
	}
	if n.Kind == yaml.MappingNode {
		pairs := rapid.Permutation(slices.Collect(slices.Chunk(styled.Content, 2))).Draw(t, "order")
		if styled.Content = slices.Concat(pairs...); comments && len(pairs) > 0 {
			styled.Content[0].HeadComment = "a: note"
		}
	}
	return styled
}

func restyleTOML(t *rapid.T, data []byte) ([]byte, error) {
	var value any
	if err := burntsushi.Unmarshal(data, &value); err != nil {
		return nil, err
	}
	out := bytes.NewBufferString(strings.Repeat("# a = 'note'\n", rapid.IntRange(0, 1).Draw(t, "comments")))
	var err error
	if flip := rapid.Bool(); flip.Draw(t, "by BurntSushi") {
		err = burntsushi.NewEncoder(out).Encode(value)
	} else {
		err = toml.NewEncoder(out).SetTablesInline(flip.Draw(t, "inline")).SetArraysMultiline(flip.Draw(t, "multiline")).
			SetIndentTables(flip.Draw(t, "indent")).Encode(value)
	}
	return out.Bytes(), err
}
