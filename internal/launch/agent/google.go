package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// codeAssistCalls are those that Gemini CLI makes, less the one that changes the account's settings.
const codeAssistCalls = "loadCodeAssist onboardUser generateContent streamGenerateContent countTokens " +
	"listExperiments retrieveUserQuota fetchAdminControls getCodeAssistGlobalUserSetting recordCodeAssistMetrics"

// googleLogin is the login of the Gemini CLI that program names.
func googleLogin(path, program string) *login {
	return &login{
		path: path, endpoint: "https://oauth2.googleapis.com/token", form: true,
		client: func() (string, string, error) { return geminiClient(program) },
		read: func(file document) (string, time.Time, document) {
			number, _ := file["expiry_date"].(json.Number)
			milliseconds, _ := number.Int64()
			return file.text("access_token"), time.UnixMilli(milliseconds), file.only("refresh_token")
		},
		write: func(file document, fresh tokens) {
			fresh.update(file)
			file["expiry_date"] = time.Now().UnixMilli() + fresh.Seconds*1000
		},
	}
}

func useGoogleLogin(l *Launch, login *login, stored func(variable string) string) error {
	accounts, err := l.load(l.folder + "/google_accounts.json")
	if err != nil {
		return err
	}
	// The token is good for all of Google Cloud, so it goes to Code Assist alone.
	paths := ",path=/v1internal/operations"
	for call := range strings.FieldsSeq(codeAssistCalls) {
		paths += ",path=/v1internal:" + call
	}
	api, err := l.add("GOOGLE_LOGIN", "https://cloudcode-pa.googleapis.com", paths, login.secret)
	// At every start, Gemini CLI asks whether the token was revoked.
	check, checkErr := l.add("GOOGLE_LOGIN", "https://oauth2.googleapis.com", ",path=/tokeninfo", login.secret)
	if err = errors.Join(err, checkErr); err != nil {
		return err
	}
	check.Placeholder = api.Placeholder
	for _, variable := range []string{"GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"} { // a company's licence needs one
		if project := cmp.Or(l.home.Getenv(variable), stored(variable)); project != "" {
			l.Env = append(l.Env, variable+"="+project)
		}
	}
	return errors.Join(
		// With no end and no refresh token, it never tries to refresh.
		l.store(".gemini/oauth_creds.json", document{"access_token": api.Placeholder, "token_type": "Bearer"}),
		// With no account's name, it would ask a third host for one.
		l.store(".gemini/google_accounts.json", document{"active": cmp.Or(accounts.text("active"), "your Google account"), "old": []string{}}))
}

// geminiClient reads the OAuth client's id and secret from the installed program's scripts.
func geminiClient(program string) (id, secret string, err error) {
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", "", err
	}
	dir := filepath.Dir(path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", "", err
	}
	declared := regexp.MustCompile(`OAUTH_CLIENT_ID = "([\w.-]+\.googleusercontent\.com)";\s*\w+ OAUTH_CLIENT_SECRET = "([\w-]+)"`)
	for _, entry := range entries {
		if !entry.Type().IsRegular() || filepath.Ext(entry.Name()) != ".js" {
			continue
		}
		script, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return "", "", err
		}
		if match := declared.FindSubmatch(script); match != nil {
			return string(match[1]), string(match[2]), nil
		}
	}
	return "", "", errors.New("the scripts in " + dir + " do not name Gemini CLI's OAuth client")
}
