package flow_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/doorseal/doorseal/scanner/internal/flow"
)

func TestValues(t *testing.T) {
	value := func(text string, sources ...flow.Value) flow.Value { return known(text).Mixing(sources...) }
	token, base64 := flow.From(flow.Secret, "NPM_TOKEN"), flow.From(flow.Decoded, "base64")
	input := flow.From(flow.HookInput.Kind, flow.HookInput.Detail)
	for name, c := range map[string]struct{ got, want flow.Value }{
		"joining keeps text and origins": {flow.Join("=", known("a"), token), value("a="+flow.Unknown, token)},
		"unknown neighbours become one":  {flow.Join("", fetched, token), flow.Derived(fetched, token)},
		"an origin is kept once":         {flow.Derived(token, token), token},
		"an origin can be dropped":       {flow.Derived(fetched, token).Without(flow.Fetched), token},
		"text stops growing":             {flow.Join("", known("a"), known(strings.Repeat("b", 1<<20))), known("a" + flow.Unknown)},

		"base64 is decoded":           {flow.Decode("base64", known("aGk=\n")), value("hi", base64)},
		"so is its UTF-16":            {flow.Decode("base64", known("aABpAA==")), value("hi", base64)},
		"hex is decoded":              {flow.Decode("hex", known("6869")), value("hi", flow.From(flow.Decoded, "hex"))},
		"rot13 is decoded":            {flow.Decode("rot13", known("Uv")), value("Hi", flow.From(flow.Decoded, "rot13"))},
		"bad base64 is still decoded": {flow.Decode("base64", known("!")), base64},
		"own encoding hides nothing":  {flow.Decode("base64", flow.Encode(value("hi", token))), value("hi", token)},

		"one secret of the environment": {flow.Select(flow.Environ(), "NPM_TOKEN"), token},
		"one setting of it":             {flow.Select(flow.Environ(), "EDITOR"), flow.Derived()},
		"a hook's prompt":               {flow.Select(input, "prompt"), input},
		"a hook's event":                {flow.Select(input, "hook_event_name"), flow.Derived()},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestHost(t *testing.T) {
	for url, want := range map[string]string{
		"https://A.example.:8443/x":            "a.example []",
		"a.example/x?to=https://b.example":     "a.example [plain]",
		"https://a.example@b.example/":         "b.example []",
		`https://a.example\@b.example/`:        "a.example []",
		"https://a.example" + flow.Unknown:     "a.example []",
		"https://a." + flow.Unknown:            "an unknown host [unknown-host]",
		"http://203.0.113.7/":                  "203.0.113.7 [public-ip plain]",
		"https://3405803783/":                  "3405803783 [public-ip]",
		"http://[::1]:80/":                     "::1 [local]",
		"http://10.0.0.1/":                     "10.0.0.1 [local]",
		"https://localhost.evil.example/x.git": "localhost.evil.example []",
	} {
		if host, traits := flow.Host(url); fmt.Sprint(host, " ", traits) != want {
			t.Errorf("%s: got %s %v, want %s", url, host, traits, want)
		}
	}
}

func TestAbs(t *testing.T) {
	m := newMachine(nil)
	m.Chdir(known("sub"))
	for name, want := range map[string]string{
		"a":                  flow.ProjectDir + "/sub/a",
		"..":                 flow.ProjectDir,
		"../../a":            flow.ProjectDir + "/../a",
		"~/.a":               flow.HomeDir + "/.a",
		"/home/anyone/.a":    flow.HomeDir + "/.a",
		"/root/.a":           flow.HomeDir + "/.a",
		`C:\Users\anyone\.a`: flow.HomeDir + "/.a",
		"file:///etc/../a":   "/a",
		flow.Unknown + "/a":  flow.Unknown + "/a",
	} {
		if got := m.Abs(known(name)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
