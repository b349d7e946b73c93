//! The options with which `report`, `choose` and `replay` ask another question of the same trials.

use crate::model::{Allowance, Assumptions, Choice, Criteria, Goal, Requirement, spelling};

#[derive(clap::Args)]
pub struct QuestionArgs {
    /// What matters, in place of the sweep's own goal: db=2, or db.p99=1 for a latency
    #[arg(long, value_name = "W=WEIGHT", value_parser = term)]
    goal: Vec<(String, f64)>,
    /// What a configuration must meet, in place of the sweep's own rules: 'survives>=2',
    /// 'usable>=40TB', 'db>=2000/s', 'db.p99<=50ms', 'rebuild_time<=24h', 'data_loss<=1%' or
    /// 'price<=3000'
    #[arg(long, value_name = "RULE")]
    require: Vec<Requirement>,
    /// A difference that does not matter [default: the sweep's own, or 3%]
    #[arg(long, value_name = "P%", value_parser = Criteria::parse_tolerance)]
    tolerance: Option<f64>,
    /// With `unflushed`, a stack that drops flushes may be recommended
    #[arg(long, value_name = "RISK", value_parser = spelling::variant::<Allowance>)]
    allow: Vec<Allowance>,
    /// An assumption behind the outlooks, in place of the sweep's: disks.price=280 or replacement=4h
    #[arg(long, value_name = "KEY=VALUE", value_parser = assumption)]
    assume: Vec<(String, String)>,
}

fn assumption(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it like disks.price=280")?;
    Ok((Assumptions::default().set(key.trim(), value.trim())?, value.trim().into()))
}

fn term(text: &str) -> Result<(String, f64), String> {
    let (workload, weight) = text.rsplit_once('=').unwrap_or((text, "1"));
    Ok((workload.trim().into(), Goal::parse_weight(weight.trim())?))
}

impl From<QuestionArgs> for Choice {
    fn from(QuestionArgs { goal, require, tolerance, allow, assume }: QuestionArgs) -> Self {
        let (goal, assume) = (goal.into_iter().collect(), assume.into_iter().collect());
        Self { goal, require, tolerance, allow, assume, ..Self::default() }
    }
}
