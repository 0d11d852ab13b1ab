package egress

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doorseal/doorseal/internal/hint"
	"github.com/doorseal/doorseal/internal/redact"
	"github.com/doorseal/doorseal/internal/text"
)

// remintAfter is how long a command's output is used before the command runs again.
const remintAfter = 5 * time.Minute

// A Credential is a secret that the guest can use at one host, and never sees.
type Credential struct {
	// Name is the variable that holds Placeholder inside.
	Name, Placeholder string
	// Command, if there is one, prints the secret.
	Command string
	// Secret returns the real value. Several requests may call it at once.
	Secret func(context.Context) (string, error)

	host           target
	methods, paths []string
	lifetime       time.Duration
	born           time.Time
}

// NewPlaceholder returns a value that stands for a secret, and is worth nothing by itself.
func NewPlaceholder() string { return "doorseal-placeholder-" + rand.Text() }

// ParseCredential reads NAME=HOST[:PORT], then any of ",method=M", ",path=/P" and ",ttl=D", and last
// ",command=C". Without a command, the secret is the variable NAME.
func ParseCredential(spec string, getenv func(string) string) (*Credential, error) {
	spec, command, minted := strings.Cut(spec, ",command=")
	options := strings.Split(spec, ",")
	name, host, _ := strings.Cut(options[0], "=")
	to, err := parseTarget(host, 443)
	// What stands here by mistake may be the secret, so it is not quoted.
	if err != nil || name == "" || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return nil, errors.New("a credential starts with NAME=HOST, a variable and one host, as in GH_TOKEN=api.github.com")
	}
	c := &Credential{Name: name, Placeholder: NewPlaceholder(), Command: command, host: to, born: time.Now()}
	for _, option := range options[1:] {
		key, value, _ := strings.Cut(option, "=")
		switch lifetime, _ := time.ParseDuration(value); {
		case key == "method" && value != "":
			c.methods = append(c.methods, strings.ToUpper(value))
		case key == "path" && strings.HasPrefix(value, "/") && !strings.Contains(value, "*"):
			c.paths = append(c.paths, strings.TrimSuffix(value, "/"))
		case key == "ttl" && lifetime > 0:
			c.lifetime = lifetime
		default:
			return nil, fmt.Errorf("credential %s: %q is not like method=GET, path=/repos/me or ttl=30m", name, option)
		}
	}
	if minted {
		c.Secret = (&minter{command: command}).secret
		return c, nil
	}
	c.Secret = func(context.Context) (string, error) {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return value, nil
		}
		return "", hint.With(fmt.Errorf("%s is not set", name), `export it, or add ",command=COMMAND" to the credential`)
	}
	return c, nil
}

// covers returns a denial unless the credential may be used for the request.
func (c *Credential) covers(r *http.Request) error {
	// Wall time, unlike the monotonic clock, goes on while a laptop sleeps.
	if c.lifetime > 0 && time.Since(c.born.Round(0)) > c.lifetime {
		return &denial{"credential-expired", fmt.Sprintf("%s expired after %v: its ttl= in --credential sets that", c.Name, c.lifetime)}
	}
	if c.methods != nil && (!slices.Contains(c.methods, r.Method) || overridesMethod(r)) {
		return &denial{"credential-scope", fmt.Sprintf("%s is only for %s: method= in --credential widens that", c.Name, strings.Join(c.methods, ", "))}
	}
	// Servers differ in how they read these, so a path with one could lead anywhere.
	plain := !strings.ContainsAny(r.URL.Path, `\;%`) && !slices.Contains(strings.Split(r.URL.Path, "/"), "..")
	under := func(prefix string) bool { return plain && strings.HasPrefix(r.URL.EscapedPath()+"/", prefix+"/") }
	if c.paths != nil && !slices.ContainsFunc(c.paths, under) {
		return &denial{"credential-scope", fmt.Sprintf("%s is only for %s: path= in --credential widens that", c.Name, strings.Join(c.paths, ", "))}
	}
	return nil
}

func overridesMethod(r *http.Request) bool {
	return r.URL.Query().Has("_method") ||
		r.Header.Get("X-Http-Method-Override")+r.Header.Get("X-Http-Method")+r.Header.Get("X-Method-Override") != ""
}

// A minter runs the user's command on the host.
type minter struct {
	command string

	mutex  sync.Mutex
	value  string
	minted time.Time
}

func (m *minter) secret(ctx context.Context) (string, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if time.Since(m.minted) < remintAfter {
		return m.value, nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", m.command)
	cmd.Dir, cmd.WaitDelay = "/", time.Second // in the project, a tool might act on the project's config
	out, err := cmd.Output()
	value := strings.TrimSpace(string(out))
	if err == nil && (value == "" || strings.ContainsAny(value, "\r\n")) {
		err = errors.New("it must print one line")
	}
	// A hint reaches the user, and never the guest.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = hint.With(err, "it said: "+text.Clip(redact.Text(strings.Join(strings.Fields(string(exit.Stderr)), " ")), 300))
	}
	if err != nil {
		return "", fmt.Errorf("its command failed: %w", err)
	}
	m.value, m.minted = value, time.Now().Round(0)
	return value, nil
}
