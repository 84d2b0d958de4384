package secrets

import (
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/npusmoke/npusmoke/reports/text"
)

func TestSecrets(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "secrets")
}

var _ = Describe("secrets", func() {
	const value = "hf_made_up_value"
	masked := func(text string, env ...string) string { return New(InEnv(env)...).Text(text) }

	It("are known by the variable's name", func() {
		for name := range strings.FieldsSeq(`HF_TOKEN hf_token GITHUB_TOKEN NPM_AUTHTOKEN CI_PASSWORD PGPASSWORD MYSQL_PWD DB_PASS
			API_KEYS ACCESS_TOKENS DB_PASS_PROD SSHPASS AUTH_HEADER REDIS_PW
			WANDB_API_KEY OPENAI_APIKEY AWS_SECRET_ACCESS_KEY CLIENT_SECRET SSH_PRIVATE_KEY HF_TOKEN_2 TOKEN2 OBS_SK
			REGISTRY_AUTH GH_PAT SLACK_WEBHOOK_URL GPG_PASSPHRASE DOCKER_CREDENTIALS RAY_AUTH_TOKEN`) {
			Expect(masked("a "+value+" b", name+"="+value)).To(Equal("a *** b"), name)
		}
	})

	It("are known by their look under a name that a model's setting could have", func() {
		for name := range strings.FieldsSeq("INPUT_TOKEN TURBO_CACHE_TOKEN IMAGE_TOKEN NEW_TOKEN NO_REPLY_PASSWORD NO_TOKEN HF_TOKENS CACHE_KEY GEMINI_KEYS") {
			for secret := range strings.FieldsSeq(`Zq7xK2mP9vL4nR8s1 a3f9c2e1 qzxkmpvlnrswtbjhd 80412395716203948 aB3$x!Q9#z
				550e8400-e29b-41d4-a716-446655440000 dGhpcy+pcyBt/WRlIHVw==`) {
				Expect(masked("a "+secret, name+"="+secret)).To(Equal("a ***"), name)
			}
		}
		for name := range strings.FieldsSeq("INPUT_TOKEN NO_REPLY_PASSWORD HF_TOKENS") {
			Expect(masked(value, name+"="+value)).To(Equal("***"), name)
			Expect(masked("export " + name + "=Zq7xK2mP9vL4nR8s1")).To(Equal("export " + name + "=***"))
		}
	})

	It("leave other variables readable", func() {
		for entry := range strings.FieldsSeq(`TOKENIZER_PATH=/models/qwen MAX_TOKENS=4096 MAX_TOKEN_LEN=4096 EOS_TOKEN_ID=151643
			RAY_AUTH_MODE=token RAY_AUTH_TOKEN_PATH=/run/token PASSWORD_FILE=/run/password TOKENIZERS_PARALLELISM=false
			HF_HUB_DISABLE_IMPLICIT_TOKEN=true PWD=/home/ci OLDPWD=/home/ci SSH_AUTH_SOCK=/tmp/agent GIT_AUTHOR_EMAIL=ci@example.com
			KEYBOARD=dvorak REMOTE=ssh://git@example.com/repo HF_TOKEN= PROMPT_KEY=prompt PAD_TOKEN=<pad>
			VIDEO_KEY=video_frames KEY=name APP_CREDENTIALS=/dev/null TOKEN_BUDGET=10000000
			EOS_TOKEN=<|endoftext|> MAX_NEW_TOKENS=12345678 INPUT_TOKENS=1024,2048,4096 TRAIN_TOKENS=1.5e9 MASK_TOKEN=[unused10]
			SPECIAL_TOKENS=[CLS],[SEP],[PAD] IMAGE_TOKEN=IMG_CONTEXT START_TOKEN=▁wonderful INPUT_KEY=inputIds NO_AUTH=localhost
			SPECIAL_TOKENS=pad,eos,bos,unk TARGET_KEYS=q_proj,k_proj,v_proj,w1,w2,w3 DATA_KEYS={"prompt":"question"} CASE_TOKENS=1024:128;2048x256
			METRIC_KEY=val-core/openai/gsm8k/reward/mean@1 LOG_KEYS=loss,grad_norm,lr SSH_PUBLIC_KEY=AAAAC3NzaC1lZDI1NTE5`) {
			_, plain, _ := strings.Cut(entry, "=")
			Expect(masked("a "+plain, entry)).To(Equal("a "+plain), entry)
		}
	})

	DescribeTable("are masked", func(entry, text, want string) { Expect(masked(text, entry)).To(Equal(want)) },
		Entry("as a number", "DB_PASSWORD=123456", "tried 123456", "tried ***"),
		Entry("within a URL", "PIP_INDEX_URL=https://ci:p%40ssword@example.com/simple", "ci:p%40ssword@ and p@ssword", "ci:***@ and ***"),
		Entry("within a URL that does not escape them", "https_proxy=http://ci:a/b#c@d!@example.com:80", "ci:a/b#c@d!@example.com", "ci:***@example.com"),
		Entry("in place of a URL's user", "REPO=https://"+value+"@example.com/repo", value, "***"),
		Entry("in a URL's query", "MODEL=https://example.com/m?rev=main&access_token="+value, "main "+value, "main ***"),
		Entry("line by line", "SSH_KEY=first line\r\n  second line\n", "got second line", "got ***"),
		Entry("when quoted", `PASSWORD=it's "so"`, `'it'"'"'s "so"' "it's \"so\""`, `'***' "***"`),
		Entry("in a URL of curl, or inside another URL", "API_KEY=Made/up+value", "Made%2fup%2bvalue Made%252Fup%252Bvalue", "*** ***"),
		Entry("as Python escapes them", "PASSWORD=madé-up-密", `b'mad\xc3\xa9-up-\xe5\xaf\x86' test[mad\xe9-up-\u5bc6]`, "b'***' test[***]"),
		Entry("in JSON inside JSON", `PASSWORD=made"up"1`, `made\\\"up\\\"1`, "***"),
		Entry("as one key of a list", "API_KEYS=another_made_up_key,"+value, value, "***"),
		Entry("without their scheme", "AUTHORIZATION=Bearer "+value, value, "***"),
		Entry("before a clip mark", "HF_TOKEN="+value, "use hf_made_up…", "use ***…"),
		Entry("after a clip mark", "HF_TOKEN="+value, "…e_up_value was used", "…*** was used"),
		Entry("where pytest shortened them", "HF_TOKEN="+value, "assert 'hf_made_up...e_up_value' == ''", "assert '***...***' == ''"),
		Entry("when a report would join their parts", "HF_TOKEN="+value, "hf_made\x1b[1m_up\x00_value", "***"),
		Entry("when a tab became a space", "PASSWORD=made\tit up", "made it up", "***"),
		Entry("as an option within a variable", "EXTRA_ARGS=--port 8000 --api-key "+value, "8000 "+value, "8000 ***"),
		Entry("but not what merely resembles a part", "HF_TOKEN="+value, "hf_made it… value", "hf_made it… value"),
	)

	DescribeTable("that no variable holds are masked by their form", func(form string) {
		for _, secret := range []string{value, "madeup0001"} {
			Expect(masked(strings.ReplaceAll(form, "***", secret))).To(Equal(form))
		}
	},
		Entry(nil, "git clone https://ci:***@example.com/repo"),
		Entry(nil, "redis://:***@example.com:6379"),
		Entry(nil, "GET 'https://example.com/m?token=***' failed"),
		Entry(nil, "url: /m?X-Amz-Date=20260101&X-Amz-Signature=***&rev=main (Caused by"),
		Entry(nil, "https://example.com/m?sv=2024&sig=***"),
		Entry(nil, "https://example.com/m?key=***"),
		Entry(nil, "vllm serve --api-key *** --port 8000"),
		Entry(nil, "Command '['vllm', '--api-key', '***', '--port']' failed"),
		Entry(nil, "run --no-auth --token=***"),
		Entry(nil, "docker run --env HF_TOKEN=***; true"),
		Entry(nil, "train.py trainer.wandb.api_key=*** trainer.nnodes=1"),
		Entry(nil, "+ export DB_PASSWORD='***'"),
		Entry(nil, "curl -H 'Authorization: Bearer ***' -u bob:*** 'https://s.example/m?Signature=***'"),
		Entry(nil, "curl -sSu 'bob:***' example.com"),
		Entry(nil, "  --user bob:*** \\"),
		Entry(nil, "> authorization: Basic ***"),
		Entry(nil, "Authorization: ***"),
		Entry(nil, "curl -H 'Authorization: ApiKey ***' example.com"),
		Entry(nil, `{"api_keys": ["***", "***"], "n": "another_text_1"}`),
		Entry(nil, "PRIVATE-TOKEN: ***"),
		Entry(nil, "headers={'Authorization': 'Bearer ***', 'X-Api-Key': b'***'}"),
		Entry(nil, `{"api_key": "***", "clientSecret":"***", "token": "***", "n": 1}`),
		Entry(nil, `"{\"password\": \"***\"}"`),
		Entry(nil, "db:\n  password: ***\n  host: example.com"),
		Entry(nil, `hf_token = "***"`),
		Entry(nil, "Namespace(api_key='***', token=***, seed=1)"),
		Entry(nil, "::add-mask::***"),
		Entry(nil, "docker login example.com -u ci -p ***; sshpass -p '***' ssh host"),
		Entry(nil, "AccountName=a;AccountKey=***;EndpointSuffix=example.com"),
		Entry(nil, `{"db_pass": "***", "auth": "***", "ak": "***", "sk":"***"}`),
	)

	DescribeTable("of plain words are masked by their form", func(text, want string) { Expect(masked(text)).To(Equal(want)) },
		Entry(nil, "password: correcthorse", "password: ***"),
		Entry(nil, `{"password": "a \"b\" c"}`, `{"password": "***"}`),
		Entry(nil, `Authorization: Digest username="bob", response="madeup0001"`, "Authorization: Digest ***"),
		Entry(nil, "password: made;up", "password: ***"),
		Entry(nil, `token: madeupvalue, {"token": "madeupvalue"}`, `token: ***, {"token": "***"}`),
		Entry(nil, "--access-token madeupvalue run", "--access-token *** run"),
		Entry(nil, "Cookie: a=1; session=made-up", "Cookie: ***"),
		Entry(nil, "wandb login --relogin "+strings.Repeat("a1", 20), "wandb login --relogin ***"),
		Entry(nil, "wandb.login(key='"+strings.Repeat("a1", 20)+"')", "wandb.login(key='***')"),
		Entry(nil, "mysql --password=hunter", "mysql --password=***"),
		Entry(nil, "401 for hf_"+strings.Repeat("aB", 17), "401 for ***"),
	)

	DescribeTable("are not seen in ordinary text", func(text string) {
		Expect(masked(text)).To(Equal(text))
		Expect(InCommand(text)).To(BeEmpty())
	},
		Entry(nil, `HF_TOKEN="$CI_HF_TOKEN" run --api-key ${THE_KEY} --no-token --max-tokens 123456789`),
		Entry(nil, "KeyError: key=actor/grad_norm"),
		Entry(nil, "docker login failed, retry with mkdir -p checkpoints; wandb login failed for commit "+strings.Repeat("a1", 20)),
		Entry(nil, `docker login --password-stdin && docker run -p 8000:8000 a; sshpass -p "$PW" ssh -p 2222 host; wandb login --relogin`),
		Entry(nil, "TOKEN_FILE=/run/secrets/token"),
		Entry(nil, "pip install git+https://example.com/x/y@main"),
		Entry(nil, "http://127.0.0.1:8000/v1/models?owner=ci@example.com"),
		Entry(nil, "docker://ubuntu:24.04@sha256:0123456789abcdef"),
		Entry(nil, "train data.video_key=videos --reward-key rewarding --label-key score KEY=something"),
		Entry(nil, "max_tokens=4096 ppo_max_token_len_per_gpu=16384 loss_agg_mode=token-mean --tokenizer /models/qwen"),
		Entry(nil, `{"eos_token": "<|endoftext|>", "pad_token": "endoftext_1", "token": 1234, "token_ids": "12,13,14,15"}`),
		Entry(nil, `{"token": "international", "logprob": -0.1}, {"token": " the"}`),
		Entry(nil, "timing_per_token_ms/gen:0.123456789 - time_to_first_token: 0.12345678 - ms/token: 12.3456789"),
		Entry(nil, "sort -u a:b; sort -u names.txt:something; docker run -u 1000:1000 -u runner:builders"),
		Entry(nil, `login(token=os.environ["HF_TOKEN"], api_key=api_key, password=args.password)`),
		Entry(nil, "Invalid password: authentication failed; HF_TOKEN: not set; Authorization: required"),
		Entry(nil, "PASS: test_tokenizer_0001; FIRST_PASS=1; Bearer authentication"),
		Entry(nil, `Authorization: Missing credentials; {"token": ["international", "▁wonderful", "<|im_start|>"]}`),
		Entry(nil, "SyntaxError: unexpected token: identifier"),
		Entry(nil, "Token: Ġwonderful; auth: kerberos; forward_pass=0.12345678"),
		Entry(nil, "HF_TOKEN= python3.11 train.py"),
		Entry(nil, "serve --no-use-auth-token Qwen/Qwen2.5-0.5B-Instruct pad_token=tokenizer.eos_token"),
		Entry(nil, `{"stop_token": ["endoftext_1"], "first_token": "12.3456789012345ms", "next_token": "token 12345678"}`),
	)

	It("are not seen in a sentence about an option", func() {
		Expect(masked("--token must be set")).To(Equal("--token must be set"))
	})

	DescribeTable("are found in a command", func(command, want string) { Expect(InCommand(command)).To(ContainElement(want)) },
		Entry(nil, `run --token "a b"`, "a b"),
		Entry(nil, `run --password correct\ horse now`, "correct horse"),
		Entry(nil, `export API_KEY='it'\''s made up'`, "it's made up"),
		Entry(nil, `docker run -e "DB_PASSWORD=made up" image`, "made up"),
		Entry(nil, `run "${HF_TOKEN:-made-up-default}"`, "made-up-default"),
		Entry(nil, `bash -c 'run --api-key made-up-1'`, "made-up-1"),
		Entry(nil, `curl -u bob:made-up example.com`, "made-up"),
		Entry(nil, `if; HF_TOKEN=made-up-1 (`, "made-up-1"),
	)

	It("that are short are masked only as whole words", func() {
		Expect(masked("pytest test_0.log, password test", "PASSWORD=test")).To(Equal("pytest test_0.log, password ***"))
	})

	It("keep a text's lines", func() {
		Expect(masked("a\n\tb hf_made\x00_up_value\nc", "HF_TOKEN="+value)).To(Equal("a\n b ***\nc"))
	})

	It("go whole when two overlap", func() {
		Expect(masked("<abcdefghijk>", "A_TOKEN=abcdefgh", "B_TOKEN=defghijk")).To(Equal("<***>"))
	})
})

