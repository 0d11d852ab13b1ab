// Command doorseal-osv audits lockfiles with osv-scanner's library, for "doorseal scan --vulns".
// It is a program of its own because that library would double the time that the gate takes to start.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/google/osv-scanner/v2/pkg/osvscanner"

	"github.com/doorseal/doorseal/internal/advisory"
	"github.com/doorseal/doorseal/internal/advisory/audit"
)

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func serve() error {
	var request audit.Request
	if len(os.Args) > 1 || json.NewDecoder(os.Stdin).Decode(&request) != nil {
		return errors.New(`doorseal-osv is run by doorseal: use "doorseal scan --vulns"`)
	}
	if request.Schema != audit.Schema {
		return errors.New("it is from another release than doorseal")
	}
	index, err := advisory.Open()
	if err != nil {
		return err
	}
	defer index.Close()
	osvscanner.SetLogger(slog.DiscardHandler)
	reports, err := auditAll(index, request.Lockfiles)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(audit.Response{Schema: audit.Schema, Reports: reports})
}
