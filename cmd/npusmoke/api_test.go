package main

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/npusmoke/npusmoke/reports"
)

const (
	apiBaseline = "testdata/api.txt"
	apiModule   = "github.com/npusmoke/npusmoke/"
)

// TestExportedAPI fails when an exported name, a flag or a JSON field is gone or has changed. Additions pass.
func TestExportedAPI(t *testing.T) {
	g := NewWithT(t)
	history, err := reports.SummarizeRuns(t.TempDir(), 0)
	g.Expect(err).NotTo(HaveOccurred())
	current := slices.Concat( // the other commands answer with exported types
		describeFlags(newRootCommand()), describeJSON("list --json ", reflect.TypeFor[listing]()), describeJSON("history --json ", reflect.TypeOf(history)))
	for _, pkg := range importablePackages(g) {
		current = append(current, describePackage(pkg)...)
	}
	slices.Sort(current)
	if os.Getenv("NPUSMOKE_UPDATE_API") != "" {
		g.Expect(os.WriteFile(apiBaseline, []byte(strings.Join(current, "\n")+"\n"), 0o644)).To(Succeed())
	}
	baseline, err := os.ReadFile(apiBaseline)
	g.Expect(err).NotTo(HaveOccurred())
	for promised := range strings.SplitSeq(strings.TrimSpace(string(baseline)), "\n") {
		if !slices.Contains(current, promised) {
			t.Errorf("gone or changed: %s", promised)
		}
	}
	if t.Failed() {
		t.Log("Released names must stay as they are. If these were never released, run `make api`.")
	}
}

func describeFlags(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		lines = append(lines, fmt.Sprintf("%s --%s %s", cmd.CommandPath(), flag.Name, flag.Value.Type()))
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.CommandPath(), flag.Shorthand, flag.Name))
		}
	})
	for _, sub := range cmd.Commands() {
		lines = append(lines, describeFlags(sub)...)
	}
	return lines
}

func describeJSON(path string, t reflect.Type) (lines []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return describeJSON(path, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name := jsonName.FindStringSubmatch(string(field.Tag)); name != nil && name[1] != "-" {
				lines = append(append(lines, path+"."+name[1]), describeJSON(path+"."+name[1], field.Type)...)
			}
		}
	default:
	}
	return lines
}

// importablePackages reads the compiler's own export data, which the build cache already holds.
func importablePackages(g Gomega) []*types.Package {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", apiModule+"...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	g.Expect(err).NotTo(HaveOccurred())
	files := map[string]string{}
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	var packages []*types.Package
	for line := range strings.SplitSeq(strings.TrimSpace(string(out)), "\n") {
		fields := strings.SplitN(line, " ", 3)
		path, name := fields[0], fields[1]
		files[path] = fields[2]
		if strings.HasPrefix(path, apiModule) && name != "main" && files[path] != "" && !strings.Contains(path+"/", "/internal/") {
			pkg, err := reader.Import(path)
			g.Expect(err).NotTo(HaveOccurred())
			packages = append(packages, pkg)
		}
	}
	return packages
}

// describePackage gives one line for each exported name, field and method.
func describePackage(pkg *types.Package) []string {
	var lines []string
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		prefix := strings.TrimPrefix(pkg.Path(), apiModule) + "." + name
		switch object := object.(type) {
		case *types.Const:
			lines = append(lines, fmt.Sprintf("%s const %s = %s", prefix, typeText(object.Type()), object.Val().ExactString()))
		case *types.TypeName:
			lines = append(lines, describeType(prefix, object.Type())...)
		default:
			lines = append(lines, prefix+" "+typeText(object.Type()))
		}
	}
	return lines
}

// jsonName is part of a field's promise; options such as omitempty are not.
var jsonName = regexp.MustCompile(`json:"([^",]+)`)

func describeType(prefix string, named types.Type) []string {
	lines := []string{prefix + " type " + typeText(named.Underlying())}
	if structure, ok := named.Underlying().(*types.Struct); ok {
		lines[0] = prefix + " type struct" // which may gain fields, unlike an interface
		for i := range structure.NumFields() {
			if field := structure.Field(i); field.Exported() {
				line := fmt.Sprintf("%s.%s field %s", prefix, field.Name(), typeText(field.Type()))
				if tag := jsonName.FindStringSubmatch(structure.Tag(i)); tag != nil {
					line += " json " + tag[1]
				}
				lines = append(lines, line)
			}
		}
	}
	byValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if object := method.Obj(); object.Exported() {
			kind := "method"
			if byValue.Lookup(object.Pkg(), object.Name()) == nil {
				kind = "pointer method"
			}
			lines = append(lines, fmt.Sprintf("%s.%s %s %s", prefix, object.Name(), kind, typeText(method.Type())))
		}
	}
	return lines
}

// typeText leaves out the names of parameters, which no caller can depend on.
func typeText(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		t = types.NewSignatureType(nil, nil, nil, unnamed(signature.Params()), unnamed(signature.Results()), signature.Variadic())
	}
	return types.TypeString(t, func(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), apiModule) })
}

func unnamed(tuple *types.Tuple) *types.Tuple {
	var variables []*types.Var
	for variable := range tuple.Variables() {
		variables = append(variables, types.NewParam(token.NoPos, nil, "", variable.Type()))
	}
	return types.NewTuple(variables...)
}
