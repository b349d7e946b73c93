//! The formats that a page comes in.

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[value(alias = "txt")]
    Text,
    #[value(alias = "htm")]
    Html,
    #[value(alias = "md")]
    Markdown,
    Json,
}
