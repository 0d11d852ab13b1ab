// Package redact keeps secrets out of reports and locks.
package redact

import (
	"regexp"
	"strings"
	"sync"

	"github.com/doorseal/doorseal/internal/text"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

var tokenStarts = []string{
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "pypi-", "sk-ant-", "sk-proj-", "sk-",
	"sk_live_", "rk_live_", "sk_test_", "rk_test_", "xoxa-", "xoxb-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "AKIA", "ASIA",
	"AIza", "hf_", "ya29.", "eyJ", "dckr_pat_", "sbp_", "lin_api_", "ntn_", "figd_", "tvly-", "gsk_", "xai-", "pplx-",
}

// tokens matches secrets that announce themselves. The group is the part that is kept.
var tokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(` + strings.ReplaceAll(strings.Join(tokenStarts, "|"), ".", `\.`) + `)[\w.-]{16,}`)
})

// placed matches secrets known by where they stand. The first group is kept.
var placed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(` +
		`(?:bearer|basic|token) +|` +
		`(?:token|secret|passw(?:or)?d|passphrase|[_-]pass|[_-]pwd|key|[_-]pat|credentials?|auth|authorization|cookie|signature|[?&]sig)` +
		`\\?["']?(?: *[:=] *|["'], *)\\?["']?(?:bearer +|basic +|token +)?|` +
		`--[\w-]*(?:token|secret|password|key) +["']?|` +
		`hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|api\.telegram\.org/bot` +
		`)([^\s"'\\&,;<>(){}\[\]|]{6,})`)
})

var userinfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^/\s:@"']*:)[^\s@/"'$]+(@)|((?:\s-u|--user) *["']?[^\s:"']+:)[^\s@/"'$]+([@\s"']|$)`)
})

// bare matches a token that is all of a URL's user, and the password flag of programs that give it no name.
var bare = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://)[\w-]{20,}(@)|(\b(?:mysql|mariadb)[\w-]*(?: [^|;&]*?)? -p["']?|\bsshpass -p *["']?)[^\s"'$;|&)]+`)
})

// Text masks the secrets in s. References to secrets, such as ${TOKEN}, stay.
func Text(s string) string {
	if len(s) < 12 {
		return s
	}
	if i := strings.Index(s, "PRIVATE KEY-----"); i >= 0 && len(s) > i+40 {
		s = s[:i+len("PRIVATE KEY-----")] + Mask
	}
	if hasLongWord(s) && text.ContainsAny(s, tokenStarts...) {
		s = tokens().ReplaceAllStringFunc(s, func(match string) string {
			if !strings.ContainsAny(match, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") && strings.ContainsAny(match[5:], "_-") {
				return match // a name such as npm_config_user_agent
			}
			return tokens().FindStringSubmatch(match)[1] + Mask
		})
	}
	if strings.Contains(s, ":") && (strings.Contains(s, "@") || strings.Contains(s, "-u")) {
		s = userinfo().ReplaceAllString(s, "${1}${3}"+Mask+"${2}${4}")
	}
	if text.MatchAny("*://*@* *mysql*-p* *mariadb*-p* *sshpass*", s) {
		s = bare().ReplaceAllString(s, "${1}${3}"+Mask+"${2}")
	}
	if mentionsSecret(strings.ToLower(s)) {
		s = placed().ReplaceAllStringFunc(s, func(match string) string {
			parts := placed().FindStringSubmatch(match)
			prose := strings.HasSuffix(parts[1], " ") && !strings.ContainsAny(parts[1], ":=-") && !strings.ContainsAny(parts[2], "0123456789")
			if prose || !Literal(parts[2]) {
				return match
			}
			return parts[1] + Mask
		})
	}
	return s
}

// Field masks a value whose key is known: wholly if the key names a credential.
func Field(key, value string) string {
	if SecretName(key) && len(value) >= 4 && Literal(value) {
		return Mask
	}
	return Text(value)
}

// SecretName reports whether a variable, header or key is named like a credential.
func SecretName(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	if !text.ContainsAny(name, "token", "secret", "pass", "pwd", "key", "_pat", "credential", "auth", "cookie") ||
		text.MatchAny("*tokens *_path *_file *_dir *_url *_uri *_host *_name *_type *_env *_var *public* *helper *_limit *_count *_budget *_usage", name) {
		return false
	}
	return text.MatchAny("*token token_* *_token_* *secret* *password* *passwd* *passphrase* *_pass *_pwd *apikey* *api_key* "+
		"*access_key* *private_key* *_key *_pat *credential* *authorization *_auth *cookie", name)
}

// Literal reports whether a credential field holds the secret itself, and not
// an expansion, a path or a URL.
func Literal(value string) bool {
	return value != "" && !strings.ContainsAny(value, "$`%{") && !strings.Contains(value, "://") && !strings.Contains(value, Mask) &&
		!text.MatchAny("/* ./* ~* !* @* process.env* os.* true false", value)
}

// hasLongWord and mentionsSecret spare most texts the cost of compiling the patterns.
func hasLongWord(s string) bool {
	run := 0
	for _, c := range []byte(s) {
		if c == '_' || c == '-' || c == '.' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' {
			if run++; run >= 19 {
				return true
			}
		} else {
			run = 0
		}
	}
	return false
}

func mentionsSecret(lower string) bool {
	return text.ContainsAny(lower, "bearer", "basic", "token", "secret", "pass", "pwd", "key", "_pat", "-pat", "credential",
		"auth", "cookie", "signature", "?sig", "&sig", "slack.com", "discord", "telegram")
}
