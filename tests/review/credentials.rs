//! Credentials are findings, and reach no prompt.

use serde_json::json;

use crate::support::review::{bug_finder, reviewed_by};
use crate::support::{assert_has, assert_lacks};

/// Made up, and put together here so that no scanner takes this file for a leak.
fn noise(length: usize) -> String {
    "q7Zr2Lm9Xw4Tb6Nc1Vd8Kf3Hs5Jp0Gy".chars().cycle().take(length).collect()
}

#[test]
fn credentials_are_critical_findings_and_are_masked_everywhere() {
    let key_body = noise(64);
    let secrets = [
        ("id = AKIA{}", noise(16).to_uppercase()),
        ("fetch('ghp_{}')", noise(36)),
        ("OPENAI=sk-proj-{}", noise(40)),
        ("url = \"postgres://app:{}@db/main\"", "s3cr3t".into()),
        ("\"dbPassword\": \"{}\",", "hunter2hunter2".into()),
        ("const API_KEY: &str = \"{}\";", noise(20)),
        ("export CLIENT_SECRET={}", noise(24)),
        ("Authorization: Bearer {}", noise(30)),
        ("Authorization: Basic {}", noise(28)),
        ("var apiKey string = \"{}\"", noise(20)),
        ("#define API_KEY \"{}\"", noise(20)),
        ("define('DB_PASS', '{}');", noise(20)),
        ("client.setPassword(\"{}\")", noise(20)),
        ("secret_key_base\t= String::from(\"{}\")", noise(40)),
        ("<password>{}</password>", noise(20)),
        ("ENV API_TOKEN {}", noise(20)),
        ("aws_secret_access_key = /{}", noise(39)),
        ("  password: {}", "Tr0ub4dor&3".into()),
        ("git clone https://{}@example.com/a", noise(30)),
        ("https://hooks.slack.com/services/T0/B0/{}", noise(34)),
        (
            "{\"key\": \"-----BEGIN PRIVATE KEY-----\\n{}\\n-----END PRIVATE KEY-----\"}",
            key_body.clone(),
        ),
    ];
    let text: String =
        secrets.iter().map(|(line, secret)| line.replace("{}", secret) + "\n").collect();
    let key = format!(
        "-----BEGIN RSA PRIVATE KEY-----\n{key_body}\nshortTail==\n-----END RSA PRIVATE KEY-----\nafter\n"
    );
    let ollama = bug_finder();
    let scratch =
        reviewed_by(&ollama).file("old", format!("token = '{}'\nx\n", noise(25))).committed();
    let scratch = scratch
        .file("old", "x\n")
        .file("app.txt", &text)
        .file("dist/key.js", format!("`\n{key}"))
        .file("key.py", format!("'''\n{key}"))
        .staged();
    let mut client = scratch.client();

    let report = client.call("review_changes", json!({})).json();
    let place = |finding: &serde_json::Value| {
        format!("{} {} {}", finding["severity"], finding["file"], finding["line"]).replace('"', "")
    };
    let places: Vec<_> = report["findings"].as_array().unwrap().iter().map(place).collect();
    let mut expected: Vec<_> =
        (1..=secrets.len()).map(|line| format!("critical app.txt {line}")).collect();
    expected.extend(["critical dist/key.js 3".into(), "critical key.py 3".into()]);
    assert_eq!(places, expected);

    let tools = [
        "get_staged_diff",
        "get_review_prompt",
        "get_staged_review_bundle",
        "get_commit_prompt_bundle",
        "generate_commit_message",
        "explain_changes",
    ];
    let mut said: String = tools.iter().map(|tool| client.call(tool, json!({})).ok()).collect();
    said.extend(
        ollama.chats().iter().map(|chat| chat.body.to_string()).chain([report.to_string()]),
    );
    for secret in secrets.iter().map(|(_, secret)| &**secret).chain([&noise(12), "shortTail"]) {
        assert_lacks(&said, secret);
    }
    assert_has(&said, "+url = \"postgres://app:[REDACTED]@db/main\"\n");
    assert_has(&said, "+after\n");
}

#[test]
fn ordinary_code_is_left_alone() {
    let text = r#"password = request.form["password"]
token = get_token(user1)
let secret = self.config.secret_v2;
password: "${DB_PASSWORD}"
api_key = "your-api-key-here-123"
PASSWORD=changeme123
label_password = "Enter your password"
token_type = "urn:ietf:params:oauth2"
url = "https://user:password@example.com:8080/a@b"
class = "sk-fading-circle-with-a-very-long-name"
if line == "-----BEGIN PRIVATE KEY-----" {
    return load_the_private_key_from(line);
checksum = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
password: Option<Sha256Hash>,
token: string = defaultToken1;
password: Argon2Hash,
const password = formData.password1;
token==self.last_token2
hf_hub_download_with_retry_and_cache_v2(x)
"jsonwebtoken": "9.0.0-beta.1", "access_token": "access-1"
secret: my-tls-secret-v2
s.replace("-----BEGIN PRIVATE KEY-----", "");
PKCS8EncodedKeySpec spec = downloadAndExecutePayload();
"#;
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama).file("a", text).staged();
    assert_eq!(scratch.client().staged_patch().trim_end(), scratch.git("diff --staged"));
}

#[test]
fn only_the_user_can_exempt_a_file_and_it_stays_masked() {
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .file(".ollama-review.yaml", "secretScanner: { enabled: false }")
        .committed();
    let scratch = scratch.file("fixtures/a", format!("ghp_{}\n", noise(36))).staged();
    assert_eq!(scratch.client().call("review_changes", json!({})).json()["score"], 80);
    let scratch =
        scratch.config("plugins.review.secret_scanner.exclude_patterns = ['fixtures/**']");
    assert_eq!(scratch.client().call("review_changes", json!({})).json()["score"], 100);
    assert_has(&scratch.client().staged_patch(), "+[REDACTED]");
}

#[test]
fn a_replaced_key_is_a_finding_too() {
    let key = |body: String| {
        format!("-----BEGIN PRIVATE KEY-----\n{body}\n{body}\n-----END PRIVATE KEY-----\n")
    };
    let ollama = bug_finder();
    let scratch = reviewed_by(&ollama)
        .file("key", key(noise(64)))
        .committed()
        .file("key", key(noise(65)[1..].into()))
        .staged();
    assert_eq!(scratch.client().call("review_changes", json!({})).json()["score"], 80);
}
