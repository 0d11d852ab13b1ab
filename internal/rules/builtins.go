package rules

import (
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/doorseal/doorseal/internal/text"
)

// allowed lists the built-in functions that a rule may call. It is an allowlist
// because some harmless-looking ones, such as json.match_schema, can open files.
const allowed = "eq assign equal neq lt lte gt gte plus minus mul div rem and or internal.member_2 internal.member_3 " +
	"internal.template_string internal.print print abs ceil floor round count sum product max min sort union intersection " +
	"concat contains startswith endswith indexof indexof_n lower upper replace split sprintf substring format_int to_number " +
	"trim trim_* strings.any_* strings.count strings.replace_n strings.reverse is_* type_name walk array.* object.* " +
	"regex.* glob.* semver.* json.marshal json.unmarshal json.is_valid base64.* hex.* urlquery.* net.cidr_contains net.cidr_is_valid"

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := &ast.Capabilities{
		Features:       []string{ast.FeatureRegoV1, ast.FeatureKeywordsInRefs, ast.FeatureTemplateStrings},
		FutureKeywords: []string{"in", "every", "contains", "if"},
		AllowNet:       []string{},
	}
	for _, builtin := range ast.DefaultBuiltins {
		if text.MatchAny(allowed, builtin.Name) {
			c.Builtins = append(c.Builtins, builtin)
		}
	}
	return c
})
