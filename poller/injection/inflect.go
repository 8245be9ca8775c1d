package injection

import "strings"

// phraseForms returns the accepted forms of each word of a phrase such as "hand_over".
// A verb inflects its first word ("handed over"), and a noun its last ("api keys").
func phraseForms(phrase string, isVerb, isNoun bool) [][]string {
	var forms [][]string
	spaced := strings.ReplaceAll(phrase, "_", " ")
	for field := range strings.FieldsSeq(fold(spaced)) {
		for _, word := range splitIdeographs(field) {
			forms = append(forms, []string{word})
		}
	}
	if isVerb {
		forms[0] = verbForms(forms[0][0])
	}
	if isNoun {
		last := len(forms) - 1
		forms[last] = append(forms[last], plural(forms[last][0]))
	}
	return forms
}

func plural(word string) string {
	stem, endsInY := strings.CutSuffix(word, "y")
	if endsInY && !strings.ContainsAny(stem[len(stem)-1:], "aeou") {
		return stem + "ies"
	}
	for _, ending := range []string{"s", "ch", "sh", "x"} {
		if strings.HasSuffix(word, ending) {
			return word + "es"
		}
	}
	return word + "s"
}

// verbForms applies every regular ending, whether it fits or not: "drop" gives "dropped", and also a harmless "droped".
func verbForms(verb string) []string {
	withoutE := strings.TrimSuffix(verb, "e")
	withoutY := strings.TrimSuffix(verb, "y")
	doubled := verb + verb[len(verb)-1:]
	return []string{verb, plural(verb), withoutE + "ed", withoutE + "ing", doubled + "ed", doubled + "ing", withoutY + "ied"}
}
