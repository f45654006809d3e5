//! A request to a model and its reply, whichever API the server speaks.

pub struct Request {
    pub model: String,
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply, or `"json"`, as JSON.
    pub format: Option<String>,
    pub think: Option<Think>,
    /// An object of Ollama's options, as JSON. Without `num_ctx`, a window that fits is picked.
    pub options: Option<String>,
    /// How long Ollama keeps the model loaded afterwards. Other servers have no such setting.
    pub keep_alive_seconds: Option<u32>,
}

pub struct Message {
    pub role: Role,
    pub content: String,
}

pub enum Role {
    System,
    User,
    Assistant,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Think {
    Off,
    On,
    Low,
    Medium,
    High,
}

pub struct Reply {
    /// Without the model's reasoning.
    pub text: String,
    /// Whether the reply reached the request's own `num_predict`.
    pub cut: bool,
    pub prompt_tokens: u32,
    pub reply_tokens: u32,
    /// The time that the server spent writing the reply.
    pub reply_nanoseconds: u64,
}

impl Request {
    /// About how many bytes of memory it takes while it is in flight.
    pub fn size(&self) -> u32 {
        const OVERHEAD_BYTES: usize = 16 << 10;
        let texts = self.messages.iter().map(|message| &message.content);
        let size: usize = texts.chain(&self.format).chain(&self.options).map(String::len).sum();
        u32::try_from(size + OVERHEAD_BYTES).unwrap_or(u32::MAX)
    }
}
