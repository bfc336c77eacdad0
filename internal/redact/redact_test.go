package redact

import (
	"strings"
	"testing"
	"time"
)

const random = "Zq8xK2mP" + "v9Lw4Rt7Yb3N"

// secrets has each secret between « and ». They are assembled here so that no
// scanner takes this file for a leak.
var secrets = []string{
	"key «sk-ant-api03-" + strings.Repeat("aB3", 10) + "».",
	"«ghp_" + strings.Repeat("a", 36) + "» in the remote",
	`{"text":"a\n«AKIA` + strings.Repeat("Q7", 8) + `»"}`,
	"export DB_PASSWORD=«swordfish» && run",
	`{"api_key": "«abcdefgh»", "name": "x"}`,
	`{"command":"login --password \"«two words»\""}`,
	"mysql --password «hunter22» shop",
	"the password is «hunter22».",
	"token: «9f8e7d6c5b4a3f2e»",
	"Authorization: Bearer «abc.DEF-123456789»",
	"postgres://shop:«p@ss»@db:5432/shop",
	"«-----BEGIN RSA PRIVATE" + " KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----»\nrest",
	"«-----BEGIN PRIVATE" + " KEY-----\nMIIE»",
	"POSTGRES_PASSWORD: «lettersonlyphrase»\n", "DB_PASSWORD_PROD=«" + random + "»", "ENCRYPTION_KEY=«" + random + "»",
	"DB_PASSWORD=«ab1;cdef»", "SMTP_PASS=«swordfish»", "STRIPE_KEY=«" + random + "»", "JWT_SECRET_2=«swordfish»", "PGPASSWORD=«swordfish» psql",
	"ENV API_TOKEN «" + random + "»", "SECRET_KEY_BASE=«" + random + "»", `export DB_PASSWORD="«two words»"`, "db.password=«hunter22»",
	"  password: «swordfish»\n  user: shop", "- name: DB_PASSWORD\n  value: «swordfish»", "client_secret: '«" + random + "»'",
	`{"name": "API_KEY", "value": "«` + random + `»"}`, "client-key-data: «" + random + "»", `"auth": "«` + random + `»"`,
	"<password>«swordfish»</password>", "<ApiKey>«" + random + "»</ApiKey>", `<add key="DbPassword" value="«swordfish»"/>`,
	"Server=db;User Id=sa;Password=«swordfish»;Encrypt=true", "Server=db;Pwd=«hunter22»;", "AccountName=a;AccountKey=«" + random + "==»;",
	"postgres://app:«ab/cd»@db/x", "redis://:«swordfish»@cache:6379", "jdbc:mysql://db/shop?user=a&password=«hunter22»&ssl=true",
	"https://a.example/blob?sv=1&sig=«" + random + "»", "//registry.example/:_authToken=«" + random + "»",
	`const apiKey: string = "«` + random + `»"`, `var apiKey string = "«` + random + `»"`, `password := "«swordfish»"`,
	`let token: &str = "«` + random + `»";`, `config["secret"] = "«` + random + `»"`, `connect(user="a", password="«swordfish»")`,
	`source.setPassword("«swordfish»");`, `'password' => '«swordfish»',`, "X-Api-Key: «" + random + "»",
	"curl -u admin:«swordfish» https://a.example", "curl -s \\\n  --user 'admin:«sword fish»'", "mysql -u root -p«swordfish» shop",
	"sshpass -p «swordfish» ssh db", "docker login -u a -p «swordfish»", "redis-cli -a «swordfish» ping", "deploy --token=«" + random + "»",
	"CREATE USER a IDENTIFIED BY '«swordfish»';", "ALTER ROLE a PASSWORD '«swordfish»';", "machine db login a password «hunter22»",
	"1\t«-----BEGIN OPENSSH PRIVATE" + " KEY-----\n2\t" + random + "\n3\t" + random + "»\n\n(more lines follow)",
	"the rest:\n«  7→" + random + "\n  8→" + random + "==\n  9→»-----END PRIVATE" + " KEY-----",
	"define('DB_PASSWORD', '«swordfish»');", `define( "API_KEY", "«` + random + `»" );`, `props.put("db.password", "«swordfish»")`,
	`os.Setenv("PGPASSWORD",` + "\n\t" + `"«hunter22»")`, `run(["login", "--password", "«swordfish»"])`, `form.set("password", "«hunter22!»")`,
	`{"content":"define(\"DB_PASSWORD\", \"«swordfish»\");"}`,
	"İİ SECRET=«abcdefghij»",
}

