//! A stand-in for Ollama, for faults and exact requests. tests/real runs the real one.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::crypto::aws_lc_rs;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

const MODELS: [&str; 2] = ["zeta:7b", "alpha:latest"];
const LARGEST_WINDOW: u32 = 16_384;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub enum Response {
    Status(u16, String),
    /// Sent with status 200.
    Bytes(Vec<u8>),
    /// Sends the lines with status 200.
    Lines(Vec<Value>),
    /// Sends nothing until the client hangs up.
    Stall,
}

/// None leaves the request to a healthy server, whose models echo the last message.
type Handler = dyn Fn(&Request) -> Option<Response> + Send + Sync;

pub struct Ollama {
    pub url: String,
    /// In PEM, if the server speaks TLS.
    pub certificate: String,
    shared: Arc<Shared>,
}

struct Shared {
    handler: Box<Handler>,
    requests: Mutex<Vec<Request>>,
    hang_ups: AtomicUsize,
}

impl Request {
    pub fn is_chat(&self) -> bool {
        self.path.ends_with("/api/chat")
    }

    pub fn prompt(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|messages| messages.last());
        last.and_then(|message| message["content"].as_str()).unwrap_or_default()
    }

    pub fn window(&self) -> u64 {
        self.body["options"]["num_ctx"].as_u64().unwrap()
    }
}

impl Response {
    pub fn error(status: u16, message: &str) -> Self {
        Self::Status(status, json!({ "error": message }).to_string())
    }

    pub fn reply(text: &str) -> Self {
        Self::ending(text, "stop", 10, 2)
    }

    pub fn ending(text: &str, reason: &str, prompt_tokens: u64, reply_tokens: u64) -> Self {
        let end = json!({ "done": true, "done_reason": reason, "prompt_eval_count": prompt_tokens, "eval_count": reply_tokens });
        Self::Lines(text.split_inclusive(' ').map(Self::words).chain([end]).collect())
    }

    pub fn words(text: &str) -> Value {
        json!({ "message": { "role": "assistant", "content": text }, "done": false })
    }
}

impl Ollama {
    pub fn healthy() -> Self {
        Self::start(|_| None)
    }

    pub fn start(handler: impl Fn(&Request) -> Option<Response> + Send + Sync + 'static) -> Self {
        Self::listen(TcpListener::bind("127.0.0.1:0").unwrap(), Box::new(handler), None)
    }

    pub fn healthy_on(port: u16) -> Self {
        Self::listen(TcpListener::bind(("127.0.0.1", port)).unwrap(), Box::new(|_| None), None)
    }

    pub fn self_signed() -> Self {
        let signed = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let key = signed.signing_key.serialize_der().try_into().unwrap();
        let builder = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
        let config = builder
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![signed.cert.der().clone()], key);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        Self {
            certificate: signed.cert.pem(),
            ..Self::listen(listener, Box::new(|_| None), Some(config.unwrap().into()))
        }
    }

    fn listen(
        listener: TcpListener,
        handler: Box<Handler>,
        tls: Option<Arc<ServerConfig>>,
    ) -> Self {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr().unwrap());
        let shared = Arc::new(Shared { handler, requests: Mutex::default(), hang_ups: 0.into() });
        let server = shared.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (server, tls) = (server.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(tls) => {
                        server.serve(StreamOwned::new(ServerConnection::new(tls).unwrap(), stream))
                    }
                    None => server.serve(stream),
                });
            }
        });
        Self { url, certificate: String::new(), shared }
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().unwrap().clone()
    }

    pub fn forget_requests(&self) {
        self.shared.requests.lock().unwrap().clear();
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_chat).collect()
    }

    /// How many stalled requests the client has given up.
    pub fn hang_ups(&self) -> usize {
        self.shared.hang_ups.load(SeqCst)
    }
}

impl Shared {
    fn serve(&self, stream: impl Read + Write) -> Option<()> {
        let mut stream = BufReader::new(stream);
        loop {
            let request = read_request(&mut stream)?;
            self.requests.lock().unwrap().push(request.clone());
            let (status, body) = match (self.handler)(&request).unwrap_or_else(|| healthy(&request))
            {
                Response::Status(status, body) => (status, body.into_bytes()),
                Response::Bytes(body) => (200, body),
                Response::Lines(lines) => (
                    200,
                    lines.iter().map(|line| format!("{line}\n")).collect::<String>().into_bytes(),
                ),
                Response::Stall => {
                    let _ = stream.read(&mut [0]);
                    self.hang_ups.fetch_add(1, SeqCst);
                    return None;
                }
            };
            let location = if status == 307 {
                format!("location: {}\r\n", body.escape_ascii())
            } else {
                String::new()
            };
            let response =
                format!("HTTP/1.1 {status} X\r\n{location}content-length: {}\r\n\r\n", body.len());
            stream.get_mut().write_all(&[response.into_bytes(), body].concat()).ok()?;
        }
    }
}

fn read_request(stream: &mut impl BufRead) -> Option<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_until(b'\n', &mut head).ok().filter(|&count| count > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).ok()?;
    let pair = |header: &httparse::Header| {
        (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into())
    };
    let headers: HashMap<String, String> = parsed.headers.iter().map(pair).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).ok()?;
    Some(Request {
        path: parsed.path?.into(),
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
    })
}

fn healthy(request: &Request) -> Response {
    let ok = |body: Value| Response::Status(200, body.to_string());
    let model = request.body["model"].as_str().unwrap_or_default().to_lowercase();
    let is_installed =
        MODELS.iter().any(|name| *name == model || *name == format!("{model}:latest"));
    match request.path.rsplit("/api/").next().unwrap() {
        "tags" => {
            ok(json!({ "models": MODELS.map(|name| json!({ "name": name, "digest": name })) }))
        }
        "ps" => ok(json!({ "models": [] })),
        "show" | "chat" if !is_installed => Response::error(404, "model not found"),
        "show" => ok(json!({
            "capabilities": ["completion"],
            "model_info": { "general.architecture": "llama", "llama.context_length": LARGEST_WINDOW },
        })),
        "chat" => Response::reply(&format!("echo: {}", request.prompt())),
        _ => Response::Status(404, "404 page not found".into()),
    }
}
