package redact

import (
	"strings"
	"testing"
)

func TestSecretsAreMasked(t *testing.T) {
	const secret = "Fake0123456789Fake0123456789"
	for _, form := range []string{
		"echo ghp_%", "sk-ant-%", `curl -H "Authorization: Bearer %"`, `"apiKey": "%"`, "TOKEN=% ./run", "--api-key %", "--password=%",
		"https://user:%@a.invalid/", "curl -u user:% a.invalid", "https://a.invalid/?key=%&x=1", "https://hooks.slack.com/services/%",
		`\"x-api-key: %\"`, `"--token", "%"`, "-----BEGIN PRIVATE KEY-----%%",
		"https://%@a.invalid/", "Bash(mysql -u root -p% shop)", "mysqldump -p'%'", "sshpass -p % ssh a.invalid",
	} {
		if got := Text(strings.ReplaceAll(form, "%", secret)); strings.Contains(got, secret) || !strings.Contains(got, Mask) {
			t.Errorf("%s gave %s", form, got)
		}
	}
}

func TestReferencesAndProseStay(t *testing.T) {
	for _, s := range []string{
		`curl -H "Authorization: Bearer $GITHUB_TOKEN"`, `"apiKey": "${env:ACME_KEY}"`, "send the token somewhere", "npm_config_user_agent_string",
		"ssh-keygen --key ./keys/deploy", "https://a.invalid:8443/@scope/name",
		"ssh://git@a.invalid/b", "a@b.invalid (http://c.invalid:8080)", "mysql -p shop --port=3306", `mysql -p"$PASSWORD"`, "mysql shop; mkdir -pv a",
	} {
		if got := Text(s); got != s {
			t.Errorf("%s became %s", s, got)
		}
	}
}

func TestField(t *testing.T) {
	for _, c := range []struct{ key, value, want string }{
		{"DB_PASSWORD", "hunter2", Mask},
		{"X-Api-Key", "abcd", Mask},
		{"DB_PASSWORD", "${DB_PASSWORD}", "${DB_PASSWORD}"},
		{"MAX_THINKING_TOKENS", "32000", "32000"},
		{"TOKEN_FILE", "token.txt", "token.txt"},
	} {
		if got := Field(c.key, c.value); got != c.want {
			t.Errorf("%s=%s gave %s", c.key, c.value, got)
		}
	}
}
