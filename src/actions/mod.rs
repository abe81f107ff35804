//! What the commands that write do: each makes its change in memory, has it judged, and hands it to `output`.

pub mod fix;
pub mod init;
pub mod promote;
pub mod render;
pub mod update;
