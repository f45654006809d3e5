//! An MCP client that speaks raw JSON, in either era.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

/// Only so that a hang fails the test.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Era {
    Legacy,
    Modern,
}

impl Era {
    pub const BOTH: [Self; 2] = [Self::Legacy, Self::Modern];
}

/// Gives the result for a request of the server's, or None to leave it unanswered.
type Responder = Box<dyn FnMut(&Value) -> Option<Result<Value, i32>>>;

pub struct Client {
    server: Child,
    lines: Receiver<String>,
    log: Option<JoinHandle<String>>,
    era: Era,
    capabilities: Value,
    responders: HashMap<&'static str, Responder>,
    next_id: u64,
    replies: HashMap<u64, Value>,
    /// The requests that the server made, in whichever way its era allows.
    pub asked: Vec<Value>,
    pub progress: Vec<Value>,
    notices: Vec<String>,
}

#[derive(Debug)]
pub struct Outcome {
    pub is_error: bool,
    pub text: String,
}

impl Client {
    pub fn spawn(mut command: Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (stdout, mut stderr) = (server.stdout.take().unwrap(), server.stderr.take().unwrap());
        let (sender, lines) = channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        let log = thread::spawn(move || {
            let mut log = String::new();
            stderr.read_to_string(&mut log).unwrap();
            log
        });
        Self {
            server,
            lines,
            log: Some(log),
            era: Era::Legacy,
            capabilities: json!({}),
            responders: HashMap::new(),
            next_id: 0,
            replies: HashMap::new(),
            asked: Vec::new(),
            progress: Vec::new(),
            notices: Vec::new(),
        }
    }

    pub fn with_roots(self, uris: &[&str]) -> Self {
        let roots: Vec<_> = uris.iter().map(|uri| json!({ "uri": uri })).collect();
        self.on_roots(move |_| Some(Ok(json!({ "roots": roots }))))
    }

    pub fn on_roots(
        mut self,
        respond: impl FnMut(&Value) -> Option<Result<Value, i32>> + 'static,
    ) -> Self {
        self.capabilities["roots"] = json!({ "listChanged": true });
        self.responders.insert("roots/list", Box::new(respond));
        self
    }

    pub fn on_question(
        mut self,
        mut respond: impl FnMut(&Value) -> Option<Value> + 'static,
    ) -> Self {
        self.capabilities["elicitation"] = json!({});
        self.responders
            .insert("elicitation/create", Box::new(move |params| respond(params).map(Ok)));
        self
    }

    pub fn connect(self, era: Era) -> Self {
        self.connect_as("test", era)
    }

    pub fn connect_as(mut self, name: &str, era: Era) -> Self {
        self.era = era;
        if era == Era::Legacy {
            let client = json!({ "name": name, "version": "0" });
            let params = json!({ "protocolVersion": "2025-11-25", "capabilities": self.capabilities, "clientInfo": client });
            self.request("initialize", params);
            self.notify("notifications/initialized", json!({}));
        }
        self
    }

