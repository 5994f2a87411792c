//! Stated limits. Past one, the answer is a quick refusal that names it.

pub const REQUEST_BYTES: usize = 4 << 20;
pub const SEND_BYTES: usize = 1 << 20;
pub const PATTERN_BYTES: usize = 4 << 10;
pub const CONFIG_BYTES: u64 = 1 << 20;
pub const SESSIONS: usize = 256;
/// The most that `max_bytes` may ask for.
pub const RESULT_BYTES: usize = 16 << 20;
/// The most text that one selection may copy.
pub const COPY_BYTES: usize = 16 << 20;
pub const IMAGE_BYTES: usize = 512 << 20;
/// An SVD file or a chip description.
pub const DESCRIPTION_BYTES: usize = 64 << 20;
