package mcpserver

import (
	"maps"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/doorman/doorman/discovery/risk"
	"github.com/doorman/doorman/internal/identity"
	"github.com/doorman/doorman/registry"
	"github.com/doorman/doorman/registry/gate"
	"github.com/doorman/doorman/registry/manifest"
)

// schemaOf describes a type's JSON. Like the SDK, it panics on a type that has none.
func schemaOf[T any]() *jsonschema.Schema {
	text := &jsonschema.Schema{Type: "string"}
	textOrNull := &jsonschema.Schema{Types: []string{"null", "string"}}
	object := &jsonschema.Schema{Type: "object"}
	severity := &jsonschema.Schema{Type: "string"}
	for s := risk.None; s <= risk.Critical; s++ {
		severity.Enum = append(severity.Enum, s.String())
	}
	// These types write their own JSON, which reflection cannot see.
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[risk.Severity]():     severity,
		reflect.TypeFor[identity.Identity](): text,
		reflect.TypeFor[manifest.Tier]():     text,
		reflect.TypeFor[gate.Verdict]():      text,
		reflect.TypeFor[registry.Band]():     textOrNull,
		reflect.TypeFor[registry.Reason]():   textOrNull,
		reflect.TypeFor[registry.Text]():     textOrNull,
		reflect.TypeFor[manifest.Manifest](): {Type: "array", Items: object},
		reflect.TypeFor[jsontext.Value]():    object,
		reflect.TypeFor[any]():               object,
	}})
	if err != nil {
		panic(err)
	}
	return schema
}

// inputSchema gives each argument one type, since several model providers refuse a list of them.
func inputSchema[T any]() *jsonschema.Schema {
	schema := schemaOf[T]()
	for _, argument := range schema.Properties {
		if n := len(argument.Types); n > 0 {
			argument.Type = argument.Types[n-1] // the first is "null"
			argument.Types = nil
		}
	}
	return schema
}

// outputSchema adds the members that fit puts in every answer.
func outputSchema[T any]() *jsonschema.Schema {
	schema := schemaOf[T]()
	maps.Copy(schema.Properties, schemaOf[preface]().Properties)
	return schema
}