func TestSecretsAreRemoved(t *testing.T) {
	for _, marked := range secrets {
		before, rest, _ := strings.Cut(marked, "«")
		secret, after, _ := strings.Cut(rest, "»")
		got := Text(before + secret + after)
		if want := before + Mark + after; got != want || Has(got) {
			t.Errorf("got %q; want %q", got, want)
		}
	}
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, text := range []string{
		"the task-runner-for-everything-else-2 and sk-learn-style-estimators-everywhere",
		"The password is base64-encoded, never hash it twice", "token: Uint8Array", "first_pass = 1000", `credentials: "same-origin"`,
		"password: hashedPassword,", "apiKey: process.env.API_KEY", "PASSWORD_MIN_LENGTH=12", "TOKEN_FILE=/run/secrets/token", "PWD=/home/dev",
		`password: "Enter your password"`, `const TOKEN_KEY = "auth_token"`, "the token is sha256-hashed", "secret: z.string()", "--password flag is ignored",
		"docker run --name mysql -p 3306:3306 mysql", "mkdir -p build", "key: user_12345", "max_tokens: 4096", "password = form.password",
		"token := lexer.Next()", "password: string", "if token == expected123 {", "max_token: 100000000",
		"API_KEY=$FROM_VAULT", `password = os.environ["PW"]`, "the password is required", "bearer authentication",
		`fields = ("password", "username")`, `["DB_PASSWORD", "DB_USER"]`, `t("password", "Your password")`, `["--password", "--verbose"]`,
		`getenv("API_TOKEN", "")`, `pick("access_token", "refresh_token")`, `["DB_PASSWORD", "HOST"]`,
		"http://localhost:8080/a@b", "git@example.com:shop.git", "commit 4be91c2f4be91c2f4be91c2f4be91c2f4be91c2f",
	} {
		if got := Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

// FuzzText puts a known secret on a line of its own within any text. It must never
// come through, and nothing may be added but marks.
func FuzzText(f *testing.F) {
	for _, marked := range secrets {
		f.Add(marked, marked)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "Zq8xK2mPv9Lw4Rt7Yb3N"
		if strings.Contains(before+after, secret) {
			return
		}
		text := before + "\nDB_PASSWORD=" + secret + "\n" + after
		got, rest := Text(text), text
		if strings.Contains(got, secret) {
			t.Errorf("%q became %q", text, got)
		}
		for kept := range strings.SplitSeq(got, Mark) {
			_, behind, found := strings.Cut(rest, kept)
			if !found {
				t.Fatalf("%q became %q, which adds %q", text, got, kept)
			}
			rest = behind
		}
	})
}

func TestEachAddressInARunIsJudgedByItself(t *testing.T) {
	got := Text("https://a.example:8443,postgres://app:hunter22@db,https://b.example/@dev")
	if want := "https://a.example:8443,postgres://app:" + Mark + "@db,https://b.example/@dev"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestALongSecretGoesWhole(t *testing.T) {
	if got := Text("API_TOKEN=" + strings.Repeat("Zq8xK2mPv9", 100) + " next"); got != "API_TOKEN="+Mark+" next" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkRunOfAddresses compares a text without spaces with one ten times as long.
func BenchmarkRunOfAddresses(b *testing.B) {
	const address = "https://shop.example:8443/a?key=1|"
	var took [2]time.Duration
	for b.Loop() {
		for i, count := range []int{3000, 30_000} {
			text, start := strings.Repeat(address, count), time.Now()
			Text(text)
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[1])/float64(took[0]), "x-at-10x")
}
