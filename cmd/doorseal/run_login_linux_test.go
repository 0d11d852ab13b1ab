package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/doorseal/doorseal/internal/testenv"
	"github.com/doorseal/doorseal/internal/testenv/agents"
	"github.com/doorseal/doorseal/internal/testenv/sandboxtest"
)

// jwt is signed with text that editAndSearch looks for.
func jwt(expires time.Time) string {
	claims := fmt.Sprintf(`{"exp": %d, "email": "user@example.invalid", "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}`, expires.Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".real-secret"
}

// An issuer is a token endpoint in front of a model.
type issuer struct {
	agents.Model
	access string

	mutex     sync.Mutex
	refreshes []string
}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/accounts/check"): // Codex asks where the account lives
		fmt.Fprint(w, `{"accounts": [{"id": "a", "workspace_backend_origin": "https://chatgpt.com", "account_routing_override": "NO_CONSTRAINT"}]}`)
	case strings.HasSuffix(path, "/token"):
		i.refresh(w, r)
	case path != "/tokeninfo" && (!strings.HasPrefix(path, "/v1internal:") || strings.HasSuffix(path, "Content")):
		i.Model.ServeHTTP(w, r)
	case r.Header.Get("Authorization") != "Bearer "+i.access:
		w.WriteHeader(http.StatusUnauthorized)
	default: // Gemini CLI asks about its token and its plan
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"expires_in": 7200, "scope": "all", "currentTier": {"id": "free-tier"}, "cloudaicompanionProject": "p"}`)
	}
}

func (i *issuer) refresh(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() // it leaves JSON unread
	var body map[string]any
	_ = json.NewDecoder(r.Body).Decode(&body) // the test compares what it holds
	delete(body, "scope")                     // to leave it out is to ask for the same again (RFC 6749, section 6)
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.refreshes = append(i.refreshes, fmt.Sprintln(r.Method, r.Host, r.URL.Path, r.Header.Get("Content-Type"), r.PostForm, body))
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"access_token": %q, "refresh_token": "real-secret-next", "expires_in": 7200, "scope": "user:inference user:profile"}`, i.access)
}

// take returns the refreshes since the last call.
func (i *issuer) take() []string {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	refreshes := i.refreshes
	i.refreshes = nil
	return refreshes
}

// The real agent is the reference: for the request that refreshes its login, and for the file that results.
func TestLoginsAreRefreshedOnTheHost(t *testing.T) {
	if !agents.Isolated(t) {
		return
	}
	testenv.Tool(t, "bwrap")
	expired := jwt(time.Now().Add(-time.Hour))
	for name, home := range map[string]map[string]string{
		"claude": {".claude/.credentials.json": `{"claudeAiOauth": {"accessToken": "real-secret-old", "refreshToken": "real-secret-first", "expiresAt": 1000,
			"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}`},
		"codex": {
			".codex/auth.json": fmt.Sprintf(`{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z",
				"tokens": {"id_token": %q, "access_token": %[1]q, "refresh_token": "real-secret-first", "account_id": "a"}}`, expired),
			".codex/config.toml": "model = 'mock'\n[features]\nenable_request_compression = false\nplugins = false\n",
		},
		"gemini": {
			".gemini/oauth_creds.json":     `{"access_token": "real-secret-old", "refresh_token": "real-secret-first", "id_token": "real-secret-id", "token_type": "Bearer", "expiry_date": 1000}`,
			".gemini/google_accounts.json": `{"active": "user@example.invalid", "old": []}`,
			".gemini/settings.json": `{"model": {"name": "gemini-2.5-flash"}, "security": {"auth": {"selectedType": "oauth-personal"}, "folderTrust": {"enabled": false}},
				"privacy": {"usageStatisticsEnabled": false}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			agent := realAgents[name]
			service := &issuer{Model: agents.Model{Calls: []agents.Call{agent.call}}, access: jwt(time.Now().Add(2 * time.Hour))}
			o := newOffice(t, t.TempDir(), service, home)
			if out := o.run("container", agents.Done, append([]string{name}, agent.args...)...); name == "gemini" && strings.Contains(out, "doorseal: denied") {
				t.Errorf("an ordinary run was denied something:\n%s", out)
			}
			ours := service.take()
			if keys := slices.Compact(slices.Clone(service.Keys())); len(ours) != 1 || !slices.Equal(keys, []string{service.access}) {
				t.Fatalf("after the refreshes %q, the model saw the keys %q", ours, keys)
			}
			if results := service.Results(); len(results) != 1 || !strings.Contains(results[0].Text, "keys=0.") {
				t.Errorf("the search for tokens gave %v", results)
			}

			outside := func() []string {
				cmd := exec.CommandContext(t.Context(), testenv.Tool(t, name), agent.args...)
				cmd.Dir, cmd.Env = o.project, append(o.env, "NODE_EXTRA_CA_CERTS="+o.ca, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "TMPDIR="+t.TempDir())
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("outside the sandbox: %v\n%s", err, out)
				}
				return service.take()
			}
			service.SetCalls(nil)
			if again := outside(); again != nil {
				t.Errorf("the agent did not accept the refreshed file, and asked %q", again)
			}
			for file, content := range home {
				sandboxtest.Must(t, os.WriteFile(filepath.Join(o.home, file), []byte(content), 0o600))
			}
			if theirs := outside(); len(theirs) == 0 || theirs[0] != ours[0] {
				t.Errorf("doorseal refreshes with %q, and the agent with %q", ours, theirs)
			}
		})
	}
}
