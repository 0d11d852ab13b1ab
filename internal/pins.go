//go:build pins

// Package internal keeps modules in go.mod until their code lands.
package internal

import (
	_ "github.com/google/osv-scalibr/enricher/vulnmatch/osvlocal"
	_ "github.com/google/osv-scalibr/extractor/filesystem/language/javascript/packagelockjson"
	_ "github.com/google/osv-scanner/v2/pkg/osvscanner"
	_ "github.com/modelcontextprotocol/go-sdk/mcp"
	_ "pgregory.net/rapid"
)
