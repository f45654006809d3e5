//! A server on a free port, and plain HTTP to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStderr, Command, Stdio};

use serde_json::{Value, json};

use super::Scratch;

pub struct Site {
    pub process: Child,
    pub port: String,
    _log: BufReader<ChildStderr>,
}

pub struct Reply {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub body: String,
}

impl Scratch {
    /// Waits until it listens.
    pub fn site(&self, arguments: &[&str]) -> Site {
        let port: &[&str] = if arguments.contains(&"--port") { &[] } else { &["--port", "0"] };
        Site::start(self.toolpen(&[&["serve", "--http"], port, arguments].concat()))
    }
}

impl Site {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap());
        let port = |line: String| Some(line.strip_suffix("/mcp")?.rsplit(':').next()?.to_owned());
        let port =
            (&mut log).lines().find_map(|line| port(line.unwrap())).expect("it did not start");
        Self { process, port, _log: log }
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("http://127.0.0.1:{}{path}", self.port));
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .build()
            .new_agent();
        let (head, mut body) = agent
            .run(request.header("content-type", "application/json").body(body).unwrap())
            .unwrap()
            .into_parts();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body: body.read_to_string().unwrap(),
        }
    }

    pub fn rpc(&self, headers: &[(&str, &str)], method: &str, params: Value) -> Reply {
        self.send(
            "POST",
            "/mcp",
            headers,
            &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string(),
        )
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
