#[derive(clap::Args)]
pub struct Promote {}

impl Promote {
    pub fn run(self) -> anyhow::Result<super::common::Status> {
        anyhow::bail!("this command is not built yet")
    }
}
#[derive(clap::Args)]
pub struct Demote {}

impl Demote {
    pub fn run(self) -> anyhow::Result<super::common::Status> {
        anyhow::bail!("this command is not built yet")
    }
}
