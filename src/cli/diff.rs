#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<super::common::Status> {
        anyhow::bail!("this command is not built yet")
    }
}
