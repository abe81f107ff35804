//! What every room needs: files and revisions, findings, limits and text.

pub mod edit;
pub mod finding;
pub mod http;
pub mod limits;
pub mod markup;
pub mod memo;
pub mod page;
pub mod prefilter;
pub mod remedy;
pub mod scan;
pub mod sequence;
pub mod source;
pub mod table;
pub mod words;
