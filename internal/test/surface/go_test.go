package surface

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/skitter/skitter/internal/test/testenv"
)

// goLines describes the packages that a user can import.
func goLines(t *testing.T) (lines []string) {
	list := exec.Command("go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}}={{.Export}}{{end}}`, "./...")
	list.Dir, list.Stderr = testenv.Root(), os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		path, export, _ := strings.Cut(strings.TrimSpace(line), "=")
		if strings.Contains(path, "/internal") {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(export) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, "go "+path)
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) && name != "EmbeddedSource" { // whose comment says that it is not promised
				for _, fact := range describe(pkg.Scope().Lookup(name)) {
					lines = append(lines, "go "+pkg.Name()+"."+name+fact)
				}
			}
		}
	}
	return lines
}

func describe(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		if object.Name() == "Version" {
			return []string{" const"}
		}
		return []string{" const " + spell(object.Type()) + " = " + object.Val().ExactString()}
	case *types.TypeName:
		return append(describeType(object), methods(object.Type())...)
	}
	return []string{" " + spell(object.Type())}
}

// sealed are the interfaces that say that only skitter implements them, so they may gain methods.
var sealed = map[string]bool{"Crawler": true, "CookieJar": true, "Slot": true}

func describeType(name *types.TypeName) []string {
	switch underlying := name.Type().Underlying().(type) {
	case *types.Struct:
		facts := []string{" struct"}
		for i := range underlying.NumFields() {
			if field := underlying.Field(i); field.Exported() {
				fact := "." + field.Name() + " " + spell(field.Type())
				if key, _, _ := strings.Cut(reflect.StructTag(underlying.Tag(i)).Get("json"), ","); key != "" && key != "-" {
					fact += " json:" + key
				}
				facts = append(facts, fact)
			}
		}
		return facts
	case *types.Interface:
		if sealed[name.Name()] {
			return []string{" interface"}
		}
		return []string{fmt.Sprintf(" interface, methods: %d", underlying.NumMethods())}
	default:
		return []string{" type " + spell(underlying)}
	}
}

func methods(of types.Type) (facts []string) {
	ofValue := types.NewMethodSet(of)
	all := types.NewMethodSet(types.NewPointer(of))
	if types.IsInterface(of) {
		all = ofValue
	}
	for selection := range all.Methods() {
		// Selection.Node gives an internal type, and its comment says that it is not promised.
		if method := selection.Obj(); method.Exported() && !strings.Contains(method.Type().String(), "/internal/base/tree.") {
			receiver := " pointer "
			if ofValue.Lookup(nil, method.Name()) != nil {
				receiver = " value "
			}
			facts = append(facts, "."+method.Name()+receiver+spell(method.Type()))
		}
	}
	return facts
}

// spell leaves out the names of a function's parameters, which no caller depends on.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	var constraints, parameters, results []string
	for parameter := range signature.TypeParams().TypeParams() {
		constraints = append(constraints, parameter.String()+" "+spell(parameter.Constraint()))
	}
	for parameter := range signature.Params().Variables() {
		parameters = append(parameters, spell(parameter.Type()))
	}
	for result := range signature.Results().Variables() {
		results = append(results, spell(result.Type()))
	}
	if last := len(parameters) - 1; signature.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := "func"
	if len(constraints) > 0 {
		text += "[" + strings.Join(constraints, ", ") + "]"
	}
	return strings.TrimSpace(text + "(" + strings.Join(parameters, ", ") + ") " + strings.Join(results, ", "))
}
