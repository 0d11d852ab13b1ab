package rules

import (
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// allowed lists the built-in functions that a rule may call. It is an allowlist
// because some harmless-looking ones, such as json.match_schema, can open files. It has no
// patterns, so that a new OPA adds nothing unread, and nothing that makes much from little,
// such as numbers.range, unless [limitTexts] bounds it.
const allowed = "eq assign equal neq lt lte gt gte plus minus mul div rem and or internal.member_2 internal.member_3 " +
	"internal.template_string internal.print print abs ceil floor round count sum product max min sort union intersection " +
	"concat contains startswith endswith indexof indexof_n lower upper replace split sprintf substring format_int to_number " +
	"trim trim_left trim_right trim_prefix trim_suffix trim_space strings.any_prefix_match strings.any_suffix_match strings.count " +
	"strings.replace_n strings.reverse is_array is_boolean is_null is_number is_object is_set is_string type_name walk " +
	"array.concat array.flatten array.reverse array.slice object.filter object.get object.keys object.remove object.subset " +
	"object.union object.union_n regex.match regex.is_valid regex.find_n regex.find_all_string_submatch_n regex.replace regex.split " +
	"glob.match glob.quote_meta semver.compare semver.is_valid json.marshal json.unmarshal json.is_valid base64.encode base64.decode " +
	"base64.is_valid hex.encode hex.decode urlquery.encode urlquery.decode net.cidr_contains net.cidr_is_valid"

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	limitTexts() // nothing is evaluated before this has run
	c := &ast.Capabilities{
		Features:       []string{ast.FeatureRegoV1, ast.FeatureKeywordsInRefs, ast.FeatureTemplateStrings},
		FutureKeywords: []string{"in", "every", "contains", "if"},
		AllowNet:       []string{},
	}
	for name := range strings.FieldsSeq(allowed) {
		c.Builtins = append(c.Builtins, ast.BuiltinMap[name])
	}
	return c
})
