//! The options with which `report`, `choose` and `replay` ask another question of the same trials.

use crate::model::{Allowance, Choice, Criteria, Goal, Requirement, spelling};

#[derive(clap::Args)]
pub struct QuestionArgs {
    /// What matters, in place of the sweep's own goal: db=2, or db.p99=1 for a latency
    #[arg(long, value_name = "W=WEIGHT", value_parser = term)]
    goal: Vec<(String, f64)>,
    /// What a configuration must meet, in place of the sweep's own rules: 'survives>=2',
    /// 'usable>=40TB', 'db>=2000/s' or 'db.p99<=50ms'
    #[arg(long, value_name = "RULE")]
    require: Vec<Requirement>,
    /// A difference that does not matter [default: the sweep's own, or 3%]
    #[arg(long, value_name = "P%", value_parser = Criteria::parse_tolerance)]
    tolerance: Option<f64>,
    /// With `unflushed`, a stack that drops flushes may be recommended
    #[arg(long, value_name = "RISK", value_parser = spelling::variant::<Allowance>)]
    allow: Vec<Allowance>,
}

fn term(text: &str) -> Result<(String, f64), String> {
    let (workload, weight) = text.rsplit_once('=').unwrap_or((text, "1"));
    Ok((workload.trim().into(), Goal::parse_weight(weight.trim())?))
}

impl From<QuestionArgs> for Choice {
    fn from(QuestionArgs { goal, require, tolerance, allow }: QuestionArgs) -> Self {
        Self { goal: goal.into_iter().collect(), require, tolerance, allow, ..Self::default() }
    }
}