// FuzzMask checks that neither the journal nor a report made from it can hold a secret.
func FuzzMask(f *testing.F) {
	f.Add("made-up-value", "a…", "...b --token http://c:d@e?key=f")
	f.Add("made-up-value", "made\x1b[0m-up\x00-value", "A_KEY='")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		if len(strings.TrimSpace(secret)) < shortestSecret || strings.ContainsAny(secret, "* ") || text.Line(secret) != secret {
			t.Skip()
		}
		masked := New(secret).Text(before + secret + after)
		if strings.Contains(masked, secret) || strings.Contains(strings.TrimSuffix(text.Line(masked), text.ClipMark), secret) {
			t.Errorf("%q is left in %q", secret, masked)
		}
	})
}

// BenchmarkText must keep its speed on the longer texts.
func BenchmarkText(b *testing.B) {
	for _, unit := range []string{"A=", "A_KEY=", "A_KEY=$", "--token ", "://a:bbbb@", "://a:", "...a"} {
		for _, count := range []int{1000, 100000} {
			b.Run(fmt.Sprint(count, "x", unit), func(b *testing.B) {
				set := New("hf_made_up_value")
				text := strings.Repeat(unit, count)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					set.Text(text)
				}
			})
		}
	}
}

// BenchmarkStart is a part of every run's fixed time.
func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		New(InEnv(os.Environ())...)
	}
}
