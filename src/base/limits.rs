//! Ceilings on input, far above real use, so that bad input is refused instead of exhausting the
//! machine. `docs/limits.md` lists them.

use std::io::{self, Read};

const MIB: usize = 1 << 20;

/// A YAML file or a file that a job names, after decompression.
pub const FILE_BYTES: usize = 32 * MIB;
/// Ginkgo's report of a suite, which may hold the output of its tests.
pub const REPORT_BYTES: usize = 256 * MIB;
pub const MANIFEST_BYTES: usize = 4 * MIB;
pub const TEMPLATE_BYTES: usize = MIB / 4;

/// Levels of YAML, template blocks, partials or `use`.
pub const NESTING: usize = 64;
/// Values in one YAML file, as written.
pub const YAML_VALUES: usize = 3_000_000;
/// Bytes that aliases and merge keys may add to one YAML file.
pub const ALIAS_BYTES: usize = 64 * MIB;
/// Bytes that are parsed again in one YAML file, after mending a form that only go-yaml accepts.
pub const REPARSED_BYTES: usize = 16 * MIB;
/// Jobs of one repository with one name or context. Each is compared with all the others.
pub const VARIANTS: usize = 250;

/// Cells in one matrix, and jobs in one manifest.
pub const CELLS: usize = 100_000;
/// Committed versions of a manifest that are rendered, to recognise one in its output.
pub const MANIFEST_VERSIONS: usize = 50;
/// What a template or a pattern may produce for one job.
pub const JOB_BYTES: usize = MIB;
/// Everything that one manifest renders.
pub const RENDERED_BYTES: usize = 128 * MIB;

/// A message from an editor, which spells a file out as JSON.
pub const MESSAGE_BYTES: usize = 8 * FILE_BYTES;
pub const HTTP_REPLY_BYTES: usize = 32 * MIB;
/// A registry's token or account of an error.
pub const REGISTRY_REPLY_BYTES: usize = MIB;
/// A Makefile and its includes. With more, it is taken to have any target.
pub const MAKEFILES: usize = 100;

/// A limit as messages state it.
pub fn size(bytes: usize) -> String {
    if bytes >= MIB { format!("{} MiB", bytes / MIB) } else { format!("{} KiB", bytes / 1024) }
}

pub fn too_large(limit: usize) -> io::Error {
    io::Error::other(format!("it is larger than jobgen's limit of {}; split it", size(limit)))
}

/// Reads to the end, unless there is more than `limit`.
pub fn read_within(reader: impl Read, expected: usize, limit: usize) -> io::Result<Vec<u8>> {
    if expected > limit {
        return Err(too_large(limit));
    }
    let mut bytes = Vec::with_capacity(expected + 1);
    reader.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > limit { Err(too_large(limit)) } else { Ok(bytes) }
}
