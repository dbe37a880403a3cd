package workflow

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheAuthoringSkillKeepsInStepWithTheValidator(t *testing.T) {
	data, err := os.ReadFile("../skill/builtin/workflow-authoring.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(data), "```json")
	example, prose, _ := strings.Cut(rest, "```")
	if _, err := Parse("the skill's example", example); err != nil {
		t.Error(err)
	}
	words := map[string]bool{}
	for _, format := range []reflect.Type{reflect.TypeFor[Spec](), reflect.TypeFor[Arg](), reflect.TypeFor[Phase](), reflect.TypeFor[Step](), reflect.TypeFor[Isolation](), reflect.TypeFor[Case]()} {
		for field := range format.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			for word := range strings.SplitSeq(strings.TrimSuffix(name+","+field.Tag.Get("enum"), ","), ",") {
				if words[word] = true; !strings.Contains(prose, "`"+word+"`") {
					t.Errorf("the skill does not explain %s", word)
				}
			}
		}
	}
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(prose, -1) {
		if !words[match[1]] {
			t.Errorf("the skill names %s, which the format does not have", match[1])
		}
	}
}
