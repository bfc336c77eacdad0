package redact

import (
	"encoding/json"
	"strings"
	"testing"
)

// expect checks that exactly what is between « and » goes from each text.
func expect(t *testing.T, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		text, want := strings.NewReplacer("«", "", "»", "").Replace(marked), marked
		if before, rest, found := strings.Cut(marked, "«"); found {
			_, after, _ := strings.Cut(rest, "»")
			want = before + Mark + after
		}
		if got := Text(text); got != want {
			t.Errorf("%q became %q; want %q", text, got, want)
		}
	}
}

func TestTheShortestSecretsOfEachKind(t *testing.T) {
	expect(t,
		"DB_PASSWORD=«k9#z»", "DB_PASSWORD=k9#",
		`password = "«k9#z»"`, `password = "k9#"`,
		"the password is «tiger7» now", "the password is lion7 now",
		"password: «sunshine»", "password: moonlit",
		"API_TOKEN=«abcdefgh»", "API_TOKEN=abcdefg",
		"CACHE_KEY=«a1b2c3d4e5f6»", "CACHE_KEY=a1b2c3d4e5f",
		"Bearer «abcdefghijk1»", "Bearer abcdefghij1",
		"mysql -p«k9#z» shop", "mysql -pk9# shop",
	)
}

func TestAVagueNameHidesOnlyAValueThatLooksRandom(t *testing.T) {
	expect(t,
		"pass: «"+random+"»", "credential: «"+random+"»", "PASS=everything", "author: "+random,
		"CACHE_KEY=«abcd12efgh3456i»", "CACHE_KEY=«qWeRtYuIopas»", "CACHE_KEY=ShoppingBasket",
	)
}

func TestAPasswordThatLooksLikeANameGoesWhereItCannotBeCode(t *testing.T) {
	expect(t,
		"DB_PASSWORD=«correct-horse-battery»", "DB_PASSWORD=otherSetting", "API_TOKEN=read-from-vault",
		`password = "«correct-horse»"`, `the password is "base-encoded"`,
		"login --password «Swordfish»", "login --password switches prompts off",
		"the password is «blue-sky!x» now", `define("DB_PASSWORD", "AZURE")`,
	)
}

func TestASecretEndsWhereItsTextDoes(t *testing.T) {
	expect(t,
		`run "DB_PASSWORD=«swordfish»" now`,
		"password: «swordfish»\r\nuser: shop\r\n",
		"https://hooks.slack.com/x «hooks.slack.com/services/"+"T0000/B0000/"+random+"» next",
		"«ghp_"+strings.Repeat("a", 36)+"»/shop.git",
		"postgres://app:«hunter22»@db as dev@example.com",
		`["postgres://app:«hunter22»@db","dev@example.com"]`,
		"curl -u :«swordfish» https://a.example",
		"(«ghp_"+strings.Repeat("a", 36)+"»)",
		"AUTHORIZATION: BASIC «"+random+"==» next",
	)
}

func TestAKeyThatIsCutShortTakesNoOtherTextWithIt(t *testing.T) {
	const begin, end = "-----BEGIN PGP PRIVATE" + " KEY BLOCK-----", "-----END PRIVATE" + " KEY-----"
	expect(t,
		"«"+begin+"»",
		"«"+begin+"\n"+random+"»\n(cut here)\nDone",
		"«"+begin+`",`+"\n"+random+"»\n(cut here)",
		"Start\n(cut here)\n«"+random+"\n»"+end,
	)
}

func TestASecretInAFileGoesFromJSONToo(t *testing.T) {
	for _, file := range []string{
		"HOST=db\nSMTP_PASS=swordfish", "HOST=db\r\nDB_PASSWORD=Swordfish\r\nPORT=1", "a\nDB_PASSWORD=abc12;def34\nb", "a\npwd=hunter22",
		"password:\thunter22", "- name: DB_PASSWORD\n  value: swordfish", "a\nDB_PASSWORD=\"swordfish\"\nb", "C:\\new\nharmless\tline",
	} {
		input, _ := json.Marshal(map[string]string{"content": file, "path": ".env"})
		var got map[string]string
		if err := json.Unmarshal([]byte(Text(string(input))), &got); err != nil || got["content"] != Text(file) || got["path"] != ".env" {
			t.Errorf("%q became %s; want %q", file, Text(string(input)), Text(file))
		}
	}
}