    pub fn send_line(&mut self, line: &str) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send_line(
            &json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string(),
        );
    }

    /// Sends a request without waiting. Returns its id.
    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        self.next_id += 1;
        params["_meta"]["progressToken"] = self.next_id.into();
        if self.era == Era::Modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                self.capabilities.clone();
        }
        self.send_line(
            &json!({ "jsonrpc": "2.0", "id": self.next_id, "method": method, "params": params })
                .to_string(),
        );
        self.next_id
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// The whole response to that request.
    pub fn finish(&mut self, id: u64) -> Value {
        while !self.replies.contains_key(&id) {
            self.receive();
        }
        self.replies.remove(&id).unwrap()
    }

    pub fn finish_call(&mut self, id: u64) -> Outcome {
        Outcome::of_response(&self.finish(id))
    }

    pub fn has_reply(&self, id: u64) -> bool {
        self.replies.contains_key(&id)
    }

    /// One round trip, whatever its result.
    pub fn request_once(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.finish(id)
    }

    /// Repeats the request for as long as the server requires input.
    pub fn request(&mut self, method: &str, mut params: Value) -> Value {
        loop {
            let response = self.request_once(method, params.clone());
            let Some(inputs) = response["result"]["inputRequests"].as_object() else {
                return response;
            };
            params["requestState"] = response["result"]["requestState"].clone();
            let answers =
                inputs.iter().map(|(key, request)| (key, self.respond(request).unwrap().unwrap()));
            params["inputResponses"] = answers.collect();
        }
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Outcome {
        Outcome::of_response(
            &self.request("tools/call", json!({ "name": tool, "arguments": arguments })),
        )
    }

    pub fn read(&mut self, path: &str) -> Outcome {
        self.call("get_file_content", json!({ "file_path": path }))
    }

    pub fn write(&mut self, path: &str, content: &str) -> Outcome {
        self.call("write_file", json!({ "file_path": path, "content": content }))
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> Outcome {
        self.call(
            "edit_file",
            json!({ "file_path": path, "edits": [{ "old_text": old, "new_text": new }] }),
        )
    }

    pub fn delete(&mut self, path: &str) -> Outcome {
        self.call("delete_file", json!({ "file_path": path }))
    }

    pub fn move_file(&mut self, path: &str, destination: &str) -> Outcome {
        self.call("move_file", json!({ "file_path": path, "destination": destination }))
    }

    /// The paths of what `search_code` finds, the best first.
    pub fn found(&mut self, query: &str) -> Vec<String> {
        let answer = self.call("search_code", json!({ "query": query, "top_k": 20 })).json();
        let path = |hit: &Value| hit["filePath"].as_str().unwrap().to_owned();
        answer["results"].as_array().unwrap().iter().map(path).collect()
    }

    pub fn grep(&mut self, pattern: &str) -> String {
        self.call("search_text", json!({ "pattern": pattern })).ok()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    /// Waits for a notification that has not been waited for yet.
    pub fn await_notice(&mut self, method: &str) {
        while self.notices.extract_if(.., |notice| notice == method).count() == 0 {
            self.receive();
        }
    }

    /// Handles the server's next message.
    pub fn receive(&mut self) {
        let line = self.lines.recv_timeout(PATIENCE).expect("the server went silent");
        let message: Value = serde_json::from_str(&line).expect("stdout carries only JSON");
        match (message["method"].as_str(), message.get("id")) {
            (Some("notifications/progress"), _) => self.progress.push(message["params"].clone()),
            (Some(method), None) => self.notices.push(method.into()),
            (Some(_), Some(id)) => {
                assert_eq!(self.era, Era::Legacy, "a modern server sends no requests");
                let response = match self.respond(&message) {
                    Some(Ok(result)) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
                    Some(Err(code)) => {
                        json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": "no" } })
                    }
                    None => return,
                };
                self.send_line(&response.to_string());
            }
            (None, _) => drop(self.replies.insert(message["id"].as_u64().unwrap_or(0), message)),
        }
    }

    fn respond(&mut self, request: &Value) -> Option<Result<Value, i32>> {
        self.asked.push(request.clone());
        let responder = self.responders.get_mut(request["method"].as_str().unwrap());
        responder.expect("the server asked for what the client did not declare")(&request["params"])
    }

    #[cfg(target_os = "linux")]
    pub fn process_id(&self) -> u32 {
        self.server.id()
    }

    #[cfg(target_os = "linux")]
    pub fn peak_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.server.id())).unwrap();
        status
            .split_once("VmHWM:")
            .unwrap()
            .1
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
            >> 10
    }

    /// Hangs up, checks that the server ends well, and returns its log.
    pub fn close(mut self) -> String {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success());
        self.log.take().unwrap().join().unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

impl Outcome {
    pub fn of_response(response: &Value) -> Self {
        let text = response["result"]["content"][0]["text"].as_str();
        let text = text.unwrap_or_else(|| panic!("no text in {response}")).into();
        Self { is_error: response["result"]["isError"] == true, text }
    }

    pub fn of_command(mut command: Command) -> Self {
        let output = command.output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 2)), "{output:?}");
        let is_error = !output.status.success();
        Self {
            is_error,
            text: String::from_utf8(if is_error { output.stderr } else { output.stdout }).unwrap(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "expected success, got: {}", self.text);
        self.text
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(self, part: &str) -> String {
        assert!(!part.is_empty(), "every error holds the empty text: name a part of this one");
        assert!(self.is_error, "expected an error with {part:?}, got: {}", self.text);
        assert!(self.text.starts_with("Error: "), "{}", self.text);
        super::assert_has(&self.text, part);
        self.text
    }
}
